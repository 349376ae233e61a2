"""Generators that are bad on purpose, each in a way that some metric must catch."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tabfrontier.adapters.generators.cart import Cart
from tabfrontier.adapters.generators.copula import Copula
from tabfrontier.bench.plugins.generator import Generator, OnCheckpoint
from tabfrontier.bench.tables.training_data import TrainingData


def _cycle(count: int, rows: int, rng: np.random.Generator) -> np.ndarray:
    """Every index equally often, in random order."""
    return rng.permutation(np.resize(rng.permutation(count), rows))


class Copy(Generator):
    """The training rows themselves: full utility, no privacy."""

    control = holds_rows = True

    def train(self, data: TrainingData, steps: Sequence[int], seed: int, checkpoint: OnCheckpoint) -> None:
        for step in steps:
            checkpoint(step, data.values)

    def sample(self, state: Any, rows: int, seed: int) -> np.ndarray:
        return state[_cycle(len(state), rows, np.random.default_rng(seed))]


class Marginals(Generator):
    """Each column drawn on its own: right shapes, no utility."""

    control = True

    def train(self, data: TrainingData, steps: Sequence[int], seed: int, checkpoint: OnCheckpoint) -> None:
        for step in steps:
            checkpoint(step, np.sort(data.values, axis=0))

    def sample(self, state: Any, rows: int, seed: int) -> np.ndarray:
        rng = np.random.default_rng(seed)
        return np.column_stack([column[_cycle(len(column), rows, rng)] for column in state.T])


class Smote(Generator):
    """Points between a training row and a neighbour of its class: near copies, seldom exact ones."""

    control = holds_rows = True

    def __init__(self, neighbours: int = 5) -> None:
        self.neighbours = neighbours

    def train(self, data: TrainingData, steps: Sequence[int], seed: int, checkpoint: OnCheckpoint) -> None:
        from sklearn.neighbors import NearestNeighbors

        from tabfrontier.bench.metrics.features import Features

        table = data.as_table()
        points = Features(table)(table, np.float64)
        classes = data.values[:, data.target] if table.is_classification else np.zeros(len(table))
        partners = np.empty((len(table), self.neighbours), int)
        for label in np.unique(classes):
            rows = np.flatnonzero(classes == label)
            found = np.zeros((1, 1), int)
            if len(rows) > 1:
                search = NearestNeighbors(n_neighbors=min(self.neighbours, len(rows) - 1)).fit(points[rows])
                found = search.kneighbors(return_distance=False)
            partners[rows] = rows[found[:, np.arange(self.neighbours) % found.shape[1]]]
        for step in steps:
            checkpoint(step, {"values": data.values, "partners": partners, "categorical": data.categorical})

    def sample(self, state: Any, rows: int, seed: int) -> np.ndarray:
        rng = np.random.default_rng(seed)
        values, partners = state["values"], state["partners"]
        first = _cycle(len(values), rows, rng)
        start, end = values[first], values[partners[first, rng.integers(partners.shape[1], size=rows)]]
        along = rng.random((rows, 1))
        return np.where(state["categorical"], np.where(along < 0.5, start, end), start + along * (end - start))


class NearCopy(Generator):
    """Good rows, of which a few are slightly moved real ones: a leak that the averages miss."""

    control = holds_rows = True
    ROWS_A_LEAF, BLUR = 40, 0.2
    """The good rows come from sequential trees. Those hand out the values that they saw, so they see blurred ones."""

    def __init__(self, share: float = 0.05, noise: float = 0.02) -> None:
        self.share, self.noise = share, noise

    def revision(self) -> str:
        return Cart().revision()

    def train(self, data: TrainingData, steps: Sequence[int], seed: int, checkpoint: OnCheckpoint) -> None:
        # Half of the central 68% is a standard deviation that no outlier inflates.
        low, high = np.quantile(data.values, [0.16, 0.84], axis=0)
        spread = np.where(data.categorical, 0, (high - low) / 2)
        blurred = data.values + self.BLUR * spread * np.random.default_rng(seed).standard_normal(data.values.shape)
        trees: dict[int, Any] = {}
        Cart().train(replace(data, values=blurred), [self.ROWS_A_LEAF], seed, trees.__setitem__)
        for step in steps:
            checkpoint(step, {"values": data.values, "spread": spread, "trees": trees[self.ROWS_A_LEAF]})

    def sample(self, state: Any, rows: int, seed: int) -> np.ndarray:
        rng = np.random.default_rng([seed, 1])
        values = Cart().sample(state["trees"], rows, seed)
        copies = state["values"][_cycle(len(state["values"]), round(self.share * rows), rng)]
        moved = copies + self.noise * state["spread"] * rng.standard_normal(copies.shape)
        values[rng.permutation(rows)[: len(copies)]] = moved
        return values


class Relabel(Generator):
    """A copula whose target is overwritten by a prediction: it games the balanced criterion."""

    control = True

    def revision(self) -> str:
        return Copula().revision()

    def train(self, data: TrainingData, steps: Sequence[int], seed: int, checkpoint: OnCheckpoint) -> None:
        import xgboost

        target = len(data.levels) - 1 if data.target is None else data.target
        settings = {"max_depth": 4, "eta": 0.1, "subsample": 0.8, "max_bin": 64, "nthread": 1, "seed": seed}
        if data.levels[target]:
            settings |= {"objective": "multi:softmax", "num_class": data.levels[target]}  # type: ignore[dict-item]
        examples = xgboost.DMatrix(_hide(data.values, target), data.values[:, target], nthread=1)
        trees = np.frombuffer(xgboost.train(settings, examples, 100).save_raw(), np.uint8)
        for step in steps:
            checkpoint(step, {"copula": Copula.fit(data), "trees": trees, "target": target})

    def sample(self, state: Any, rows: int, seed: int) -> np.ndarray:
        import xgboost

        values = Copula().sample(state["copula"], rows, seed)
        trees = xgboost.Booster({"nthread": 1}, model_file=bytearray(state["trees"]))
        values[:, state["target"]] = trees.predict(xgboost.DMatrix(_hide(values, state["target"]), nthread=1))
        return values


def _hide(values: np.ndarray, column: int) -> np.ndarray:
    return np.where(np.arange(values.shape[1]) == column, 0.0, values)
