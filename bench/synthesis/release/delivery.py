"""Typed rows on their way out, spelled a block at a time so that a million of them need little memory."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from tabfrontier.bench.support.progress import track
from tabfrontier.bench.tables.columns.cells import as_text
from tabfrontier.bench.tables.columns.schema import Schema
from tabfrontier.bench.tables.files import writing
from tabfrontier.bench.tables.table import Table

BLOCK_CELLS = 1_000_000


def _without_unused_categories(frame: pd.DataFrame) -> pd.DataFrame:
    """Parquet stores a type's categories, even that of a person whom the user has taken out of the table."""
    frame = frame.copy(deep=False)
    for place, dtype in enumerate(frame.dtypes):
        if isinstance(dtype, pd.CategoricalDtype):
            frame.isetitem(place, frame.iloc[:, place].cat.remove_unused_categories())
    return frame


class Block(NamedTuple):
    rows: Table
    text: pd.DataFrame
    verbatim: pd.DataFrame


@dataclass(frozen=True)
class Delivery:
    schema: Schema
    table: Table
    seed: int
    original: pd.DataFrame | None = None
    """The user's table, whose types the rows take unless it was text."""
    verbatim: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The user's own cells. Where they are not empty, they take the place of fresh identifiers and of `(rare)`."""

    def write(self, out: Path) -> None:
        self._write(self._blocks(), out)

    def frame(self, out: Path | None = None) -> pd.DataFrame:
        """With `out`, the rows are written there too, and still spelled only once."""
        frames = []

        def keep(block: Block) -> Block:
            frames.append(self._typed(block, self.original))
            return block

        if out is None:
            frames = [self._typed(block, self.original) for block in self._blocks()]
        else:
            self._write(map(keep, self._blocks()), out)
        return pd.concat(frames, ignore_index=True)

    def _blocks(self) -> Iterator[Block]:
        size, verbatim = BLOCK_CELLS // len(self.schema.columns), self.verbatim.loc[:, (self.verbatim != "").any()]
        for start in track(range(0, len(self.table), size), "Blocks written"):
            rows, own_cells = self.table.take(slice(start, start + size)), verbatim[start : start + size]
            yield Block(rows, self.schema.as_text(rows, self.seed, start), own_cells.reset_index(drop=True))

    def _write(self, blocks: Iterable[Block], out: Path) -> None:
        if writing.is_text(out):
            frames = (self._with_verbatim(block.text, block) for block in blocks)
        else:
            original = None if self.original is None else _without_unused_categories(self.original)
            frames = (self._typed(block, original) for block in blocks)
        writing.write(frames, out, self.schema.separator)

    def _typed(self, block: Block, original: pd.DataFrame | None) -> pd.DataFrame:
        original = original if self.schema.separator is None else None
        return self._with_verbatim(self.schema.with_types(block.text, block.rows, original, len(self.table)), block)

    def _with_verbatim(self, frame: pd.DataFrame, block: Block) -> pd.DataFrame:
        frame = frame.copy(deep=False)
        for name, cells in block.verbatim.items():
            place = list(self.schema.columns).index(name)
            frame.isetitem(place, cells.where(cells != "", as_text(frame.iloc[:, place])))
        return frame
