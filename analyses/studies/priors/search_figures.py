"""Question 3: the paper's Figures 6 and 8, and how each search progressed."""

from functools import lru_cache

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from tabfrontier.analyses.exhibits.figures import as_svg, house_style, panels
from tabfrontier.analyses.load.searches import Search
from tabfrontier.analyses.stats.pareto import pareto_front
from tabfrontier.analyses.studies.priors.comparison_figures import PRIOR_COLOURS, REAL_COLOURS
from tabfrontier.bench.runs.records.searches import METHODS


def _grid(search: Search) -> Figure:
    figure, (counts, cumulative) = panels(2, 2, height=3.2)
    auc, best = search.trials["auc"], search.summary.winners[0]
    counts.hist(auc, 40, color=REAL_COLOURS[0])
    counts.axvline(best.fresh.auc_at_search_size or 0, color=PRIOR_COLOURS[0], label="the best, on fresh tables")
    counts.legend(frameon=False, fontsize=8)
    counts.set(xlabel="AUC", ylabel="Configurations")
    cumulative.ecdf(auc, color=REAL_COLOURS[0], compress=True)
    cumulative.set(xlabel="AUC", ylabel="Configurations at or below")
    cumulative.yaxis.set_major_formatter(PercentFormatter(1))
    return figure


def _joint(search: Search) -> Figure:
    figure = Figure(figsize=(7, 4.2), layout="constrained")
    axes, shares = figure.subplots(), 100 * search.trials[["real_covered", "prior_covered"]].to_numpy()
    dots = axes.scatter(shares[:, 0], shares[:, 1], c=search.trials["auc"], s=14, cmap="cividis", alpha=0.8)
    axes.plot(*pareto_front(shares).T, "*--", color=PRIOR_COLOURS[0], markersize=11, linewidth=1, label="Pareto front")
    axes.set(xlabel="Real covered by prior (%)", ylabel="Prior covered by real (%)")
    axes.legend(frameon=False, loc="lower left")
    figure.colorbar(dots, label="AUC")
    return figure


def _progress(search: Search) -> Figure:
    figure = Figure(figsize=(7, 3.2), layout="constrained")
    axes, trials = figure.subplots(), search.trials.sort_values("trial")
    axes.plot(trials["trial"], trials["auc"], ".", color=REAL_COLOURS[0], markersize=3, alpha=0.5, label="trial")
    axes.plot(trials["trial"], trials["auc"].cummin(), color=PRIOR_COLOURS[0], label="best so far")
    axes.set(xlabel="Trial", ylabel="AUC")
    figure.legend(loc="outside right upper", frameon=False)
    return figure


@lru_cache(len(METHODS))  # Two pages show it.
def search_figure(search: Search) -> str:
    with house_style():
        return as_svg({"grid": _grid, "joint": _joint}.get(search.summary.method, _progress)(search))
