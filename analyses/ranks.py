"""Mean ranks over datasets, with Friedman's test and Nemenyi's critical difference (Demšar 2006)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import stats

from tabfrontier.analyses.figures import as_svg, house_style
from tabfrontier.analyses.styles import Styles

LEVEL = 0.05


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


def critical_difference_diagram(rankings: dict[str, Ranking], styles: Styles) -> str:
    count = max(len(each.means) for each in rankings.values())
    with house_style():
        figure = Figure(figsize=(9, len(rankings) * (1.5 + 0.15 * count)), layout="constrained")
        for axes, (title, ranking) in zip(
            figure.subplots(len(rankings), squeeze=False)[:, 0], rankings.items(), strict=True
        ):
            means, groups, margin = ranking.means, ranking.groups, 0.04 * count
            top = 0.5 * len(groups) + 1.2
            for place, (name, mean) in enumerate(means.items()):
                is_left, (colour, marker) = place < count / 2, styles[str(name)]
                depth, edge = top + (place if is_left else count - 1 - place), 1 - margin if is_left else count + margin
                axes.plot([mean, mean, edge], [0, depth, depth], color=colour, linewidth=1.3)
                axes.plot(mean, 0, marker, color=colour, clip_on=False, zorder=4)
                axes.text(edge, depth, f"\xa0{name} ({mean:.1f})\xa0", ha="right" if is_left else "left", va="center")
            for row, (first, last) in enumerate(groups):
                axes.plot(means.iloc[[first, last]], [0.7 + 0.5 * row] * 2, color="#222222", linewidth=3)
            axes.set(
                xlim=(1 - margin, count + margin), ylim=(top + count / 2, 0), xticks=range(1, count + 1), yticks=[]
            )
            axes.set_title(f"{title}: critical difference {ranking.critical_difference:.1f}", fontsize=10)
            axes.xaxis.tick_top()
            axes.spines[["left", "bottom"]].set_visible(False)
            axes.spines["top"].set_visible(True)
        return as_svg(figure)
