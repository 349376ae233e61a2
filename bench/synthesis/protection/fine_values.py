"""Values so fine that they point to one person, such as a salary to the dollar or a time to the second."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tabfrontier.bench.tables.codec import decimals_of, nearest
from tabfrontier.bench.tables.limits import ENOUGH_PEOPLE
from tabfrontier.bench.tables.table import Table

NEIGHBOURS = 2
"""On each side. A value is blurred over its neighbours' span, which hides it among five."""
SPARSE = 3
"""Values are fine-grained where at most one in this many possible values occurs."""
REDRAWS = 20


@dataclass(frozen=True)
class Grid:
    """The values that a column could take. A step of 0 means any."""

    origin: float
    step: float
    decimals: int

    @classmethod
    def of(cls, distinct: np.ndarray) -> "Grid":
        decimals = decimals_of(distinct)
        if decimals is None or np.abs(distinct).max() * 10**decimals >= 2**53:
            return cls(0.0, 0.0, 0)
        usual = distinct[np.round(distinct, decimals) == distinct]
        units = np.gcd.reduce(np.diff(np.round(usual * 10**decimals).astype(np.int64)))
        return cls(float(usual[0]), max(int(units), 1) / 10**decimals, decimals)

    def round(self, values: np.ndarray) -> np.ndarray:
        if not self.step:
            return values
        return np.round(self.origin + np.round((values - self.origin) / self.step) * self.step, self.decimals)


@dataclass(frozen=True)
class FineValues:
    """Of one column."""

    distinct: np.ndarray
    is_common: np.ndarray
    is_fine: np.ndarray
    """Whether fewer than five people have the value, and most values near it do not occur."""
    grid: Grid
    chance: float
    """That a fresh row has one given fine value."""

    @classmethod
    def of(cls, table: Table, column: int) -> "FineValues":
        known = table.take(~np.isnan(table.values[:, column]))
        distinct, group = np.unique(known.values[:, column], return_inverse=True)
        if len(distinct) < 2:
            return cls(distinct, distinct == distinct, distinct != distinct, Grid(0.0, 0.0, 0), 0.0)
        grid, is_common = Grid.of(distinct), known.count_people(group) >= ENOUGH_PEOPLE
        places = np.arange(len(distinct))
        first, last = np.maximum(places - NEIGHBOURS, 0), np.minimum(places + NEIGHBOURS, len(distinct) - 1)
        filled = grid.step * (last - first) / (distinct[last] - distinct[first])
        is_fine = ~is_common & ((filled <= 1 / SPARSE) | (grid.round(distinct) != distinct))
        chances = (filled * np.bincount(group) / len(table))[is_fine]
        return cls(distinct, is_common, is_fine, grid, float(chances.mean()) if len(chances) else 0.0)

    @property
    def private(self) -> np.ndarray:
        return self.distinct[self.is_fine]

    def blurred(self, avoids_real: bool, rng: np.random.Generator) -> np.ndarray:
        """`distinct`, with each fine value moved."""
        values = self.distinct
        if not self.is_fine.any():
            return values
        if self.is_common.mean() >= 0.5:  # A fixed set of values, such as list prices, gains no new ones.
            return np.where(self.is_fine, nearest(values[self.is_common], values), values)
        places, low, high = np.arange(len(values)), values[0], values[-1]
        below = values - values[np.maximum(places - NEIGHBOURS, 0)]
        above = values[np.minimum(places + NEIGHBOURS, len(values) - 1)] - values
        # The nearer side sets the reach, so the space between two clusters stays empty.
        reach = np.where(np.minimum(below, above) > 0, np.minimum(below, above), below + above)
        reach = np.maximum(reach, NEIGHBOURS * self.grid.step)
        moved, pending = values.copy(), self.is_fine
        for _ in range(REDRAWS if avoids_real else 1):
            drawn = rng.uniform(np.maximum(values - reach, low), np.minimum(values + reach, high))
            moved[pending] = self.grid.round(drawn[pending])
            if not (pending := pending & np.isin(moved, self.private)).any():
                break
        return moved


def safe_to_avoid(chances: Sequence[float], rows: int, most_hits: float) -> np.ndarray:
    """The columns whose real values may be kept out of this many rows, finest first.

    A value that chance would often write is given away if it never appears. So columns are taken only until a
    stranger's values would be written `most_hits` of the time. Whatever matches in the others is pure chance.
    """
    order = np.argsort(chances, kind="stable")
    return order[np.cumsum(np.array(chances)[order]) * rows <= most_hits]
