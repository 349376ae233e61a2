"""Question 4: the paper's Figures 10 to 15, with a panel for each measure and representation."""

from collections.abc import Callable
from itertools import product

import numpy as np
from matplotlib.axes import Axes

from tabfrontier.analyses.exhibits.figures import as_svg, house_style, panels
from tabfrontier.analyses.stats.correlations import MEASURES, table_frame
from tabfrontier.analyses.studies.priors.comparison_figures import PRIOR_COLOURS, REAL_COLOURS
from tabfrontier.bench.runs.records.priors import ProximityRecord
from tabfrontier.bench.support.names import safe_name

BINS = 8


def _binned(axes: Axes, distances: np.ndarray, values: np.ndarray, own: list[float], measure: str) -> None:
    edges = np.histogram_bin_edges([0, *distances, *own], BINS)
    for name, each, colour in (("prior", own, PRIOR_COLOURS[0]), ("benchmark", distances, REAL_COLOURS[0])):
        axes.stairs(
            100 * np.histogram(each, edges)[0] / max(len(each), 1),
            edges,
            fill=True,
            alpha=0.4,
            color=colour,
            label=name,
        )
    counts = np.histogram(distances, edges)[0]
    means = np.histogram(distances, edges, weights=values)[0][counts > 0] / counts[counts > 0]
    twin = axes.twinx()
    twin.plot(((edges[1:] + edges[:-1]) / 2)[counts > 0], means, "o-", color="#222222", markersize=4, linewidth=1)
    twin.spines.right.set_visible(True)
    twin.set_ylabel(f"{measure} (line)")
    axes.set_ylabel("Tables (%)")


def _scatter(axes: Axes, distances: np.ndarray, values: np.ndarray, own: list[float], measure: str) -> None:
    axes.plot(distances, values, "o", color=REAL_COLOURS[0], markersize=4, alpha=0.8)
    if len(set(distances)) > 2:
        ends = np.array([distances.min(), distances.max()])
        axes.plot(ends, np.polyval(np.polyfit(distances, values, 1), ends), color="#222222", linewidth=1)
    axes.set_ylabel(measure)


def _grid(record: ProximityRecord, draw: Callable[..., None]) -> str:
    tables, cells = table_frame(record), list(product(record.representations, MEASURES))
    figure, all_axes = panels(len(cells), len(MEASURES), height=2.5)
    for axes, (name, measure) in zip(all_axes, cells, strict=True):
        draw(
            axes,
            *tables[[name, measure]].dropna().to_numpy().T,
            record.representations[name].own_distances,
            MEASURES[measure],
        )
        axes.set_xlabel(f"5-NN distance to the prior: {name}")
    if (legend := all_axes[0].get_legend_handles_labels())[0]:
        figure.legend(*legend, loc="outside upper center", ncols=2, frameon=False)
    return as_svg(figure)


def figure_names(benchmark: str) -> list[str]:
    return [f"proximity-{safe_name(benchmark)}-{kind}.svg" for kind in ("bins", "scatter")]


def proximity_figures(benchmark: str, record: ProximityRecord) -> dict[str, str]:
    with house_style():
        return dict(zip(figure_names(benchmark), (_grid(record, _binned), _grid(record, _scatter)), strict=True))
