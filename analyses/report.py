"""Renders a run's folder from its records alone: scores, leaderboard, figures and one self-contained page."""

import base64
from dataclasses import dataclass
from pathlib import Path

import jinja2
import pandas as pd

from analyses import display, frontier
from analyses.leaderboard import Leaderboard, as_frame, complete_datasets, leaderboards
from analyses.recommendation import Recommendation, recommend
from analyses.run_tables import RunTables, read_run
from bench.errors import InputError
from bench.files.atomic import write_text
from bench.selection import Selection

PAGE, SCORES, LEADERBOARD = "report.html", "scores.csv", "leaderboard.csv"


@dataclass(frozen=True)
class Findings:
    run: RunTables
    boards: list[Leaderboard]
    recommendation: Recommendation | None

    @property
    def unranked(self) -> dict[str, list[str]]:
        """For each generator that has any, the datasets on which it lacks a seed."""
        complete = complete_datasets(self.run)
        lacking = {name: [d for d in self.run.manifest.datasets if d not in done] for name, done in complete.items()}
        return {name: datasets for name, datasets in lacking.items() if datasets}


def analyse(folder: Path, selection: Selection | None = None) -> Findings:
    run, recommendation = read_run(folder, selection or Selection()), None
    if comparison := run.manifest.comparison:
        if selection not in (None, comparison.selection):
            raise InputError(
                "Another selection needs other synthetic rows. Run `compare` again with it and the same "
                "output folder: the records are reused."
            )
        run = read_run(folder, comparison.selection)
        recommendation = recommend(run)
        run = run.with_steps(recommendation.steps)
    return Findings(run, leaderboards(run), recommendation)


def _csv(frame: pd.DataFrame) -> str:
    return frame.round(6).to_csv(index=False, lineterminator="\n")


def _data_url(svg: str) -> str:
    # As an image, a figure can run no script and its ids cannot clash with another's.
    return "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()


def render(findings: Findings, out: Path) -> None:
    run, boards = findings.run, findings.boards
    figures = {
        "frontier.svg": frontier.mean_frontier(run, boards[-1].means.index, boards[-1].datasets) if boards else None,
        "frontiers.svg": frontier.dataset_frontiers(run) if run.scores["dataset"].nunique() > 1 else None,
    }
    markdown = "\n".join(f"{display.coverage(run, b)}\n\n{display.board_table(run, b).markdown()}" for b in boards)
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("analyses"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = templates.get_template("report.html.j2").render(
        findings=findings,
        run=run,
        display=display,
        figures={name: _data_url(svg) for name, svg in figures.items() if svg},
    )
    tables = {SCORES: _csv(run.scores), LEADERBOARD: _csv(as_frame(run, boards)), "leaderboard.md": markdown}
    for name, text in (tables | figures | {PAGE: page}).items():
        if text is None:
            (out / name).unlink(missing_ok=True)  # An earlier run's figure would no longer be true.
        else:
            write_text(out / name, text)
