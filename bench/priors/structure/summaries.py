"""Summaries that are 0 where there is nothing to summarise."""

import numpy as np

MARGIN = 3
"""A measure counts only as far as it is this many standard deviations above what shuffled columns would give."""


def ratio(top: np.ndarray | float, bottom: np.ndarray | float) -> np.ndarray:
    return top / np.where(np.asarray(bottom) > 1e-9, bottom, np.inf)


def beyond_chance(explained: np.ndarray, freedom: np.ndarray | int, rows: np.ndarray | int) -> np.ndarray:
    """A share of variance, from 0 to 1, less what so many degrees of freedom could explain by chance."""
    freedom = np.maximum(freedom, 0)
    chance = (freedom + MARGIN * np.sqrt(2 * freedom)) / np.maximum(rows - 1, 1)
    return ratio(explained - chance, 1 - chance).clip(0, 1)


def mean(values: np.ndarray) -> float:
    return float(values.mean()) if values.size else 0.0


def most(values: np.ndarray) -> float:
    return float(values.max(initial=0))


def off_diagonal(matrix: np.ndarray) -> np.ndarray:
    return matrix[~np.eye(len(matrix), dtype=bool)]
