"""Marks rows that are too near one training person, where there is no holdout to compare with."""

import numpy as np
from scipy.stats import beta, binom

from tabfrontier.bench.metrics.near_copies import NEAR
from tabfrontier.bench.metrics.neighbours import Matches, Neighbours
from tabfrontier.bench.tables.limits import ENOUGH_PEOPLE
from tabfrontier.bench.tables.table import Table

LEFT_OUT_ROWS = 5_000
USUAL_CHANCE = 0.01
LEAST_RATIO = 0.02
TOLERATED, SURE = 1.5, 0.001


class NearRows:
    """Fitted once to the training rows. Then `marks` takes any number of rows, a block at a time."""

    def __init__(self, train: Table, seed: int = 0) -> None:
        self._neighbours = Neighbours(train, seed)
        # On a grid, an exact match says only that a row is nearer than one step.
        self._step = max(self._neighbours.ranks.finest_step, 1e-4)
        by_chance = self._left_out(train, np.random.default_rng(seed).permutation(len(train))[:LEFT_OUT_ROWS])
        self.limit = float(np.clip(np.quantile(by_chance, USUAL_CHANCE, method="lower"), LEAST_RATIO, NEAR))
        """The ratio under which a row is marked. It is lower where real people often come near each other."""
        marked = int(np.sum(by_chance < self.limit))
        self.chance = (marked + 1) / (len(by_chance) + 1)
        """The share of fresh real rows that would be marked. It is never 0, since no table can show that."""
        self.tolerated = min(1.0, TOLERATED * float(beta.ppf(0.95, marked + 1, len(by_chance) - marked + 1)))
        """The share that an honest generator may have, allowing for the error in `chance`."""

    def _left_out(self, train: Table, rows: np.ndarray) -> np.ndarray:
        """The ratios of training rows, each matched against everyone else."""
        values, people = train.values[rows], train.person_of_row[rows]
        plain, unequal = (self._neighbours.match(values, people, twins=twins) for twins in (True, False))
        # An equal row is chance if its values are common and others differ in just one column.
        # Otherwise it is a record entered twice, which says nothing of how near strangers come.
        is_coarse = unequal.distance <= 1
        for column in train.values.T[~train.categorical]:
            _, value, counts = np.unique(column, return_inverse=True, return_counts=True)
            is_coarse &= counts[value[rows]] >= ENOUGH_PEOPLE
        return np.where(is_coarse, plain.ratio(self._step), unequal.ratio(self._step))

    def matches(self, rows: Table) -> Matches:
        return self._neighbours.match(rows.values)

    def ratios(self, rows: Table) -> np.ndarray:
        return self.matches(rows).ratio(self._step)

    def marks(self, rows: Table) -> np.ndarray:
        return self.ratios(rows) < self.limit

    def is_excess(self, marked: int, rows: int) -> bool:
        """Whether `marked` of `rows` is clearly more than is tolerated."""
        return bool(binom.sf(marked - 1, rows, self.tolerated) < SURE)
