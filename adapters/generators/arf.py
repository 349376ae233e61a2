"""Adversarial random forests and their density estimate, FORDE (Watson et al. 2023, arXiv 2205.09435)."""

import warnings
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from tabfrontier.bench.plugins.generator import Generator, OnCheckpoint
from tabfrontier.bench.plugins.space import Parameter
from tabfrontier.bench.support.progress import track
from tabfrontier.bench.tables.training_data import TrainingData


class Leaf(NamedTuple):
    rows: np.ndarray
    low: np.ndarray
    high: np.ndarray


def leaves_of(tree: Any, real: np.ndarray, least: int) -> Iterator[Leaf]:
    """A split that leaves a side with fewer than `least` real rows is skipped, so no leaf describes one person."""
    left, right, feature, threshold = tree.children_left, tree.children_right, tree.feature, tree.threshold
    unbounded = np.full(real.shape[1], np.inf)
    pending = [(0, Leaf(np.arange(len(real)), -unbounded, unbounded))]
    while pending:
        node, leaf = pending.pop()
        if left[node] < 0 or len(leaf.rows) < 2 * least:
            yield leaf
            continue
        goes_left = real[leaf.rows, feature[node]] <= threshold[node]
        if not least <= (count := np.count_nonzero(goes_left)) <= len(leaf.rows) - least:
            pending.append((left[node] if count >= least else right[node], leaf))
            continue
        low, high = leaf.low.copy(), leaf.high.copy()
        low[feature[node]] = high[feature[node]] = threshold[node]
        pending.append((left[node], Leaf(leaf.rows[goes_left], leaf.low, high)))
        pending.append((right[node], Leaf(leaf.rows[~goes_left], low, leaf.high)))


def _pick_leaves(sizes: np.ndarray, rows: int, rng: np.random.Generator) -> np.ndarray:
    return rng.choice(len(sizes), rows, p=sizes / sizes.sum())


def _pick_members(sizes: np.ndarray, picks: np.ndarray, columns: int, rng: np.random.Generator) -> np.ndarray:
    """For each cell on its own, a position among its leaf's members, when all leaves are laid end to end."""
    return (sizes.cumsum() - sizes)[picks, None] + rng.integers(sizes[picks, None], size=(len(picks), columns))


class Arf(Generator):
    """Adversarial random forests: leaves within which columns are independent, each with its own marginals.

    It uses scikit-learn's forests, with categories split by their frequency, as `arfpy` does not run on current NumPy.
    """

    knob = "rows a leaf"
    steps = (5, 10, 20, 40)
    default_step = 20
    separate_fits = True
    space = {"trees": Parameter(10, 200, log=True), "rounds": Parameter(1, 10)}

    def __init__(self, trees: int = 30, rounds: int = 10) -> None:
        if not all(isinstance(count, int) and count > 0 for count in (trees, rounds)):
            raise ValueError("trees and rounds must be whole numbers from 1.")
        self.trees, self.rounds = trees, rounds

    def grow(self, real: np.ndarray, least: int, rng: np.random.Generator) -> list[Leaf]:
        """Shuffles columns within the leaves of each forest, until the next cannot tell the result from real rows."""
        from sklearn.ensemble import RandomForestClassifier

        leaves = [Leaf(np.arange(len(real)), *np.outer([-np.inf, np.inf], np.ones(real.shape[1])))]
        for round_number in track(range(self.rounds), "Rounds"):
            sizes, members = (
                np.array([len(leaf.rows) for leaf in leaves]),
                np.concatenate([leaf.rows for leaf in leaves]),
            )
            donors = members[_pick_members(sizes, _pick_leaves(sizes, len(real), rng), real.shape[1], rng)]
            forest = RandomForestClassifier(
                self.trees, min_samples_leaf=least, oob_score=True, random_state=rng.integers(2**31)
            )
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Some inputs do not have OOB scores")
                forest.fit(np.vstack([real, np.take_along_axis(real, donors, 0)]), np.repeat([0, 1], len(real)))
            if forest.oob_score_ <= 0.5 and round_number:
                break
            leaves = [leaf for tree in forest.estimators_ for leaf in leaves_of(tree.tree_, real, least)]
        return leaves

    def train(self, data: TrainingData, steps: Sequence[int], seed: int, checkpoint: OnCheckpoint) -> None:
        # Trees split in single precision, which could not tell raw timestamps apart.
        centre, unit, is_number = data.values.mean(axis=0), data.values.std(axis=0), ~data.categorical
        real = (data.values - centre) / unit
        numbers, codes = real[:, is_number], data.values[:, ~is_number].astype(np.uint8)
        for least in steps:
            leaves = self.grow(real, max(least, 2), np.random.default_rng(seed))
            normals = [
                (numbers[rows].mean(axis=0), numbers[rows].std(axis=0, ddof=1), low[is_number], high[is_number])
                for rows, low, high in leaves
            ]
            state = {
                "sizes": np.array([len(leaf.rows) for leaf in leaves]),
                "normals": np.array(normals),
                # Each column sorted within each leaf: the counts of its categories, and no rows.
                "codes": np.vstack([np.sort(codes[leaf.rows], axis=0) for leaf in leaves]),
            }
            checkpoint(least, state | {"centre": centre[is_number], "unit": unit[is_number], "is_number": is_number})

    def sample(self, state: Any, rows: int, seed: int) -> np.ndarray:
        rng, is_number, codes = np.random.default_rng(seed), state["is_number"], state["codes"]
        picks = _pick_leaves(state["sizes"], rows, rng)
        mean, spread, low, high = state["normals"][picks].transpose(1, 0, 2)
        bounds = (ndtr((bound - mean) / np.maximum(spread, 1e-12)) for bound in (low, high))
        truncated = ndtri(rng.uniform(*bounds).clip(1e-12, 1 - 1e-12))
        values = np.empty((rows, len(is_number)))
        values[:, is_number] = state["centre"] + state["unit"] * (mean + spread * truncated)
        values[:, ~is_number] = np.take_along_axis(codes, _pick_members(state["sizes"], picks, codes.shape[1], rng), 0)
        return values
