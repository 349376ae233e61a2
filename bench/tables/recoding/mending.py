"""Draws a single cell again, where it makes a pair that never occurs."""

from typing import Literal

import numpy as np

from tabfrontier.bench.tables.recoding.step import Step, draw
from tabfrontier.bench.tables.rules.cells import Cells
from tabfrontier.bench.tables.rules.kinds import Condition

BLOCK_CELLS = 2_000_000


class Mend(Step, frozen=True):
    """The new cell comes from another drawn row, or is a value that a rule names, such as a gap.

    Drawing whole rows again would not do: with dozens of such rules, a plain generator breaks one in every row.
    """

    kind: Literal["mend"] = "mend"
    pairs: tuple[tuple[Condition, Condition], ...]
    """A condition on a column that is already settled, and what `column` never is then."""

    @property
    def reads(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((self.column, *(when.column for when, _ in self.pairs))))

    @property
    def writes(self) -> tuple[str, ...]:
        return ()

    def back(self, cells: Cells, rng: np.random.Generator) -> None:
        named = cells.encode(self.column, dict.fromkeys(value for _, never in self.pairs for value in never.values))
        pool = np.concatenate([cells[self.column], named])
        applies = np.column_stack([when.holds(cells) for when, _ in self.pairs])
        forbids = np.column_stack([never.holds(cells, pool) for _, never in self.pairs])
        broken = np.flatnonzero((applies & forbids[: cells.rows]).any(axis=1))
        if not len(broken):
            return
        # Cells that the same rules forbid are alike: first one such class is drawn, and then a cell of it.
        keys = np.packbits(forbids, axis=1)
        _, first, alike, sizes = np.unique(keys.view(f"V{keys.shape[1]}")[:, 0], True, True, True)
        by_class, starts = np.argsort(alike, kind="stable"), np.cumsum(sizes) - sizes
        column = cells[self.column].copy()
        for rows in np.array_split(broken, 1 + len(broken) * (len(sizes) + len(self.pairs)) // BLOCK_CELLS):
            weights = sizes * (applies[rows].astype(np.float32) @ forbids[first].T == 0)
            chosen = draw(weights, rng)
            fresh = pool[by_class[starts[chosen] + rng.integers(sizes[chosen])]]
            column[rows] = np.where(weights.any(axis=1), fresh, column[rows])
        cells[self.column] = column
