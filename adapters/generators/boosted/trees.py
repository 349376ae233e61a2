"""Boosted trees on binned inputs: fitted out of fold by LightGBM, then kept and evaluated as plain arrays.

A tree's leaves are the bits of a number. Each input rules some out, and the one bit left is the row's leaf, as in
QuickScorer (Lucchese et al. 2015). So inputs that stay the same from one halving to the next are read only once.
"""

import re
from typing import Any, NamedTuple

import numpy as np

Trees = dict[str, np.ndarray]

PARTS, FOLDS = 9, 3
LEAVES = 16
ALL_LEAVES = np.uint16(2**LEAVES - 1)
LARGE_ROWS = 6_000
ROUNDS_A_CHECK, PATIENCE, MOST_ROUNDS = 4, 2, 160
LUCK = 3.0
"""In nats: trees that gain less on held-out rows are dropped."""
LEAST_GAIN = 1e-4
"""In nats a label: what further rounds must gain, to be worth their time."""


class Folds(NamedTuple):
    parts: np.ndarray
    """For each row of the table, a number below PARTS. A part is held out whole."""
    seed: int
    is_thorough: bool = False
    """Whether to spend several times as long on a slightly better model."""

    @property
    def is_large(self) -> bool:
        """Whether one set of trees, with one part held out, does as well as an average of several and a kernel."""
        return len(self.parts) >= LARGE_ROWS * (3 if self.is_thorough else 1)


def _loss(objective: str, scores: np.ndarray, labels: np.ndarray) -> float:
    if objective == "binary":
        return float(np.logaddexp(0, scores * (1 - 2 * labels)).sum())
    if objective == "gamma":
        return float((scores + labels * np.exp(-scores)).sum())
    return float(len(labels) / 2 * np.log(np.mean((labels - scores) ** 2) + 1e-12))


def from_text(model: str, weight: float) -> Trees:
    """From LightGBM's text. A child below zero is a leaf, and any other comes after its parent."""

    def field(name: str) -> np.ndarray:
        lines = [line.split() for line in re.findall(rf"^{name}=(.*)$", model, re.MULTILINE)]
        return np.array([line + ["0"] * (LEAVES - len(line)) for line in lines], float).reshape(-1, LEAVES)

    children = np.stack([field("left_child"), field("right_child")]).astype(int)
    leaves, trees = np.zeros(children.shape, np.uint16), np.arange(children.shape[1])
    for node in reversed(range(LEAVES)):
        child = children[:, :, node]
        beneath = np.bitwise_or(*leaves[:, trees, child.clip(0)])
        leaves[:, :, node] = np.where(child < 0, 1 << (~child).clip(0), beneath * (child > 0))
    return {
        "input": field("split_feature").astype(np.int16),
        "threshold": field("threshold").astype(np.uint8),
        "left": leaves[0],
        "right": leaves[1],
        "value": (weight * field("leaf_value")).astype(np.float32),
    }


