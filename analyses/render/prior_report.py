"""Renders a prior study's folder from its records alone."""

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


def _comparison_files(study: Study) -> dict[str, str | None]:
    rows = [
        {"a": safe_name(each.a), "b": safe_name(each.b), "features": each.feature_set} | each.summary()
        for each in study.comparisons
    ]
    return {
        "comparisons.csv": as_csv(pd.DataFrame(rows)) if rows else None,
        "comparisons.md": tables.comparison_table(study.comparisons).markdown() if rows else None,
    }


def _proximity_files(study: Study) -> dict[str, str | None]:
    frames, sections = [], []
    for name, record in study.benchmarks.items():
        frames.append(correlations(record).assign(benchmark=safe_name(name)).set_index("benchmark").reset_index())
        sections += [f"{line}\n".replace("<", "\\<") for line in tables.proximity_lines(name, record)]
        sections += [tables.correlation_table(record, is_partial).markdown() for is_partial in (False, True)]
    return {"proximity.csv": as_csv(pd.concat(frames)) if frames else None, "proximity.md": "\n".join(sections) or None}


def _search_files(study: Study) -> dict[str, str | None]:
    if not study.searches:
        return dict.fromkeys(("searches.csv", "searches.md", "search-importances.csv"))
    return {
        "searches.csv": as_csv(searches.winners_frame(study.searches)),
        "searches.md": searches.winners_table(study.searches).markdown(),
        "search-importances.csv": as_csv(searches.importance_frame(study.searches).reset_index()),
    }


def render(study: Study, out: Path) -> None:
    figures = comparison_figures(study)
    for name, record in study.benchmarks.items():
        figures |= proximity_figures(name, record)
    figures |= {f"search-{search.summary.method}.svg": search_figure(search) for search in study.searches}
    helpers = {"tables": tables, "searches": searches, "giveaways": giveaways, "figure_names": figure_names}
    page = fill("priors.html.j2", figures, study=study, **helpers)
    write_files(_comparison_files(study) | _proximity_files(study) | _search_files(study) | figures | {PAGE: page}, out)
