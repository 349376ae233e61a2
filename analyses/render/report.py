"""Renders a run's folder from its records alone: scores, tables, figures and one self-contained page."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from tabfrontier.analyses.exhibits.boards import board_table, coverage
from tabfrontier.analyses.render import prior_report, teaching_report
from tabfrontier.analyses.render.files import as_csv, figure_files, table_files, write_listed_files
from tabfrontier.analyses.render.pages import as_html
from tabfrontier.analyses.stats.findings import Findings
from tabfrontier.analyses.stats.leaderboard import as_frame
from tabfrontier.analyses.stats.results import MATCHED, Results, read_results
from tabfrontier.analyses.studies.benchmark import benchmark_page
from tabfrontier.analyses.studies.comparison import comparison_page
from tabfrontier.analyses.studies.priors.page import PAGE as PRIORS_PAGE
from tabfrontier.analyses.studies.priors.page import prior_sections
from tabfrontier.analyses.studies.priors.teaching import PAGE as TEACHING_PAGE

PAGE, SCORES, LEADERBOARD = "report.html", "scores.csv", "leaderboard.csv"


def _links_from(folder: str, pages: Mapping[str, str]) -> dict[str, str]:
    """`pages` are relative to the top folder."""
    up = "../" * len(Path(folder).parts)
    return {title: up + path for title, path in pages.items() if Path(path).parent != Path(folder)}


def _render_run(results: Results, out: Path, links: dict[str, str]) -> None:
    findings, run = results.main, results.main.run
    page = comparison_page(findings) if findings.recommendation else benchmark_page(results)
    of_priors = [
        section
        for name, study in results.priors.items()
        for section in prior_sections(study, "matched" if name == MATCHED else "priors")
    ]
    boards = (f"{coverage(run, board)}\n\n{board_table(run, board).markdown()}" for board in findings.boards)
    files = {
        **dict.fromkeys(("frontier.svg", "frontiers.svg")),  # Release 0.1 did not list these among its files.
        **table_files([*page.sections, *of_priors]),
        **figure_files(page.sections),
        **{f"{name}/{SCORES}": as_csv(each.run.scores) for name, each in results.runs.items()},
        SCORES: as_csv(run.scores),
        LEADERBOARD: as_csv(as_frame(run, findings.boards)),
        "leaderboard.md": "\n".join(boards),
        PAGE: as_html(replace(page, links=links)),
    }
    write_listed_files(files, out)


def render(findings: Findings, folder: Path, out: Path) -> None:
    results = read_results(findings, folder)
    teaching = {name: study for name, study in results.teaching.items() if name != "."}
    pages = {"The leaderboard": PAGE}
    pages |= {study.manifest.title: Path(name, PRIORS_PAGE).as_posix() for name, study in results.priors.items()}
    pages |= {study.manifest.title: f"{name}/{TEACHING_PAGE}" for name, study in teaching.items()}
    for name, taught in teaching.items():
        teaching_report.render(taught, out / name, _links_from(name, pages))
    _render_run(results, out, _links_from(".", pages))
    for name, study in results.priors.items():
        if name != ".":  # A study in the run's own folder is shown in its own right.
            prior_report.render(study, out / name, _links_from(name, pages))
