"""The interface of a generator that can give a guarantee."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tabfrontier.bench.plugins.generator import Generator, OnCheckpoint
from tabfrontier.bench.synthesis.private.bins import Bins, find_bins
from tabfrontier.bench.synthesis.private.budget import Budget
from tabfrontier.bench.tables.training_data import TrainingData

STEPS_PER_EPSILON = 1_000
TICKS = 1_000_000
"""Across the range of a number whose precision is not known."""


class Coded(NamedTuple):
    """A column as whole numbers from 0. Only `codes` is private."""

    codes: np.ndarray
    levels: int
    bins: Bins | None = None
    """Set for a number. One level beyond the bins stands for a gap."""


class PrivateGenerator(Generator):
    knob = "milli-epsilon"
    steps = (300, 1_000, 3_000, 10_000, 30_000)
    default_step = 1_000
    repeatable = False
    separate_fits = True

    @abstractmethod
    def measure(self, columns: Sequence[Coded], budget: Budget) -> Any:
        """A state, paid for with what is left of `budget`.

        `sample` gives a code for each category. For each number it gives a value, and then 1 or 0 for a gap
        if the number has a level for gaps.
        """

    def train(self, data: TrainingData, steps: Sequence[int], seed: int, checkpoint: OnCheckpoint) -> None:
        """On the frontier, labels, bounds and the number of rows are read freely, so no guarantee holds."""
        for step in steps:
            budget, part = Budget(step / STEPS_PER_EPSILON), 1 / len(data.levels)
            pairs = zip(data.values.T, data.levels, strict=True)
            columns = [Coded(v.astype(int), levels) if levels else _binned(v, budget, part) for v, levels in pairs]
            checkpoint(step, self.measure(columns, budget))


def _binned(values: np.ndarray, budget: Budget, part: float) -> Coded:
    low, high = float(values.min()), float(values.max())
    tick = (high - low) / TICKS if (values % 1).any() else 1.0
    bins = find_bins(values, tick, (low, high), len(values), budget, part)
    assert bins is not None
    return Coded(bins.codes(values), len(bins), bins)
