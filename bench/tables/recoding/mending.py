"""Changes a single cell, where it makes a pair that never occurs."""

from typing import Literal

import numpy as np

from tabfrontier.bench.tables.recoding.step import Step
from tabfrontier.bench.tables.rules.cells import Cells
from tabfrontier.bench.tables.rules.kinds import Condition

BLOCK_CELLS = 2_000_000
SWAP_ROUNDS = 30


class Mend(Step, frozen=True):
    """Two drawn rows swap their cells, which keeps the column's shares. Failing that, the cell is drawn again.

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
        # A bit for each rule: whether it applies to a row, and whether it forbids a cell.
        applies = np.packbits(np.column_stack([when.holds(cells) for when, _ in self.pairs]), axis=1)
        forbids = np.packbits(np.column_stack([never.holds(cells, pool) for _, never in self.pairs]), axis=1)
        source = _swap(applies, forbids, rng)
        if len(broken := np.flatnonzero((applies & forbids[source]).any(axis=1))):
            source[broken] = _draw_allowed(applies[broken], forbids, source[broken], rng)
        cells[self.column] = pool[source]


def _swap(applies: np.ndarray, forbids: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each row, the row whose cell it takes. Broken rows try each other first, to spare the sound ones."""
    source = broken = np.arange(len(applies))

    def fits(rows: np.ndarray, donors: np.ndarray) -> np.ndarray:
        return ~(applies[rows] & forbids[source[donors]]).any(axis=1)

    for attempt in range(SWAP_ROUNDS):
        broken = rng.permutation(broken[~fits(broken, broken)])
        if not len(broken):
            break
        if attempt < SWAP_ROUNDS / 3 or 2 * len(broken) > len(source):
            one, other = broken[: len(broken) // 2 * 2].reshape(2, -1)
        else:
            other = np.setdiff1d(rng.choice(len(source), len(broken), replace=False), broken)
            one = broken[: len(other)]
        good = fits(one, other) & fits(other, one)
        source[one[good]], source[other[good]] = source[other[good]], source[one[good]]
    return source


def _draw_allowed(applies: np.ndarray, forbids: np.ndarray, source: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Cells that the same rules forbid are alike: first one such class is drawn, and then a cell of it."""
    classes = forbids.view(f"V{forbids.shape[1]}")[:, 0]
    _, first, alike, sizes = np.unique(classes, return_index=True, return_inverse=True, return_counts=True)
    by_class, starts = np.argsort(alike, kind="stable"), np.cumsum(sizes) - sizes
    for rows in np.array_split(np.arange(len(applies)), 1 + applies.size * len(sizes) // BLOCK_CELLS):
        totals = np.cumsum(sizes * ~(applies[rows, None] & forbids[first]).any(axis=2), axis=1)
        chosen = (totals > rng.random((len(rows), 1)) * totals[:, -1:]).argmax(axis=1)
        fresh = by_class[starts[chosen] + rng.integers(sizes[chosen])]
        source[rows] = np.where(totals[:, -1] > 0, fresh, source[rows])
    return source
