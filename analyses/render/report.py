"""Renders a run's folder from its records alone: scores, tables, figures and one self-contained page."""

from importlib import import_module
from pathlib import Path

from tabfrontier.analyses.exhibits import display, frontier
from tabfrontier.analyses.render import prior_report
from tabfrontier.analyses.render.explorer import explorer_data
from tabfrontier.analyses.render.pages import as_csv, exhibit_files, fill, write_files, write_listed_files
from tabfrontier.analyses.stats.findings import Findings
from tabfrontier.analyses.stats.leaderboard import as_frame
from tabfrontier.analyses.stats.results import Results, read_results

PAGE, SCORES, LEADERBOARD = "report.html", "scores.csv", "leaderboard.csv"
STUDIES = (
    *("quality", "across_seeds", "leak_prediction", "metric_agreement", "ablations", "small_tables", "training_size"),
    *("priors.headlines", "sources", "claims", "per_dataset"),
)
"""Modules of `analyses/studies`, in the order of the page."""


def _render_studies(results: Results, figures: dict[str, str | None], out: Path) -> str:
    findings = results.main
    studies = (import_module(f"tabfrontier.analyses.studies.{name}") for name in STUDIES)
    sections = [each for study in studies for each in study.sections(results)] if findings.boards else []
    scores = {f"{name}/{SCORES}": as_csv(each.run.scores) for name, each in results.runs.items()}
    exhibits = exhibit_files(sections)
    write_listed_files(exhibits | scores, out)
    values = {"results": results, "sections": sections, "explorer": explorer_data(findings)}
    return fill("studies.html.j2", figures | exhibits, findings=findings, run=findings.run, display=display, **values)


def render(findings: Findings, folder: Path, out: Path) -> None:
    run, boards, results = findings.run, findings.boards, read_results(findings, folder)
    figures = {
        "frontier.svg": frontier.mean_frontier(run, boards[-1].means.index, boards[-1].datasets) if boards else None,
        "frontiers.svg": frontier.dataset_frontiers(run) if run.scores["dataset"].nunique() > 1 else None,
    }
    if findings.recommendation:
        page = fill("comparison.html.j2", figures, findings=findings, run=run, display=display)
    else:
        page = _render_studies(results, figures, out)
    for name, study in results.priors.items():
        if name != ".":  # A study in the run's own folder is shown in its own right.
            prior_report.render(study, out / name)
    markdown = "\n".join(f"{display.coverage(run, b)}\n\n{display.board_table(run, b).markdown()}" for b in boards)
    tables = {SCORES: as_csv(run.scores), LEADERBOARD: as_csv(as_frame(run, boards)), "leaderboard.md": markdown}
    write_files(tables | figures | {PAGE: page}, out)
