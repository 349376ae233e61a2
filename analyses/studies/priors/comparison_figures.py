"""Questions 1 and 2: the paper's Figures 1 to 5, 7 and 9, with a panel for each pair of sources."""

from collections.abc import Iterator

import numpy as np

from tabfrontier.analyses.exhibits.plot import NAMES, Axis, Plot
from tabfrontier.analyses.exhibits.section import Section
from tabfrontier.analyses.exhibits.styles import BLUE, DASHED, ORANGE, Style, Styles, source_styles
from tabfrontier.analyses.load.prior_study import Comparison, Study
from tabfrontier.bench.priors.comparison import QUANTILES
from tabfrontier.bench.priors.coverage import PERCENTILE
from tabfrontier.bench.priors.feature_sets import DEFAULT_SETS
from tabfrontier.bench.priors.features import BINS, FINE_BINS

SHOWN_FEATURES, FURTHEST = 8, 4
IN_RANGE = Axis("Position in a column's range (%)", limits=(0, 100))
CUMULATIVE = Axis("Values below it (%)", limits=(0, 100))
MOST_OPEN_PANELS = 6


def styles_of_sources(study: Study) -> Styles:
    sources = source_styles({label: bool(source.prior) for label, source in study.manifest.sources.items()})
    return {**sources, "one half": Style(BLUE), "the other": Style(ORANGE, "up"), "threshold": DASHED}


def resemblance_plots(study: Study) -> Iterator[Plot]:
    """Each prior's AUC and coverage against each corpus, with a panel for the paper's set and one for `structure`."""
    styles = {**styles_of_sources(study), "alike sources": DASHED}
    measures = {"auc": ("AUC (%)", 40, 50), "b_covered_by_a": ("Real tables covered (%)", 0, PERCENTILE)}
    for key, (title, least, alike) in measures.items():
        plot = Plot(Axis(title, limits=(least, 100)), NAMES, styles)
        for each in study.of_priors(DEFAULT_SETS):
            plot.add("points", x=100 * each.summary()[key], y=each.a, series=each.b, panel=each.feature_set)
        for feature_set in dict.fromkeys(each.feature_set for each in study.of_priors(DEFAULT_SETS)):
            plot.add("rules", x=alike, series="alike sources", panel=feature_set)
        yield plot


def _projections(pairs: list[Comparison], styles: Styles) -> Plot:
    plot = Plot(Axis("First component"), Axis("Second component"), styles, height=200)
    for pair in pairs:
        panel = f"{pair.title} ({sum(pair.record.explained):.0%})"
        for name, side in pair.sides[::-1]:
            x, y = np.transpose(side.projection)
            plot.add("dots", x=x, y=y, series=name, panel=panel)
    return plot


def _importances(pairs: list[Comparison]) -> Plot:
    plot = Plot(Axis("Share of the gain (%)", is_shared=True), NAMES)
    for pair in pairs:
        shares = 100 * np.array(pair.record.importances)
        top = np.argsort(-shares, kind="stable")[:SHOWN_FEATURES]
        names = [pair.record.features[index].replace("_", " ") for index in top]
        plot.add("bars", x=shares[top], y=names, panel=pair.title)
    return plot


def _histograms(pairs: list[Comparison], styles: Styles) -> Plot:
    plot, bins = Plot(IN_RANGE, CUMULATIVE, styles, height=170), np.arange(1, BINS + 1)
    for pair in pairs:
        for name, side in pair.sides:
            means, where = pair.means(side), {"x": 100 * bins / BINS, "series": name, "panel": pair.title}
            mean, spread = ([100 * means[f"histogram_{kind}_{bin}"] for bin in bins] for kind in ("mean", "spread"))
            plot.add("lines", y=mean, note="mean", **where).add("thin lines", y=spread, note="spread", **where)
    return plot


def _cumulative(pairs: list[Comparison], styles: Styles) -> Plot:
    distance = Axis("Distance, in thresholds", limits=(0, FURTHEST))
    plot = Plot(distance, Axis("Covered (%)", limits=(0, 100)), styles, height=170)
    for pair in pairs:
        plot.add("rules", x=1, series="threshold", panel=pair.title)
        for name, side in pair.sides:
            far = np.divide(side.distances, np.interp(PERCENTILE / 100, QUANTILES, side.own_distances) or 1)
            edge = 100 * np.interp(FURTHEST, far, QUANTILES)
            x, y = [*far[far < FURTHEST], FURTHEST], [*100 * QUANTILES[far < FURTHEST], edge]
            plot.add("lines", x=x, y=y, series=name, panel=pair.title)
    return plot


def _ablation(pairs: list[Comparison]) -> Plot:
    plot = Plot(Axis("Percentile of the threshold", "names"), Axis("Neighbours", "names"))
    for pair in pairs:
        for (name, side), (other, _) in (pair.sides, pair.sides[::-1]):
            cells = [(near, at, 100 * share) for near, row in side.covered.items() for at, share in row.items()]
            y, x, shares = zip(*cells, strict=True)
            labels = [f"{share:.0f}" for share in shares]
            plot.add("cells", x=x, y=y, value=shares, label=labels, panel=f"{name} covered by {other}")
    return plot


def _examples(pairs: list[Comparison], styles: Styles) -> Plot:
    plot, x = Plot(IN_RANGE, CUMULATIVE, styles, height=170, has_legend=False), np.arange(1, FINE_BINS + 1) / FINE_BINS
    for name, side in dict(side for pair in pairs for side in pair.sides).items():
        shares = np.array(side.examples)
        lines = np.repeat(range(len(shares)), FINE_BINS)
        plot.add(
            "thin lines", x=100 * np.tile(x, len(shares)), y=100 * shares.ravel(), line=lines, series=name, panel=name
        )
    return plot


def add_figures(section: Section, study: Study) -> None:
    styles, full, columns = styles_of_sources(study), study.pairs("full"), study.pairs("columns")
    structure = study.pairs("structure")
    caption = (
        "Each dot is a {}, along the first two principal components of its features. In brackets is the share of the "
        "variance that those two hold. Sources that are alike overlap."
    )
    plot, are_many = _projections(full, styles), len(full) > MOST_OPEN_PANELS
    section.figure("projection-tables", "Where the tables lie", caption.format("table"), plot, fold=are_many)
    plot = _projections(structure, styles)
    section.figure("projection-structure", "Where they lie by structure", caption.format("table"), plot, fold=True)
    plot = _projections(columns, styles)
    section.figure("projection-columns", "Where the columns lie", caption.format("column"), plot, fold=True)
    caption = "The features on which the classifier leans most."
    section.figure("importances", "What the classifier uses", caption, _importances(full), fold=True)
    section.figure("importances-structure", "What it uses of structure", caption, _importances(structure), fold=True)
    caption = (
        "Averaged over the tables that have a numeric column. A thick line is the mean of a table's columns, and a "
        "thin line their spread."
    )
    section.figure("histograms", "The shapes of numeric columns", caption, _histograms(full, styles), fold=True)
    caption = "The cumulative histograms of columns drawn at random."
    section.figure("column-examples", "Examples of columns", caption, _examples(columns, styles), fold=True)
    caption = "The share of each source's tables that lie within a given distance of the other source."
    plot = _cumulative(full, styles)
    section.figure("cumulative-coverage", "Coverage as the threshold grows", caption, plot, fold=True)
    caption = "In percent, for other numbers of neighbours and other thresholds."
    section.figure("coverage-ablation", "Coverage under other settings", caption, _ablation(full), fold=True)
