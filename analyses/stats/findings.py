"""One run's tables, leaderboards and, for `compare`, its recommendation."""

from dataclasses import dataclass
from pathlib import Path

from tabfrontier.analyses.load.run_tables import RunTables, read_run
from tabfrontier.analyses.stats.leaderboard import Leaderboard, complete_datasets, leaderboards
from tabfrontier.analyses.stats.recommendation import Recommendation, recommend
from tabfrontier.bench.metrics.selection import Selection
from tabfrontier.bench.support.errors import InputError


@dataclass(frozen=True)
class Findings:
    run: RunTables
    boards: list[Leaderboard]
    recommendation: Recommendation | None

    @property
    def ranked(self) -> RunTables:
        """Only the first leaderboard's generators and datasets, so that every mean covers the same jobs."""
        return self.run.only(self.boards[0].means.index, self.boards[0].datasets)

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
        run = run.reselected(comparison.selection)
        recommendation = recommend(run)
        run = run.with_steps(recommendation.steps)
    return Findings(run, leaderboards(run), recommendation)
