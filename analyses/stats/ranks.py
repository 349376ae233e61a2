"""Mean ranks over datasets, with Friedman's test and Nemenyi's critical difference (Demšar 2006)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from tabfrontier.analyses.stats.correlations import LEVEL


@dataclass(frozen=True)
class Ranking:
    means: pd.Series
    """Best first."""
    critical_difference: float
    p: float
    """Friedman's. NaN for two generators, or if all are tied."""

    @property
    def groups(self) -> list[tuple[int, int]]:
        """The first and last place of each longest run that cannot be told apart."""
        ends = np.searchsorted(self.means, self.means + self.critical_difference) - 1
        if self.p > LEVEL:
            return [(0, len(ends) - 1)]
        return [
            (start, end) for start, end in enumerate(ends.tolist()) if end > max(start, ends[start - 1] if start else 0)
        ]


def rank(scores: pd.DataFrame) -> Ranking:
    """One row a dataset and one column a generator; higher is better."""
    (datasets, count), ranks = scores.shape, scores.rank(axis=1, ascending=False)
    quantile = stats.studentized_range.ppf(1 - LEVEL, count, np.inf) / np.sqrt(2)
    is_testable = count > 2 and (ranks.nunique(axis=1) > 1).any()
    return Ranking(
        ranks.mean().sort_values(kind="stable"),
        float(quantile * np.sqrt(count * (count + 1) / (6 * datasets))),
        float(stats.friedmanchisquare(*scores.T.to_numpy()).pvalue) if is_testable else np.nan,
    )
