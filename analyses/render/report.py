"""Renders a run's folder from its records alone: scores, tables, figures and one self-contained page."""

from pathlib import Path

from tabfrontier.analyses.exhibits import display, frontier
from tabfrontier.analyses.exhibits.section import Picture, Section, exhibit_files
from tabfrontier.analyses.render.explorer import explorer_data
from tabfrontier.analyses.render.pages import as_csv, fill, write_files, write_listed_files
from tabfrontier.analyses.stats.findings import Findings
from tabfrontier.analyses.stats.leaderboard import as_frame
from tabfrontier.analyses.stats.results import Results, read_results
from tabfrontier.analyses.studies import (
    ablations,
    across_seeds,
    claims,
    leak_prediction,
    metric_agreement,
    per_dataset,
    quality,
    small_tables,
    sources,
    training_size,
)
from tabfrontier.analyses.studies.priors import headlines

PAGE, SCORES, LEADERBOARD = "report.html", "scores.csv", "leaderboard.csv"
STUDIES = (
    *(quality, across_seeds, leak_prediction, metric_agreement, ablations, small_tables, training_size),
    *(headlines, sources, claims, per_dataset),
)


def sections_of(results: Results) -> list[Section]:
    if not results.main.boards:
        return []
    return [each for study in STUDIES for each in study.sections(results)]


def _render_studies(findings: Findings, figures: dict[str, str | None], folder: Path, out: Path) -> str:
    results = read_results(findings, folder)
    sections = sections_of(results)
    scores = {f"{name}/{SCORES}": as_csv(each.run.scores) for name, each in results.runs.items()}
    write_listed_files(exhibit_files(sections) | scores, out)
    pictures = {each.path: each.svg for section in sections for each in section.exhibits if isinstance(each, Picture)}
    values = {"results": results, "sections": sections, "explorer": explorer_data(findings)}
    return fill("studies.html.j2", figures | pictures, findings=findings, run=findings.run, display=display, **values)


def render(findings: Findings, folder: Path, out: Path) -> None:
    run, boards = findings.run, findings.boards
    figures = {
        "frontier.svg": frontier.mean_frontier(run, boards[-1].means.index, boards[-1].datasets) if boards else None,
        "frontiers.svg": frontier.dataset_frontiers(run) if run.scores["dataset"].nunique() > 1 else None,
    }
    if findings.recommendation:
        page = fill("comparison.html.j2", figures, findings=findings, run=run, display=display)
    else:
        page = _render_studies(findings, figures, folder, out)
    markdown = "\n".join(f"{display.coverage(run, b)}\n\n{display.board_table(run, b).markdown()}" for b in boards)
    tables = {SCORES: as_csv(run.scores), LEADERBOARD: as_csv(as_frame(run, boards)), "leaderboard.md": markdown}
    write_files(tables | figures | {PAGE: page}, out)
