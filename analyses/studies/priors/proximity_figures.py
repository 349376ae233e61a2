"""Question 4: the paper's Figures 10 to 15, with a panel for each measure and representation."""

from collections.abc import Iterator

import numpy as np

from tabfrontier.analyses.exhibits.plot import Axis, Plot
from tabfrontier.analyses.exhibits.section import Section
from tabfrontier.analyses.exhibits.styles import BLUE, INK, ORANGE, Style
from tabfrontier.analyses.load.prior_study import Study
from tabfrontier.analyses.stats.correlations import MEASURES, table_frame
from tabfrontier.analyses.studies.priors import tables
from tabfrontier.bench.runs.records.priors import ProximityRecord
from tabfrontier.bench.support.names import safe_name

BINS = 8
DISTANCE = Axis("Distance to the prior")
STYLES = {"prior": Style(ORANGE, "square"), "benchmark": Style(BLUE), "trend": Style(INK, "dashes", dashes=(5, 4))}
CORRELATION = (
    "Each cell is Pearson's r between distance to the prior and performance, its 95% interval, p, and in brackets p "
    "after Holm's correction. Rank 1 is best, so distance hurts if r is positive for rank, and negative for the others."
)


def _performance_plots() -> dict[str, Plot]:
    return {key: Plot(DISTANCE, Axis(title), STYLES, height=150) for key, title in MEASURES.items()}


def _scatters(record: ProximityRecord) -> list[Plot]:
    frame, plots = table_frame(record).assign(name=[table.name for table in record.tables]), _performance_plots()
    for measure, plot in plots.items():
        for name in record.representations:
            rows = frame.dropna(subset=[name, measure])
            plot.add("dots", x=rows[name], y=rows[measure], series="benchmark", note=rows["name"], panel=name)
            if rows[name].nunique() > 2:
                ends, line = rows[name].agg(["min", "max"]), np.polyfit(rows[name], rows[measure], 1)
                plot.add("lines", x=ends, y=np.polyval(line, ends), series="trend", panel=name)
    return list(plots.values())


def _bins(record: ProximityRecord) -> list[Plot]:
    frame, shares, plots = (
        table_frame(record),
        Plot(DISTANCE, Axis("Tables (%)"), STYLES, height=150),
        _performance_plots(),
    )
    for name, representation in record.representations.items():
        distances = {"prior": np.array(representation.own_distances), "benchmark": frame[name].dropna().to_numpy()}
        edges = np.histogram_bin_edges(np.concatenate([[0], *distances.values()]), BINS)
        for series, each in distances.items():
            heights = 100 * np.histogram(each, edges)[0] / max(len(each), 1)
            shares.add("blocks", x=edges[:-1], x2=edges[1:], y=heights, series=series, panel=name)
        rows = frame.dropna(subset=name)
        middles = ((edges[1:] + edges[:-1]) / 2)[np.digitize(rows[name], edges[1:-1])]
        for measure, plot in plots.items():
            means = rows[measure].groupby(middles).mean()
            where = {"x": means.index, "y": means, "series": "benchmark", "panel": name}
            plot.add("lines", **where).add("points", **where)
    return [shares, *plots.values()]


def sections(study: Study) -> Iterator[Section]:
    for name, record in study.benchmarks.items():
        stem, lines = f"proximity-{safe_name(name)}", tables.proximity_lines(name, record)
        section = Section(f"Does distance from the prior hurt on {name}?", findings=[*lines[1:-1], lines[0], lines[-1]])
        caption = f"{CORRELATION} The rivals are {', '.join(record.rivals)}."
        section.table(stem, "Distance and performance", caption, tables.correlation_table(record, False))
        caption = (
            f"Size, width and class balance (universal), and skewness, kurtosis and categories too (full). {caption}"
        )
        partial = tables.correlation_table(record, True)
        section.table(f"{stem}-partial", "With other properties held fixed", caption, partial, fold=True)
        caption = "Each dot is a table of the benchmark, and each panel a way to measure its distance."
        section.figure(f"{stem}-scatter", "Each table's performance", caption, *_scatters(record), fold=True)
        caption = "First how far the tables lie from the prior, and then the mean performance in each bin."
        section.figure(f"{stem}-bins", "Performance by distance", caption, *_bins(record), fold=True)
        section.notes("Tables left out", (f"{table}: {why}" for table, why in record.left_out.items()), fold=True)
        yield section