def fit(
    bins: np.ndarray, labels: np.ndarray, start: np.ndarray, objective: str, folds: Folds, rows: Any = slice(None)
) -> tuple[Trees | None, np.ndarray]:
    """Trees that add to `start`, or None if they do no good, and the scores with each label's part held out.

    `rows` says which of the table's rows each label is about.
    """
    import lightgbm

    parts, seed, is_large = folds.parts[rows], folds.seed, folds.is_large
    settings: dict[str, Any] = {
        "objective": objective,
        "learning_rate": 0.25 if is_large else 0.15,
        "num_leaves": LEAVES if len(folds.parts) >= 600 else 8,
        "min_data_in_leaf": 10,
        "lambda_l2": 3.0,
        "max_delta_step": 4.0,
        "feature_fraction": 1.0 if is_large else 0.7,
        "min_data_in_bin": 1,
        "bin_construct_sample_cnt": 20_000,
        "feature_pre_filter": False,
        "enable_bundle": False,
        "is_enable_sparse": False,
        "force_col_wise": True,
        "metric": "none",
        "num_threads": 1,
        "seed": seed,
        "verbosity": -1,
    }
    count = PARTS if folds.is_thorough else FOLDS
    held_out = [parts == 0] if is_large else [parts % count == fold for fold in range(count)]
    if len(parts) < 30 or not all(0 < held.mean() < 1 for held in held_out) or not np.ptp(bins, axis=0).any():
        return None, start
    whole = lightgbm.Dataset(bins.astype(np.float32), labels, init_score=start, params=settings).construct()
    boosters = []
    for fold, held in enumerate(held_out):
        booster = lightgbm.Booster(settings | {"seed": seed + fold}, whole.subset(np.flatnonzero(~held).tolist()))
        boosters.append(booster.add_valid(whole.subset(np.flatnonzero(held).tolist()), "held"))

    checked, scores = np.any(held_out, axis=0), start.copy()
    best, best_rounds, best_scores = _loss(objective, start[checked], labels[checked]) - LUCK, 0, start
    for rounds in range(ROUNDS_A_CHECK, MOST_ROUNDS + 1, ROUNDS_A_CHECK):
        for booster, held in zip(boosters, held_out, strict=True):
            for _ in range(ROUNDS_A_CHECK):
                booster.update()
            scores[held] = _held_out_scores(booster, objective)
        if (loss := _loss(objective, scores[checked], labels[checked])) < best - LEAST_GAIN * checked.sum():
            best, best_rounds, best_scores = loss, rounds, scores.copy()
        elif rounds - best_rounds >= PATIENCE * ROUNDS_A_CHECK:
            break
    if not best_rounds:
        return None, start
    trees = from_text("".join(booster.model_to_string(best_rounds) for booster in boosters), 1 / len(boosters))
    if is_large:
        # The one model has seen the other parts, but on so many rows its scores there are nearly honest.
        best_scores = start + Reader(trees).predict(bins)
    return trees, best_scores


def _held_out_scores(booster: Any, objective: str) -> np.ndarray:
    seen = []

    def keep(predicted: np.ndarray, _: Any) -> tuple[str, float, bool]:
        seen.append(predicted)
        return "", 0.0, False

    booster.eval_valid(keep)
    if objective == "binary":
        chances = seen[0].clip(1e-15, 1 - 1e-15)
        return np.log(chances / (1 - chances))
    return np.log(seen[0]) if objective == "gamma" else seen[0]


class Reader:
    """For each input and bin, the leaves of every tree that remain possible."""

    def __init__(self, trees: Trees) -> None:
        tree, node = np.nonzero(trees["left"])
        input_, threshold = trees["input"][tree, node], trees["threshold"][tree, node].astype(int)
        self._values, self._count = trees["value"].ravel(), len(trees["value"])
        self._offsets = np.arange(self._count, dtype=np.int32) * LEAVES
        # A tree that never split has one leaf.
        self._leaves = np.bitwise_or.reduce(trees["left"] | trees["right"], axis=1) | np.uint16(1)
        self._tables: list[np.ndarray | None] = [None] * (input_.max(initial=0) + 1)
        for index in np.unique(input_):
            splits = input_ == index
            at = tree[splits], node[splits]
            above, below = np.full((2, threshold[splits].max() + 2, self._count), ALL_LEAVES)
            np.bitwise_and.at(above, (threshold[splits] + 1, at[0]), ~trees["left"][at])
            np.bitwise_and.at(below, (threshold[splits], at[0]), ~trees["right"][at])
            self._tables[index] = np.bitwise_and.accumulate(above) & np.bitwise_and.accumulate(below[::-1])[::-1]

    def narrow(self, bins: np.ndarray, first: int = 0, leaves: np.ndarray | None = None) -> np.ndarray:
        """(rows, trees): what is left of `leaves` after the inputs from `first` on, which `bins` holds."""
        leaves = np.tile(self._leaves, (len(bins), 1)) if leaves is None else leaves
        for table, column in zip(self._tables[first:], bins.T, strict=False):
            if table is not None:
                leaves &= table.take(column, axis=0, mode="clip")
        return leaves

    def total(self, leaves: np.ndarray) -> np.ndarray:
        return self._values.take(np.bitwise_count(leaves - np.uint16(1)) + self._offsets).sum(axis=1)

    def predict(self, bins: np.ndarray) -> np.ndarray:
        return np.concatenate([self.total(self.narrow(bins[at : at + 2_000])) for at in range(0, len(bins), 2_000)])
