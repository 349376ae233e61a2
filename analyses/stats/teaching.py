"""How much better one source teaches than another, and how sure that is."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from tabfrontier.analyses.load.teaching import Source, Teaching
from tabfrontier.analyses.stats.correlations import LEVEL

MEASURES = {"auc": "AUC", "r2": "R²"}
LEAST_SOURCES = 5
UNTAUGHT_AUC = 0.52
"""A predictor below it has learnt nothing."""


class Interval(NamedTuple):
    value: float
    low: float
    high: float


def in_points(found: Interval | None) -> str:
    """With two decimals, since good priors differ by tenths."""
    return f"{100 * found.value:+z.2f} ± {100 * (found.high - found.value):.2f}" if found else "n/a"


def seed_variance(sources: Iterable[np.ndarray]) -> tuple[float, int]:
    """Of one seed's mean score, pooled over sources of (seeds, tables), with its degrees of freedom."""
    means = [scores.mean(axis=1) for scores in sources]
    freedom = sum(len(each) - 1 for each in means)
    return sum(each.var() * len(each) for each in means) / max(freedom, 1), freedom


def paired(a: np.ndarray, b: np.ndarray, of_seeds: Iterable[tuple[float, int]] = ()) -> Interval:
    """A 95% interval, paired by table. `of_seeds` are further variances of the difference, with their freedom."""
    by_table = a.mean(axis=0) - b.mean(axis=0)
    parts = [(by_table.var(ddof=1) / len(by_table), len(by_table) - 1), *of_seeds]
    mean, margin = float(by_table.mean()), 0.0
    if variance := sum(each for each, _ in parts):
        freedom = variance**2 / sum(each**2 / count for each, count in parts if each)  # Satterthwaite's.
        margin = float(stats.t.ppf(1 - LEVEL / 2, freedom) * np.sqrt(variance))
    return Interval(mean, mean - margin, mean + margin)


def _of_seeds(study: Teaching, source: Source, measure: str) -> tuple[float, int]:
    """The variance of its mean. With one seed, it is taken to vary as the others do."""
    alike = [source] if len(source.records) > 1 or source.role == "baseline" else study.sources.values()
    variance, freedom = seed_variance(each.scores(measure) for each in alike)
    return variance / len(source.records), freedom


def difference(study: Teaching, a: Source, b: Source, measure: str) -> Interval | None:
    """It allows for the luck of tables and of seeds. There is none if fewer than two tables have the measure."""
    if a.scores(measure).shape[1] < 2:
        return None
    return paired(a.scores(measure), b.scores(measure), [_of_seeds(study, each, measure) for each in (a, b)])


def mean_score(source: Source, measure: str) -> float | None:
    scores = source.scores(measure)
    return float(scores.mean()) if scores.size else None


def ranked(study: Teaching) -> list[Source]:
    return sorted(study.sources.values(), key=lambda each: -each.scores("auc").mean())


def closeness_frame(study: Teaching, feature_sets: list[str]) -> pd.DataFrame:
    """A row for each source whose closeness is known, but for controls."""
    rows = {
        each.label: {"role": each.role} | each.closeness | {measure: mean_score(each, measure) for measure in MEASURES}
        for each in ranked(study)
        if each.closeness and each.role != "control"
    }
    frame = pd.DataFrame.from_dict(rows, "index").reindex(columns=["role", *feature_sets, *MEASURES])
    return frame.astype(dict.fromkeys([*feature_sets, *MEASURES], float))


def rank_correlation(x: pd.Series, y: pd.Series) -> Interval | None:
    """Spearman's, with the 95% interval of Bonett and Wright (2000). There is none for too few cases."""
    both = pd.DataFrame({"x": x, "y": y}).dropna()
    if len(both) < LEAST_SOURCES or both.nunique().min() < 2:
        return None
    rho = float(stats.spearmanr(both["x"], both["y"]).statistic)
    margin = stats.norm.ppf(1 - LEVEL / 2) * np.sqrt((1 + rho**2 / 2) / (len(both) - 3))
    # A perfect order counts as half a swap from one, or its interval would have no width.
    most = 1 - 6 / (len(both) ** 3 - len(both))
    low, high = np.tanh(np.arctanh(np.clip(rho, -most, most)) + np.array([-margin, margin]))
    return Interval(rho, min(float(low), rho), max(float(high), rho))
