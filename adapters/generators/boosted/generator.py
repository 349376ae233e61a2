"""The boosted chain as a generator."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tabfrontier.adapters.generators.boosted import chain, filling
from tabfrontier.bench.plugins.generator import Generator, OnCheckpoint
from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.tables.training_data import TrainingData


class Boosted(Generator):
    """Each column is drawn given those before it, from a smooth regression that boosted trees correct."""

    knob = "% of people"
    steps = (30, 60, 100)
    separate_fits = True

    def train(self, data: TrainingData, steps: Sequence[int], seed: int, checkpoint: OnCheckpoint) -> None:
        if steps[-1] > 100:
            raise InputError("The step of boosted is the percentage of people that it learns from: 100 at most.")
        for percent in steps:
            checkpoint(percent, chain.fit(data, percent, seed))

    def sample(self, state: Any, rows: int, seed: int) -> np.ndarray:
        return chain.sample(state, rows, seed)

    def fill(self, state: Any, given: np.ndarray, seed: int) -> np.ndarray:
        return filling.fill(state, given, seed)
