"""Typed rows on their way out, spelled a block at a time so that a million of them need little memory."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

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


@dataclass(frozen=True)
class Delivery:
    schema: Schema
    table: Table
    seed: int
    original: pd.DataFrame | None = None
    """The user's table, whose types the rows take unless it was text."""
    verbatim: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The user's own cells. Where they are not empty, they take the place of fresh identifiers and of `(rare)`."""

    def _blocks(self, is_text: bool, is_for_file: bool) -> Iterator[pd.DataFrame]:
        schema, size = self.schema, BLOCK_CELLS // len(self.schema.columns)
        original = self.original if schema.separator is None else None
        if original is not None and is_for_file:
            original = _without_unused_categories(original)
        verbatim = self.verbatim.loc[:, (self.verbatim != "").any()]
        for start in track(range(0, len(self.table), size), "Blocks written"):
            rows = self.table.take(slice(start, start + size))
            if is_text:
                block = schema.as_text(rows, self.seed, start)
            else:
                block = schema.as_typed(rows, self.seed, original, start, len(self.table))
            for name, cells in verbatim[start : start + size].reset_index(drop=True).items():
                place = list(schema.columns).index(name)
                block.isetitem(place, cells.where(cells != "", as_text(block.iloc[:, place])))
            yield block

    def frame(self) -> pd.DataFrame:
        return pd.concat(self._blocks(is_text=False, is_for_file=False), ignore_index=True)

    def write(self, out: Path) -> None:
        writing.write(self._blocks(writing.is_text(out), is_for_file=True), out, self.schema.separator)
