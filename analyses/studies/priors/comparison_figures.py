"""Questions 1 and 2: the paper's Figures 1 to 5, 7 and 9, with a panel for each pair of sources."""

from collections.abc import Callable, Iterable
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tabfrontier.analyses.exhibits.figures import as_svg, house_style, panels
from tabfrontier.analyses.load.prior_study import Comparison, Study
from tabfrontier.bench.priors.comparison import QUANTILES
from tabfrontier.bench.priors.coverage import PERCENTILE
from tabfrontier.bench.priors.features import BINS, FINE_BINS
from tabfrontier.bench.runs.records.priors import Side

# Okabe and Ito's palette: warm for priors, cool for real tables.
PRIOR_COLOURS, REAL_COLOURS = ("#D55E00", "#E69F00", "#CC79A7", "#882255"), ("#0072B2", "#009E73", "#555555", "#56B4E9")
SHOWN_FEATURES = 8
Colours = dict[str, str]


def _colours(study: Study) -> Colours:
    priors, real = cycle(PRIOR_COLOURS), cycle(REAL_COLOURS)
    halves = {"one half": REAL_COLOURS[0], "the other": PRIOR_COLOURS[0]}
    return halves | {label: next(priors if source.prior else real) for label, source in study.manifest.sources.items()}


def _projection(axes: Axes, pair: Comparison, colours: Colours) -> None:
    for (name, side), marker in reversed(list(zip(pair.sides, "x.", strict=True))):
        axes.plot(*np.transpose(side.projection), marker, color=colours[name], markersize=4, alpha=0.6, label=name)
    first, second = pair.record.explained
    axes.set(xlabel=f"Component 1 ({first:.0%})", ylabel=f"Component 2 ({second:.0%})")
    axes.legend(fontsize=8, handletextpad=0.1)


def _importances(axes: Axes, pair: Comparison, colours: Colours) -> None:
    top = np.argsort(pair.record.importances, kind="stable")[-SHOWN_FEATURES:]
    names = [pair.record.features[index].replace("_", " ") for index in top]
    axes.barh(names, 100 * np.array(pair.record.importances)[top], color=colours[pair.sides[0][0]])
    axes.tick_params(axis="y", labelsize=8)
    axes.set_xlabel("Share of gain (%)")


def _histograms(axes: Axes, pair: Comparison, colours: Colours) -> None:
    for name, side in pair.sides:
        means = pair.means(side)
        for kind, line in (("mean", "-"), ("spread", "--")):
            heights = [means[f"histogram_{kind}_{bin}"] for bin in range(1, BINS + 1)]
            axes.plot(np.arange(1, BINS + 1) / BINS, heights, line, color=colours[name], label=f"{name}, {kind}")
    axes.set(xlabel="Position in a column's range", ylabel="Cumulative share", ylim=(0, 1.02))
    axes.legend(fontsize=7, frameon=False)


def _cumulative(axes: Axes, pair: Comparison, colours: Colours) -> None:
    for (name, side), (other, _) in zip(pair.sides, pair.sides[::-1], strict=True):
        threshold = np.interp(PERCENTILE / 100, QUANTILES, side.own_distances) or 1
        axes.plot(
            np.divide(side.distances, threshold), 100 * QUANTILES, color=colours[name], label=f"{name} by {other}"
        )
    axes.axvline(1, color="#222222", linestyle="--", linewidth=0.9)
    axes.set(xlabel="5-NN distance, in thresholds", ylabel="Covered (%)", xlim=(0, 4))
    axes.legend(fontsize=8, frameon=False, loc="lower right")


def _for_each_pair(pairs: list[Comparison], draw: Callable[..., None], colours: Colours) -> Figure:
    figure, all_axes = panels(len(pairs), 3)
    for axes, pair in zip(all_axes, pairs, strict=True):
        draw(axes, pair, colours)
        axes.set_title(pair.title, fontsize=10)
    return figure


def _ablation(pairs: list[Comparison]) -> Figure:
    ways = [(*one, other[0]) for pair in pairs for one, other in (pair.sides, pair.sides[::-1])]
    figure, all_axes = panels(len(ways), 4, height=2.1)
    for axes, (name, side, other) in zip(all_axes, ways, strict=True):
        shares = 100 * np.array([list(row.values()) for row in side.covered.values()])
        axes.pcolormesh(shares, cmap="cividis", vmin=0, vmax=100)
        for (row, column), share in np.ndenumerate(shares):
            ink = "white" if share < 55 else "black"
            axes.text(column + 0.5, row + 0.5, f"{share:.0f}", ha="center", va="center", color=ink, fontsize=8)
        axes.set_xticks(np.arange(shares.shape[1]) + 0.5, map(str, side.covered[1]))
        axes.set_yticks(np.arange(len(shares)) + 0.5, map(str, side.covered))
        axes.set_title(f"{name} by {other} (%)", fontsize=9)
    figure.supxlabel("Percentile of the threshold", fontsize=10)
    figure.supylabel("Neighbours", fontsize=10)
    return figure


def _examples(sides: Iterable[tuple[str, Side]], colours: Colours) -> Figure:
    sources = dict(sides)
    figure, all_axes = panels(len(sources), 3, height=2.6)
    for axes, (name, side) in zip(all_axes, sources.items(), strict=True):
        axes.plot(np.arange(1, FINE_BINS + 1) / FINE_BINS, np.transpose(side.examples), color=colours[name], alpha=0.6)
        axes.set(xlabel="Position in the column's range", ylabel="Cumulative share", ylim=(0, 1.02))
        axes.set_title(name, fontsize=10)
    return figure


def comparison_figures(study: Study) -> dict[str, str | None]:
    colours, full, columns = _colours(study), study.pairs("full"), study.pairs("columns")
    with house_style():
        figures = {
            "projection-tables.svg": full and _for_each_pair(full, _projection, colours),
            "projection-columns.svg": columns and _for_each_pair(columns, _projection, colours),
            "coverage-ablation.svg": full and _ablation(full),
            "importances.svg": full and _for_each_pair(full, _importances, colours),
            "histograms.svg": full and _for_each_pair(full, _histograms, colours),
            "cumulative-coverage.svg": full and _for_each_pair(full, _cumulative, colours),
            "column-examples.svg": columns and _examples((side for pair in columns for side in pair.sides), colours),
        }
        return {name: as_svg(figure) if isinstance(figure, Figure) else None for name, figure in figures.items()}
