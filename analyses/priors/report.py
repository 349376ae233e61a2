"""Renders a prior study's folder from its records alone."""

from pathlib import Path

import pandas as pd

from analyses.pages import as_csv, fill, write_files
from analyses.priors import tables
from analyses.priors.comparison_figures import comparison_figures
from analyses.priors.correlations import correlations
from analyses.priors.giveaways import giveaways
from analyses.priors.proximity_figures import figure_names, proximity_figures
from analyses.priors.study import Study
from bench.files.names import safe_name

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


def render(study: Study, out: Path) -> None:
    figures = comparison_figures(study)
    for name, record in study.benchmarks.items():
        figures |= proximity_figures(name, record)
    page = fill("priors.html.j2", figures, study=study, tables=tables, giveaways=giveaways, figure_names=figure_names)
    write_files(_comparison_files(study) | _proximity_files(study) | figures | {PAGE: page}, out)
