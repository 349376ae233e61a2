"""A Gaussian copula with each column's own marginal."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri
from scipy.stats import rankdata

from tabfrontier.adapters.generators.smoothing import is_worth_smoothing, smooth_quantiles
from tabfrontier.bench.plugins.generator import Generator, OnCheckpoint
from tabfrontier.bench.tables.training_data import TrainingData

QUANTILES = 1_000


def _normal_scores(values: np.ndarray) -> np.ndarray:
    scores = ndtri((rankdata(values, axis=0) - 0.5) / len(values))
    return (scores - scores.mean(axis=0)) / scores.std(axis=0)


def _order_categories(codes: np.ndarray, other_scores: np.ndarray) -> np.ndarray:
    """Categories have no order of their own: take the one along which the other columns change most."""
    counts = np.bincount(codes)
    if len(counts) < 3 or not other_scores.size:
        return np.arange(len(counts))
    means = np.stack([other_scores[codes == code].mean(axis=0) for code in range(len(counts))])
    axis = np.linalg.svd(means * np.sqrt(counts)[:, None], full_matrices=False)[2][0]
    return np.argsort(means @ axis * np.sign(axis[np.abs(axis).argmax()]), kind="stable")


def _quantiles(column: np.ndarray) -> np.ndarray:
    values, counts = np.unique(column, return_counts=True)
    if is_worth_smoothing(counts):
        moved, _ = smooth_quantiles(values, ndtri((np.cumsum(counts) - counts / 2) / len(column)), counts)
        column = np.repeat(moved, counts)
    return np.quantile(column, _levels(min(len(column), QUANTILES)), method="inverted_cdf")


class Copula(Generator):
    """Gaussian copula: keeps every marginal and the pairwise rank correlations."""

    def train(self, data: TrainingData, steps: Sequence[int], seed: int, checkpoint: OnCheckpoint) -> None:
        for step in steps:
            checkpoint(step, self.fit(data))

    def revision(self) -> str:
        return "2"

    @staticmethod
    def fit(data: TrainingData) -> dict[str, Any]:
        ordered, scores = data.values.copy(), _normal_scores(data.values)
        marginals: list[dict[str, np.ndarray]] = []
        for index, column in enumerate(data.values.T):
            if data.levels[index]:
                codes = column.astype(int)
                order = _order_categories(codes, np.delete(scores, index, axis=1))
                ordered[:, index] = np.argsort(order)[codes]
                marginals.append({"order": order, "edges": np.bincount(codes)[order].cumsum()[:-1] / len(codes)})
            else:
                marginals.append({"quantiles": _quantiles(column)})
        scores = _normal_scores(ordered)
        # The small ridge lets columns be perfectly correlated.
        correlation = scores.T @ scores / len(scores) + 1e-9 * np.eye(len(marginals))
        return {"factor": np.linalg.cholesky(correlation), "marginals": marginals}

    def sample(self, state: Any, rows: int, seed: int) -> np.ndarray:
        noise = np.random.default_rng(seed).standard_normal((rows, len(state["marginals"])))
        return np.column_stack(
            [
                marginal["order"][np.searchsorted(marginal["edges"], uniform)]
                if "order" in marginal
                else np.interp(uniform, _levels(len(marginal["quantiles"])), marginal["quantiles"])
                for uniform, marginal in zip(ndtr(noise @ state["factor"].T).T, state["marginals"], strict=True)
            ]
        ).astype(float)


def _levels(count: int) -> np.ndarray:
    return (np.arange(count) + 0.5) / count
