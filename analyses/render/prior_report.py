"""Renders a prior study's folder from its records alone."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from tabfrontier.analyses.load.prior_study import Study
from tabfrontier.analyses.render.pages import as_csv, fill, write_files
from tabfrontier.analyses.stats.correlations import correlations
from tabfrontier.analyses.studies.priors import searches, tables
from tabfrontier.analyses.studies.priors.comparison_figures import comparison_figures
from tabfrontier.analyses.studies.priors.giveaways import giveaways
from tabfrontier.analyses.studies.priors.proximity_figures import figure_names, proximity_figures
from tabfrontier.analyses.studies.priors.search_figures import search_figure
from tabfrontier.bench.support.names import safe_name

PAGE = "priors.html"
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


def render(study: Study, out: Path) -> None:
    figures = comparison_figures(study)
    for name, record in study.benchmarks.items():
        figures |= proximity_figures(name, record)
    figures |= {f"search-{search.summary.method}.svg": search_figure(search) for search in study.searches}
    helpers = {"tables": tables, "searches": searches, "giveaways": giveaways, "figure_names": figure_names}
    page = fill("priors.html.j2", figures, study=study, **helpers)
    write_files(_table_files(study) | figures | {PAGE: page}, out)
