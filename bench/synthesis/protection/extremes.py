"""Numbers and times far beyond everyone else's."""

import numpy as np
import pandas as pd

from tabfrontier.bench.tables.limits import ENOUGH_PEOPLE

TAIL_PEOPLE, REACH = 20, 2.0
"""The 5th to the 20th highest person show how long the tail is. It should end twice their span further."""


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
