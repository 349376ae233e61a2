"""Renders a run's folder from its records alone: scores, leaderboard, figures and one self-contained page."""

from dataclasses import dataclass
from pathlib import Path

from analyses import display, frontier
from analyses.leaderboard import Leaderboard, as_frame, complete_datasets, leaderboards
from analyses.pages import as_csv, fill, write_files
from analyses.recommendation import Recommendation, recommend
from analyses.run_tables import RunTables, read_run
from bench.errors import InputError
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


def render(findings: Findings, out: Path) -> None:
    run, boards = findings.run, findings.boards
    figures = {
        "frontier.svg": frontier.mean_frontier(run, boards[-1].means.index, boards[-1].datasets) if boards else None,
        "frontiers.svg": frontier.dataset_frontiers(run) if run.scores["dataset"].nunique() > 1 else None,
    }
    markdown = "\n".join(f"{display.coverage(run, b)}\n\n{display.board_table(run, b).markdown()}" for b in boards)
    page = fill("report.html.j2", figures, findings=findings, run=run, display=display)
    tables = {SCORES: as_csv(run.scores), LEADERBOARD: as_csv(as_frame(run, boards)), "leaderboard.md": markdown}
    write_files(tables | figures | {PAGE: page}, out)
