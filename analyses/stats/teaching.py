"""How much better one source teaches than another, and how sure that is."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy import stats

from tabfrontier.analyses.load.teaching import Source, Teaching
from tabfrontier.analyses.stats.correlations import LEVEL

MEASURES = {"auc": "AUC", "r2": "R²"}


class Difference(NamedTuple):
    mean: float
    low: float
    high: float

    @property
    def is_clear(self) -> bool:
        return self.low > 0 or self.high < 0


def seed_variance(sources: Iterable[np.ndarray]) -> tuple[float, int]:
    """Of one seed's mean score, pooled over sources of (seeds, tables), with its degrees of freedom."""
    means = [scores.mean(axis=1) for scores in sources]
    freedom = sum(len(each) - 1 for each in means)
    return sum(each.var() * len(each) for each in means) / max(freedom, 1), freedom


def paired(a: np.ndarray, b: np.ndarray, of_seeds: Iterable[tuple[float, int]] = ()) -> Difference:
    """A 95% interval, paired by table. `of_seeds` are further variances of the difference, with their freedom."""
    by_table = a.mean(axis=0) - b.mean(axis=0)
    parts = [(by_table.var(ddof=1) / len(by_table), len(by_table) - 1), *of_seeds]
    mean, margin = float(by_table.mean()), 0.0
    if variance := sum(each for each, _ in parts):
        freedom = variance**2 / sum(each**2 / count for each, count in parts if each)  # Satterthwaite's.
        margin = float(stats.t.ppf(1 - LEVEL / 2, freedom) * np.sqrt(variance))
    return Difference(mean, mean - margin, mean + margin)


def difference(study: Teaching, a: Source, b: Source, measure: str) -> Difference | None:
    """It allows for the luck of tables and of seeds. There is none if fewer than two tables have the measure.

    A few seeds say little of their own spread, so it is pooled: over the controls, and over all other teachers.
    """
    if a.scores(measure).shape[1] < 2:
        return None
    of_seeds = []
    for is_control in (False, True):
        alike = [
            each
            for each in study.sources.values()
            if each.role != "baseline" and (each.role == "control") == is_control
        ]
        variance, freedom = seed_variance(each.scores(measure) for each in alike)
        of_seeds.append((variance * sum(1 / len(each.records) for each in (a, b) if each in alike), freedom))
    return paired(a.scores(measure), b.scores(measure), of_seeds)


def mean_score(source: Source, measure: str) -> float | None:
    scores = source.scores(measure)
    return float(scores.mean()) if scores.size else None


def ranked(study: Teaching) -> list[Source]:
    return sorted(study.sources.values(), key=lambda each: -each.scores("auc").mean())
