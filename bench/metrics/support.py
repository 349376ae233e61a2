"""Alpha-precision and beta-recall (Alaa et al. 2022), with no learned embedding."""

import numpy as np

from tabfrontier.bench.metrics.distance import Distance
from tabfrontier.bench.metrics.features import Features
from tabfrontier.bench.tables.table import Table

MAX_ROWS = 2_500
LEVELS = np.linspace(0, 1, 30)


def _closeness_to_diagonal(curve: np.ndarray) -> float:
    return float(max(0.0, 1 - np.abs(LEVELS - curve).sum() / LEVELS.sum()))


def _radii(points: np.ndarray, around: np.ndarray) -> np.ndarray:
    return np.round(np.linalg.norm(points - around.mean(axis=0), axis=1), 9)


def alpha_precision_beta_recall(real: Table, synthetic: Table, seed: int) -> tuple[float, float]:
    """Do synthetic rows fall where real ones are typical, and does each real row have a synthetic neighbour?"""
    rng = np.random.default_rng(seed)
    # Recall compares nearest-neighbour distances, which is fair only between equally many rows.
    rows = min(len(real), len(synthetic), MAX_ROWS)
    features, distance = Features(real), Distance(real)
    real, synthetic = real.at_most(rows, rng), synthetic.at_most(rows, rng)
    real_points, synthetic_points = features(real, np.float64), features(synthetic, np.float64)

    real_radii = _radii(real_points, real_points)
    balls = np.quantile(real_radii, LEVELS)[:, None]
    # Where radii tie, a ball holds more than its level: the real rows' own share is the fair yardstick.
    surplus = (real_radii <= balls).mean(axis=1) - LEVELS
    precision = (_radii(synthetic_points, real_points) <= balls).mean(axis=1) - surplus

    to_synthetic, neighbour = distance.nearest(real, synthetic)
    is_covered = to_synthetic <= distance.nearest(real, real, skip_self=True)[0]
    neighbour_radii = _radii(synthetic_points, synthetic_points)[neighbour]
    recall = (is_covered & (neighbour_radii <= np.quantile(neighbour_radii, LEVELS)[:, None])).mean(axis=1)
    return _closeness_to_diagonal(precision), _closeness_to_diagonal(recall)
