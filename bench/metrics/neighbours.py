"""Finds the people nearest to a row, in tables of any size, by a distance that is made for spotting copies.

Numbers are compared by rank, so that a heavy tail or an outlier flattens nothing. A column adds less than 1 however
far apart its values are, so a copy stays near although a few of its columns were redrawn.
"""

from typing import NamedTuple

import numpy as np

from tabfrontier.bench.metrics.distance import blocks
from tabfrontier.bench.tables.limits import ENOUGH_PEOPLE
from tabfrontier.bench.tables.table import Table

HALFWAY = 0.1
"""Two numbers with this share of the rows between them are half as far apart as two categories."""
APART = 50.618
"""Between the positions of two categories, or of a gap and a value. Its fraction scatters them over the curves."""
CURVES, WINDOW, KEY_BITS = 8, 32, 96
BLOCK_CELLS = 250_000
QUERY_BLOCK = 20_000


def _cost(difference: np.ndarray, halfway: float = HALFWAY) -> np.ndarray:
    return difference / (difference + np.float32(halfway))


class Ranks:
    """Gives each cell a position. A number takes the rank of the nearest real value, which undoes noise on a grid."""

    def __init__(self, real: Table) -> None:
        self._scales: dict[int, tuple[np.ndarray, np.ndarray]] = {}
        self.finest_step = 1.0
        """The usual least distance between two rows that differ: near 0 if a column is fine-grained."""
        for index in np.flatnonzero(~real.categorical).tolist():
            column = real.values[:, index]
            values, counts = np.unique(column[~np.isnan(column)], return_counts=True)
            # At its full weight, a spike such as zero would put its closest neighbours far away.
            weights = np.sqrt(counts)
            ranks = ((weights.cumsum() - weights / 2) / weights.sum()).astype(np.float32)
            if len(values):
                self._scales[index] = values[:-1] / 2 + values[1:] / 2, ranks
            if len(values) > 1:
                self.finest_step = min(self.finest_step, float(_cost(np.median(np.diff(ranks)))))

    def __call__(self, values: np.ndarray) -> np.ndarray:
        positions = np.empty(values.shape, np.float32)
        for index, column in enumerate(values.T):
            if index in self._scales:
                edges, ranks = self._scales[index]
                positions[:, index] = ranks[np.searchsorted(edges, column)]
            else:
                positions[:, index] = column * APART
        positions[np.isnan(values)] = -APART
        return positions


class Curve:
    """Rows in their order along a randomly shifted Z-order curve, on which near rows mostly lie close together."""

    def __init__(self, positions: np.ndarray, rng: np.random.Generator) -> None:
        self._columns = rng.permutation(positions.shape[1])
        self._shifts = rng.random(positions.shape[1], np.float32)
        keys = np.concatenate([self._keys(positions[part]) for part in blocks(len(positions), QUERY_BLOCK)])
        self._rows = np.argsort(keys, kind="stable").astype(np.int32)
        self._sorted_keys = keys[self._rows]

    def _keys(self, positions: np.ndarray) -> np.ndarray:
        cells = ((positions[:, self._columns] + self._shifts) * 2**16).astype(np.int64).astype(np.uint16)
        depth = np.clip(KEY_BITS // len(self._columns), 2, 16)
        bits = np.hstack([cells & (1 << (15 - level)) > 0 for level in range(depth)])
        packed = np.ascontiguousarray(np.packbits(bits, axis=1))
        return packed.view(f"S{packed.shape[1]}")[:, 0]

    def around(self, positions: np.ndarray) -> np.ndarray:
        first = np.searchsorted(self._sorted_keys, self._keys(positions)) - WINDOW // 2
        return self._rows[first.clip(0, len(self._rows) - WINDOW)[:, None] + np.arange(WINDOW)]


class Matches(NamedTuple):
    row: np.ndarray
    """For each query, the nearest row."""
    distance: np.ndarray
    runner_up: np.ndarray
    """The distance to the next person."""
    crowd: np.ndarray
    """The mean distance to the next four people."""

    def ratio(self, step: float = 1e-4) -> np.ndarray:
        """Near 0 for a row that is about one person, and near 1 for a row that fits five people alike.

        An exact match counts as `step` away.
        """
        return (self.distance + step) / (self.crowd + step)


class Neighbours:
    """Searches `pool`: all of a short one, and otherwise the rows beside the query on several curves.

    That nearly always finds a near-copy's original, and may miss a neighbour that is not especially near.
    Where a row stands in `pool` has no effect on its chance to be found, not even in a tie.
    """

    def __init__(self, pool: Table, seed: int) -> None:
        rng = np.random.default_rng(seed)
        self.ranks = Ranks(pool)
        self._rows = rng.permutation(len(pool))
        self._positions = self.ranks(pool.values)[self._rows]
        self._people = pool.person_of_row[self._rows].astype(np.int32)
        self._farthest = len(pool.names)
        is_short = len(pool) <= 2 * CURVES * WINDOW
        self._curves = [] if is_short else [Curve(self._positions, rng) for _ in range(CURVES)]

    def match(
        self, values: np.ndarray, without: np.ndarray | None = None, *, twins: bool = True, halfway: float = HALFWAY
    ) -> Matches:
        """`without` gives each query a person to pass over. With `twins` false, equal rows are passed over too."""
        best, nearest = np.empty(len(values), int), np.empty((len(values), ENOUGH_PEOPLE), np.float32)
        for block in blocks(len(values), QUERY_BLOCK):
            positions = self.ranks(values[block])
            candidates = self._candidates(positions)
            for part in blocks(len(positions), BLOCK_CELLS // (candidates.shape[1] * positions.shape[1]) + 1):
                rows = np.sort(candidates[part])
                distances = self._distances(positions[part], rows, halfway)
                if without is not None:
                    distances[self._people[rows] == without[block][part, None]] = self._farthest
                if not twins:
                    distances[distances == 0] = self._farthest
                best[block][part], nearest[block][part] = self._nearest_people(distances, rows)
        return Matches(self._rows[best], nearest[:, 0], nearest[:, 1], nearest[:, 1:].mean(axis=1))

    def _candidates(self, positions: np.ndarray) -> np.ndarray:
        if not self._curves:
            return np.broadcast_to(np.arange(len(self._rows)), (len(positions), len(self._rows)))
        return np.hstack([curve.around(positions) for curve in self._curves])

    def _distances(self, positions: np.ndarray, rows: np.ndarray, halfway: float) -> np.ndarray:
        differences = self._positions.take(rows, axis=0)
        differences -= positions[:, None]
        # Unlike a matrix product, this adds up equal rows in the same order, so that a tie stays a tie.
        return np.einsum("qcd->qc", _cost(np.abs(differences, out=differences), halfway))

    def _nearest_people(self, distances: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        people, each = self._people.take(rows), np.arange(len(rows))
        nearest_row, nearest = rows[each, distances.argmin(axis=1)], []
        for _ in range(ENOUGH_PEOPLE):
            best = distances.argmin(axis=1)
            nearest.append(distances[each, best])
            distances[people == people[each, best, None]] = self._farthest
        return nearest_row, np.column_stack(nearest)
