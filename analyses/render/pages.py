"""Writes a `Page` as one HTML file that needs no network. Its policy lets only our own scripts run."""

import base64
import hashlib
import re
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import jinja2

from tabfrontier.analyses.exhibits.page import PAPERS, Page
from tabfrontier.analyses.exhibits.section import Figure, Notes, Section, Table
from tabfrontier.analyses.exhibits.styles import Style
from tabfrontier.analyses.exhibits.text_tables import NUMBER
from tabfrontier.analyses.render.charts import Chart, chart_of, legend_of, vega_script
from tabfrontier.analyses.render.files import FIGURES, stem_of
from tabfrontier.bench.metrics.catalogue import METRICS, Metric

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("tabfrontier.analyses.render"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
TEMPLATES.filters["script_hash"] = lambda script: (
    "sha256-" + base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
)


class Shown(NamedTuple):
    """What stands round an exhibit."""

    metrics: list[Metric]
    files: str = ""
    charts: list[Chart] = []
    legend: dict[str, Style] = {}


def _named(titles: Iterable[str]) -> list[Metric]:
    by_title = {metric.title + ", augmented" * key.endswith("_augmented"): metric for key, metric in METRICS.items()}
    plain = dict.fromkeys(re.sub(r" (↑|↓|\(%\))$", "", title) for title in titles)
    return [by_title[title] for title in plain if title in by_title]


def _metrics(exhibit: Table | Figure) -> list[Metric]:
    """Those that its axes or its columns' titles name."""
    if isinstance(exhibit, Table):
        return _named(exhibit.text.header)
    keys = dict.fromkeys(axis.metric for plot in exhibit.plots for axis in (plot.y, plot.x))
    return [METRICS[key] for key in keys if key]


def _all_metrics(exhibits: list[Table | Figure]) -> list[Metric]:
    row_names = [row[0] for each in exhibits if isinstance(each, Table) for row in each.text.rows]
    used = {*_named(row_names), *(metric for each in exhibits for metric in _metrics(each))}
    return [metric for key, metric in METRICS.items() if metric in used and not key.endswith("_augmented")]


def _shown_with(figure_folder: str | None, exhibit: Table | Figure | Notes) -> Shown:
    if isinstance(exhibit, Notes):
        return Shown([])
    endings = ".csv, .md, .tex" if isinstance(exhibit, Table) else ".svg, .pdf"
    files = stem_of(exhibit, figure_folder) + endings if exhibit.name and figure_folder else ""
    charts = [chart_of(plot) for plot in exhibit.plots] if isinstance(exhibit, Figure) else []
    return Shown(_metrics(exhibit), files, charts, legend_of(charts))


def _split_spread(cell: str) -> tuple[str, str]:
    found = NUMBER.fullmatch(cell)
    return (found[1], cell[found.end(1) :].strip()) if found else (cell, "")


def _anchors(sections: Iterable[Section]) -> dict[str, Section]:
    return {
        "-".join([str(number), *re.findall(r"[a-z0-9]+", section.title.lower())]): section
        for number, section in enumerate(sections, start=1)
    }


def as_html(page: Page, figure_folder: str | None = FIGURES) -> str:
    """Without a folder, no files are said to lie beside it."""

    def generators_in(cells: Iterable[str]) -> list[str]:
        """A cell may go on to name the checkpoint."""
        return [name for cell in cells if (name := cell.partition(", ")[0]) in page.generators]

    exhibits = [each for section in page.sections for each in section.exhibits if not isinstance(each, Notes)]
    scripts = []
    if any(isinstance(each, Figure) for each in exhibits):
        scripts = [
            vega_script(),
            "".join(TEMPLATES.get_template(name).render() for name in ("filters.js", "charts.js")),
        ]
    return TEMPLATES.get_template("page.html.j2").render(
        page=page,
        sections=_anchors(page.sections),
        metrics=_all_metrics(exhibits),
        papers=PAPERS,
        scripts=scripts,
        shown_with=partial(_shown_with, figure_folder),
        generators_in=generators_in,
        split_spread=_split_spread,
    )
