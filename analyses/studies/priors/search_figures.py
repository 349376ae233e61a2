"""Question 3: the paper's Figures 6 and 8, and how each search progressed."""

import numpy as np
import pandas as pd

from tabfrontier.analyses.exhibits.plot import Axis, Plot
from tabfrontier.analyses.exhibits.styles import AMBER, BLUE, DASHED, ORANGE, PALE, SKY, Style
from tabfrontier.analyses.load.searches import Search
from tabfrontier.analyses.stats.pareto import pareto_front

AUC, BINS, MOST_DOTS = "AUC (%)", 40, 1_000
BEST_AGAIN = "the best, on as many fresh tables"
STYLES = {
    "trials": Style(BLUE),
    "best so far": Style(ORANGE),
    "Pareto front": Style(ORANGE, "star"),
    BEST_AGAIN: DASHED,
}
BY_AUC = (Style(AMBER), Style(SKY, "square"), Style(PALE, "up"))


def _thinned(trials: pd.DataFrame) -> pd.DataFrame:
    return trials.iloc[:: -(-len(trials) // MOST_DOTS)]


def _grid(search: Search) -> list[Plot]:
    counts, edges = np.histogram(100 * search.trials["auc"], BINS)
    each, below = (
        Plot(Axis(AUC), Axis(title), STYLES, height=170) for title in ("Configurations", "At or below it (%)")
    )
    each.add("blocks", x=edges[:-1], x2=edges[1:], y=counts, series="trials")
    below.add("lines", x=edges, y=100 * np.r_[0, counts.cumsum()] / counts.sum(), series="trials")
    again = 100 * (search.summary.winners[0].fresh.auc_at_search_size or np.nan)
    return [plot.add("rules", x=again, series=BEST_AGAIN) for plot in (each, below)]


def _joint(search: Search) -> list[Plot]:
    trials = 100 * search.trials[["real_covered", "prior_covered", "auc"]]
    thirds = trials.groupby((len(BY_AUC) * (trials["auc"].rank(method="min") - 1)) // len(trials))["auc"]
    bands = thirds.transform(lambda auc: f"AUC of {auc.min():.1f}% to {auc.max():.1f}%")
    styles = dict(zip(bands[trials["auc"].sort_values().index].unique(), BY_AUC, strict=False)) | STYLES
    plot = Plot(Axis("Real covered by prior (%)"), Axis("Prior covered by real (%)"), styles, height=320)
    shown = _thinned(trials.assign(band=bands))
    plot.add("dots", x=shown["real_covered"], y=shown["prior_covered"], series=shown["band"])
    x, y = pareto_front(trials[["real_covered", "prior_covered"]].to_numpy()).T
    return [plot.add("lines", x=x, y=y, series="Pareto front").add("points", x=x, y=y, series="Pareto front")]


def _progress(search: Search) -> list[Plot]:
    trials, plot = search.trials.sort_values("trial"), Plot(Axis("Trial"), Axis(AUC), STYLES)
    best, shown = trials["auc"].cummin(), _thinned(trials)
    turns = best.ne(best.shift()) | best.ne(best.shift(-1))
    plot.add("dots", x=shown["trial"], y=100 * shown["auc"], series="trials")
    return [plot.add("lines", x=trials["trial"][turns], y=100 * best[turns], series="best so far")]


def search_plots(search: Search) -> list[Plot]:
    return {"grid": _grid, "joint": _joint}.get(search.summary.method, _progress)(search)
