"""Frontiers as sets of points, where more is better on both axes."""

import numpy as np

RESAMPLES = 2_000


def pareto_front(points: np.ndarray) -> np.ndarray:
    """The distinct points that no other beats in both columns, by rising first column."""
    ordered = np.unique(points, axis=0)[::-1]
    return ordered[np.r_[True, ordered[1:, 1] > np.maximum.accumulate(ordered[:, 1])[:-1]]][::-1]


def hypervolume(points: np.ndarray) -> float:
    """The area that they dominate in the unit square. A negative R² counts as 0."""
    x, y = pareto_front(points.clip(0, 1)).T
    return float(np.diff(x, prepend=0) @ y)


def dominates(ours: np.ndarray, theirs: np.ndarray) -> bool:
    """Whether each of their points is beaten by one of ours: as good on both axes, and better on one."""
    lead = ours[:, None] - theirs
    return bool(((lead >= 0).all(axis=2) & (lead > 0).any(axis=2)).any(axis=0).all())


def bootstrap_interval(values: np.ndarray) -> tuple[float, float]:
    """95%, for the mean of (datasets, seeds). Seeds are resampled within each dataset, and the datasets stay."""
    datasets, seeds = values.shape
    if seeds < 2:
        return np.nan, np.nan
    # Drawing one seed fewer removes the bootstrap's shortfall in variance, which is a third with three seeds.
    drawn = np.random.default_rng(0).integers(seeds, size=(RESAMPLES, datasets, seeds - 1))
    low, high = np.quantile(np.take_along_axis(values[None], drawn, axis=2).mean(axis=(1, 2)), [0.025, 0.975])
    return low, high
