"""CTAB-GAN+'s encoder. A number is one of its column's modes and an offset within it; a category is one-hot.

The original has the user name the columns that are mixed, long-tailed or a single Gaussian. Here they are detected.
"""

import warnings

import numpy as np
from scipy import stats

from tabfrontier.adapters.generators import modes
from tabfrontier.adapters.generators.modes import Column
from tabfrontier.bench.tables.training_data import TrainingData

MOST_MODES, LEAST_MODE_WEIGHT = 10, 0.005
POINT_MASS_SHARE, LONG_TAIL_SKEW, GAUSSIAN_DISTANCE = 0.1, 3.0, 0.05
SPREADS = 4
"""An offset of 1 is this many standard deviations."""


def _gaussians(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The weights, means and reaches of a variational mixture's live modes."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.mixture import BayesianGaussianMixture

    distinct = len(np.unique(values))
    centre, unit = values.mean(), values.std()
    if distinct == 1 or stats.kstest((values - centre) / unit, "norm").statistic < GAUSSIAN_DISTANCE:
        # The general transform: the whole range is one mode.
        return np.ones(1), np.array([values.min() + np.ptp(values) / 2]), np.array([np.ptp(values) / 2])
    mixture = BayesianGaussianMixture(
        n_components=min(MOST_MODES, distinct), covariance_type="diag", weight_concentration_prior=1e-3, random_state=0
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        chosen = mixture.fit_predict(((values - centre) / unit)[:, None])
    live = (mixture.weights_ > LEAST_MODE_WEIGHT) & np.isin(np.arange(mixture.n_components), chosen)
    reaches = SPREADS * unit * np.sqrt(mixture.covariances_[live, 0])
    return mixture.weights_[live], centre + unit * mixture.means_[live, 0], reaches


def _compress(values: np.ndarray, tail: np.ndarray) -> np.ndarray:
    """`tail` is empty, or a long tail's start and unit."""
    return np.log1p((values - tail[0]) / tail[1]) if len(tail) else values


def _describe_number(values: np.ndarray) -> Column:
    distinct, counts = np.unique(values, return_counts=True)
    is_point = counts >= max(POINT_MASS_SHARE * len(values), 3)
    rest = values[~np.isin(values, distinct[is_point])]
    tail = np.empty(0)
    if len(np.unique(rest)) > 2 and stats.skew(rest - rest.min()) > LONG_TAIL_SKEW:
        tail = np.array([distinct[0], np.median(values[values > distinct[0]]) - distinct[0]])
    weights, means, spreads = _gaussians(_compress(rest, tail)) if len(rest) else np.empty((3, 0))
    return {
        "tail": tail,
        "means": np.concatenate([_compress(distinct[is_point], tail), means]),
        "spreads": np.concatenate([np.zeros(is_point.sum()), spreads]),
        "shares": np.concatenate([counts[is_point], len(rest) * weights / weights.sum()]) / len(values),
    }


def describe(data: TrainingData) -> list[Column]:
    return [
        {"codes": np.arange(levels), "shares": np.bincount(values.astype(int)) / len(values)}
        if levels
        else _describe_number(values)
        for values, levels in zip(data.values.T, data.levels, strict=True)
    ]


def _encode_number(column: Column, values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    gaps, is_point = _compress(values, column["tail"])[:, None] - column["means"], column["spreads"] == 0
    reach = np.where(is_point, 1, column["spreads"])
    log_density = np.log(column["shares"] / reach) - (SPREADS * gaps / reach) ** 2 / 2
    odds = np.where(is_point, np.where(gaps == 0, np.inf, -np.inf), log_density + rng.gumbel(size=gaps.shape))
    one_hot = np.eye(len(reach))[odds.argmax(axis=1)]
    return np.column_stack([(one_hot * gaps / reach).sum(axis=1).clip(-0.99, 0.99), one_hot])


def encode(columns: list[Column], values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return np.hstack(
        [
            cells[:, None] == column["codes"] if "codes" in column else _encode_number(column, cells, rng)
            for column, cells in zip(columns, values.T, strict=True)
        ]
    ).astype(np.float32)


def decode(columns: list[Column], encoded: np.ndarray) -> np.ndarray:
    values = modes.decode(columns, encoded, encoded)
    for index, column in enumerate(columns):
        if len(tail := column.get("tail", np.empty(0))):
            values[:, index] = tail[0] + tail[1] * np.expm1(values[:, index])
    return values
