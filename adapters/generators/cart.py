"""Sequential trees, as in synthpop (Nowok, Raab and Dibben 2016)."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tabfrontier.bench.plugins.generator import Generator, OnCheckpoint
from tabfrontier.bench.support.progress import track
from tabfrontier.bench.tables.training_data import TrainingData

MAX_ONE_HOT = 32


def _predictors(column: np.ndarray, levels: int, mean: float, spread: float) -> np.ndarray:
    if 2 < levels <= MAX_ONE_HOT:
        return (column[:, None] == np.arange(levels)).astype(np.float32)
    # Trees split in single precision, which could not tell raw timestamps apart.
    return ((column[:, None] - mean) / spread).astype(np.float32)


def _leaves(tree: dict[str, np.ndarray], predictors: np.ndarray) -> np.ndarray:
    node = np.zeros(len(predictors), int)
    while len(inner := np.flatnonzero(tree["left"][node] >= 0)):
        at = node[inner]
        goes_left = predictors[inner, tree["feature"][at]] <= tree["threshold"][at]
        node[inner] = np.where(goes_left, tree["left"][at], tree["right"][at])
    return node


def _grow(predictors: np.ndarray, column: np.ndarray, levels: int, leaf: int, seed: int) -> dict[str, np.ndarray]:
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    model = (DecisionTreeClassifier if levels else DecisionTreeRegressor)(min_samples_leaf=leaf, random_state=seed)
    fitted = model.fit(predictors, column if levels else (column - column.mean()) / column.std()).tree_
    leaves = model.apply(predictors)
    sizes = np.bincount(leaves, minlength=fitted.node_count)
    return {
        "left": fitted.children_left,
        "right": fitted.children_right,
        "feature": fitted.feature,
        "threshold": fitted.threshold,
        # Sorted within each leaf, so that the donors of different columns do not line up into rows.
        "donors": column[np.lexsort((column, leaves))],
        "sizes": sizes,
    }


class Cart(Generator):
    """Sequential trees: each column is drawn from the real values in a leaf, given the columns before it."""

    knob = "rows a leaf"
    steps = (3, 5, 10, 20, 40, 80)
    default_step = 20
    separate_fits = True
    holds_rows = True

    def train(self, data: TrainingData, steps: Sequence[int], seed: int, checkpoint: OnCheckpoint) -> None:
        # The target comes last, so that it can depend on every other column.
        order = sorted(range(len(data.levels)), key=lambda index: index == data.target)
        columns = [data.values[:, index] for index in order]
        scales = [(data.levels[i], float(c.mean()), float(c.std())) for i, c in zip(order, columns, strict=True)]
        for leaf in steps:
            predictors, trees = np.zeros((len(data.values), 1), np.float32), []
            for column, scale in track(zip(columns, scales, strict=True), "Columns", len(order)):
                trees.append(_grow(predictors, column, scale[0], leaf, seed))
                predictors = np.hstack([predictors, _predictors(column, *scale)])
            checkpoint(leaf, {"order": order, "scales": scales, "trees": trees})

    def sample(self, state: Any, rows: int, seed: int) -> np.ndarray:
        rng = np.random.default_rng(seed)
        values, predictors = np.empty((rows, len(state["order"]))), np.zeros((rows, 1), np.float32)
        for index, scale, tree in zip(state["order"], state["scales"], state["trees"], strict=True):
            leaves, sizes = _leaves(tree, predictors), tree["sizes"]
            values[:, index] = tree["donors"][(sizes.cumsum() - sizes)[leaves] + rng.integers(sizes[leaves])]
            predictors = np.hstack([predictors, _predictors(values[:, index], *scale)])
        return values
