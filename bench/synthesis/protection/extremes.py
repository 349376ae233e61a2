"""Numbers and times far beyond everyone else's."""

import numpy as np
import pandas as pd

from tabfrontier.bench.tables.limits import ENOUGH_PEOPLE

TAIL_PEOPLE, REACH = 20, 2.0
"""The 5th to the 20th highest person show how long the tail is. It should end twice their span further."""
MOST_HOLES = 4


def _ceiling(values: np.ndarray, people: np.ndarray) -> float:
    highest = -np.sort(-pd.Series(values).groupby(people).max().dropna().to_numpy())
    if len(highest) < ENOUGH_PEOPLE:
        return np.nan
    tail = highest[ENOUGH_PEOPLE - 1 : max(2 * ENOUGH_PEOPLE, min(TAIL_PEOPLE, len(highest) // 2))]
    return float(highest[highest <= tail[0] + REACH * (tail[0] - tail[-1])][0])


def ordinary_range(values: np.ndarray, people: np.ndarray) -> tuple[float, float]:
    """Of everyone but those who stand far out, of whom there are fewer than five at each end.

    It is NaN if fewer than five people have a value at all.
    """
    return -_ceiling(-values, people), _ceiling(values, people)


def _holes(values: np.ndarray) -> np.ndarray:
    """The middles of the widest empty stretches that have rows on both sides."""
    inner = np.unique(np.sort(values[~np.isnan(values)])[ENOUGH_PEOPLE - 1 : 1 - ENOUGH_PEOPLE])
    if len(inner) < 2:
        return inner[:0]
    widths = np.diff(inner)
    widest = np.argsort(-widths, kind="stable")[:MOST_HOLES]
    widest = widest[widths[widest] > max(10 * np.median(widths), widths.sum() / 20)]
    return inner[widest] + widths[widest] / 2


def _firm_ceiling(values: np.ndarray, people: np.ndarray) -> float:
    """NaN where too few people show how the values end, as at the tip of a heavy tail."""
    ceiling = _ceiling(values, people)
    is_shared = len(np.unique(people[values == ceiling])) >= ENOUGH_PEOPLE
    return ceiling if is_shared or len(np.unique(people)) >= 2 * ENOUGH_PEOPLE else np.nan


def without_loners(values: np.ndarray, people: np.ndarray) -> np.ndarray:
    """The few who lie far out between two crowds, such as real values and the code 9999, join the nearer crowd."""
    for middle in _holes(values):
        is_below, is_above = values < middle, values > middle
        top = _firm_ceiling(values[is_below], people[is_below])
        bottom = -_firm_ceiling(-values[is_above], people[is_above])
        is_alone = (top < values) & (values < bottom)
        values = np.where(is_alone, np.where(values - top < bottom - values, top, bottom), values)
    return values
