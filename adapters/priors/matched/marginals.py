"""A column's shape with no units: a few quantiles scaled to [0, 1], and how many distinct values it has."""

import numpy as np
from scipy.interpolate import PchipInterpolator

KNOTS = 26
ROWS_A_KNOT = 3
SAMPLING_NOISE = 0.9
"""A fitted shape already holds its own table's sampling noise, so a draw adds only part of that again."""


def _knot_ranks(rows: int) -> np.ndarray:
    """Dense in the tails, where one outlier can decide a column's whole histogram."""
    count = min(KNOTS - 2, max(2, rows // ROWS_A_KNOT - 2))
    spread = (rows - 1) * (1 - np.cos(np.linspace(0, np.pi, count))) / 2
    return np.unique(np.clip([*spread.round(), 1, rows - 2], 0, rows - 1)).astype(int)


def fit_shape(values: np.ndarray, is_text: bool) -> np.ndarray:
    """Text is ranked by frequency, so its shape says how evenly its labels are used."""
    if is_text:
        counts = np.sort(np.unique(values, return_counts=True)[1])[::-1]
        values = np.repeat(np.arange(len(counts)), counts)
    knots, ordered = np.zeros(KNOTS), np.sort(values) / 2
    if len(ordered) and ordered[-1] > ordered[0]:
        ranks = _knot_ranks(len(ordered))
        knots[: len(ranks)] = (ordered[ranks] - ordered[0]) / (ordered[-1] - ordered[0])
    return knots


def _tied(values: np.ndarray, distinct: int) -> np.ndarray:
    """Rounds sorted values to the coarsest grid that keeps that many of them apart."""
    low, high = float(distinct - 1), 2.0**30
    while high > 1.02 * low:
        steps = np.sqrt(low * high)
        low, high = (
            (low, steps)
            if np.count_nonzero(np.diff(np.round(values * round(steps)))) >= distinct - 1
            else (steps, high)
        )
    return np.round(values * round(high))


def draw_sorted(knots: np.ndarray, fitted_rows: int, distinct: int, rows: int, rng: np.random.Generator) -> np.ndarray:
    if distinct < 2 or rows < 2:
        return np.zeros(rows)
    ranks, gaps = _knot_ranks(fitted_rows), rng.exponential(size=rows - 1).cumsum()
    places = (1 - SAMPLING_NOISE) * np.linspace(0, 1, rows) + SAMPLING_NOISE * np.r_[0, gaps / gaps[-1]]
    values = PchipInterpolator(ranks / ranks[-1], knots[: len(ranks)])(places)
    # More rows bring new values at about the rate at which values were new so far.
    expected = round(distinct * (rows / fitted_rows) ** (distinct / fitted_rows))
    return values if expected >= rows else _tied(values, max(expected, 2))
