"""Renders a prior study's folder from its records alone."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import pandas as pd

from tabfrontier.analyses.load.prior_study import Study
from tabfrontier.analyses.render.files import RENDERED, as_csv, figure_files, table_files, write_listed_files
from tabfrontier.analyses.render.pages import as_html
from tabfrontier.analyses.stats.correlations import correlations
from tabfrontier.analyses.studies.priors import searches, tables
from tabfrontier.analyses.studies.priors.page import PAGE, prior_page
from tabfrontier.bench.support.names import safe_name

FILES = ("comparisons.csv", "comparisons.md", "proximity.csv", "proximity.md", "searches.csv", "search-importances.csv")


def _table_files(study: Study) -> dict[str, str | None]:
    files: dict[str, str | None] = dict.fromkeys(FILES)
    if study.comparisons:
        rows = [
            {"a": safe_name(each.a), "b": safe_name(each.b), "features": each.feature_set} | each.summary()
            for each in study.comparisons
        ]
        files["comparisons.csv"] = as_csv(pd.DataFrame(rows))
        files["comparisons.md"] = tables.comparison_table(study.comparisons).markdown()
    if study.benchmarks:
        tests = pd.concat(map(correlations, study.benchmarks.values()), keys=map(safe_name, study.benchmarks))
        files["proximity.csv"] = as_csv(tests.droplevel(1).reset_index(names="benchmark"))
        files["proximity.md"] = "\n".join(_proximity_markdown(study))
    if study.searches:
        files["searches.csv"] = as_csv(searches.winners_frame(study.searches))
        files["search-importances.csv"] = as_csv(searches.importance_frame(study.searches).reset_index())
    return files


def _proximity_markdown(study: Study) -> Iterator[str]:
    for name, record in study.benchmarks.items():
        yield from (f"{line}\n".replace("<", "\\<") for line in tables.proximity_lines(name, record))
        yield from (tables.correlation_table(record, is_partial).markdown() for is_partial in (False, True))


def render(study: Study, out: Path, links: Mapping[str, str] | None = None) -> None:
    page = replace(prior_page(study), links=dict(links or {}))
    files = {**_table_files(study), **table_files(page.sections, "all-priors"), **figure_files(page.sections, ".")}
    write_listed_files(files | {PAGE: as_html(page, ".")}, out, f"{RENDERED}-priors")
