"""Figures with an interval at any level, since a claim that rests on many figures needs wider ones."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats


@dataclass(frozen=True)
class Estimate:
    """Normal, or Student's t, on a scale from which `back` leads to the figure's own. NaN means not measured."""

    centre: float = np.nan
    error: float = np.nan
    freedom: float = np.inf
    back: Callable[[float], float] = float

    @property
    def value(self) -> float:
        return self.back(self.centre)

    def interval(self, level: float) -> tuple[float, float]:
        """Two-sided: it misses the truth with the chance `level`."""
        half = stats.t.isf(level / 2, self.freedom) * self.error
        return self.back(self.centre - half), self.back(self.centre + half)

    def minus(self, other: "Estimate") -> "Estimate":
        """For two shares. Tables that they share only make the true error smaller."""
        return Estimate(self.centre - other.centre, float(np.hypot(self.error, other.error)))


def within(low: float, high: float) -> Callable[[float], float]:
    return lambda value: float(np.clip(value, low, high))


def mean_of(values: pd.Series, back: Callable[[float], float] = float) -> Estimate:
    """Of one value a dataset or seed, such as a paired difference. With any missing, there is none."""
    return Estimate(values.mean(skipna=False), values.sem(), len(values) - 1, back)


def share(value: float, error: float) -> Estimate:
    return Estimate(value, error, back=within(0, 1))


def coverage(covered: float, tables: int, percentile: float, slope: float) -> Estimate:
    """A point on a ROC curve, whose threshold is itself a percentile of as many other tables.

    `slope` is the rise of the share with that percentile. Two tables are added to each side, as by Agresti and Coull.
    """
    smoothed = (covered * tables + 2) / (tables + 4)
    variance = smoothed * (1 - smoothed) + slope**2 * percentile * (1 - percentile)
    return share(covered, float(np.sqrt(variance / tables)))


def correlation(r: float, tables: int) -> Estimate:
    """Fisher's interval."""
    return Estimate(np.arctanh(r), 1 / np.sqrt(tables - 3), back=np.tanh)
