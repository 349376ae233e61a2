"""A small sample's quantiles have bumps at its own rows, which a membership attack can find."""

import numpy as np
from scipy.special import softmax

BANDWIDTH = 0.4
"""In normal scores, at 300 rows."""
MOST_ROWS = 5_000


def is_worth_smoothing(counts: np.ndarray) -> bool:
    """Whether a column whose distinct values occur this often is continuous, and short enough to have bumps."""
    return bool(len(counts) >= 20 and counts.sum() <= MOST_ROWS and (counts == 1).sum() >= 0.15 * counts.sum())


def smooth_quantiles(values: np.ndarray, scores: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Moves sorted distinct `values` onto a smooth curve over their normal `scores`. Also says which stay, as atoms."""
    rows = counts.sum()
    low, centre, high = np.interp([-0.7, 0, 0.7], scores, values)
    unit, bandwidth = (high - low) / 1.4, BANDWIDTH * (rows / 300) ** -0.2
    # Local linear regression, on a scale that straightens long tails.
    straight, grid = np.arcsinh((values - centre) / unit), np.linspace(scores[0], scores[-1], 200)
    weights = counts * softmax(-(((grid[:, None] - scores) / bandwidth) ** 2) / 2, axis=1)
    weights /= weights.sum(axis=1, keepdims=True)
    offsets = scores - (weights @ scores)[:, None]
    slopes = (weights * offsets) @ straight / ((weights * offsets**2).sum(axis=1) + 1e-9)
    fitted = weights @ straight + slopes * (grid - weights @ scores)
    moves = centre + unit * np.sinh(np.interp(scores, grid, fitted)) - values
    # No value moves further than its denser side reaches, so the gap between two clusters stays empty.
    below, above = (np.interp(scores + side * bandwidth, scores, values, -np.inf, np.inf) for side in (-1, 1))
    reach, is_atom = np.minimum(values - below, above - values), counts >= max(3, 0.02 * rows)
    moved = (values + moves.clip(-reach, reach)).clip(values[0], values[-1])
    return np.where(is_atom, values, moved), is_atom
