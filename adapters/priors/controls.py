"""Priors that are poor on purpose, to show that `prior train` can tell."""

import numpy as np

from tabfrontier.adapters.priors.causal import draw_table
from tabfrontier.bench.tables.training_data import TrainingData


def independent(rows: int, columns: int, rng: np.random.Generator) -> TrainingData:
    """A control: the causal prior's columns, each shuffled alone, so that none says anything of another."""
    table = draw_table(rows, columns, rng)
    return TrainingData(rng.permuted(table.values, axis=0), table.levels)


def linear(rows: int, columns: int, rng: np.random.Generator) -> TrainingData:
    """A control: noisy sums of a few Gaussian factors, in which nothing predicts a column better than a line."""
    factors = rng.integers(1, columns + 1)
    signal = rng.normal(size=(rows, factors)) @ rng.normal(size=(factors, columns)) / factors**0.5
    noise = rng.normal(size=(rows, columns)) * np.exp(rng.uniform(-2, 0.5) + rng.normal(0, 0.5, columns))
    return TrainingData(signal + noise, (0,) * columns)
