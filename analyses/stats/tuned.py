"""Each tuned generator's scores on test rows, paired by split with its default's and with the leaderboard's."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from tabfrontier.analyses.load.run_tables import JOB, RunTables
from tabfrontier.analyses.stats.findings import Findings
from tabfrontier.analyses.stats.leaderboard import mean_of_all
from tabfrontier.analyses.stats.leads import like_for_like, merits_by_split, unit_of_leads
from tabfrontier.analyses.stats.results import Results
from tabfrontier.bench.runs.records.tuning import Search, Tuning

MERIT, LEAKS, PARTS = "merit", "leaks", ["xgboost", "whole_table", "strong_detection_auc"]


@dataclass(frozen=True)
class Tuned:
    name: str
    run: RunTables
    searches: list[Search]
    default: pd.DataFrame
    tuned: pd.DataFrame
    """Both have one row a search."""

    @property
    def changes(self) -> pd.DataFrame:
        return (self.tuned - self.default).groupby(unit_of_leads(self.run)).agg(mean_of_all)

    def gain_over(self, merits: pd.Series) -> pd.Series:
        return (self.tuned[MERIT] - merits).groupby(unit_of_leads(self.run)).agg(mean_of_all)


@dataclass(frozen=True)
class Placed:
    """Two of the leaderboard's generators, on the splits of a tuning. Each series is named after its generator."""

    tuning: Tuned
    own: pd.Series
    """The tuned generator itself, whose settings and steps there may differ from its default's."""
    leader: pd.Series
    """The first that is like it in having a head or not."""


def _beside_default(run: RunTables, tuning: Tuning) -> Tuned:
    """A search without a winner leaves its user with the default, so that every mean covers the same splits."""
    run = run.reselected(tuning.selection)
    name, label = (list(run.manifest.generators)[position] for position in (0, -1))
    scores = run.selected.assign(**{MERIT: [tuning.selection.merit(row) for _, row in run.selected.iterrows()]})
    scores = scores.set_index(JOB).reindex(columns=[MERIT, LEAKS, *PARTS])
    default, tuned = (
        scores.reindex([(each.dataset, name if each.winner is None else wanted, each.seed) for each in tuning.searches])
        for wanted in (name, label)
    )
    return Tuned(name, run, tuning.searches, default.droplevel("generator"), tuned.droplevel("generator"))


def tuned_generators(results: Results) -> Iterator[Tuned]:
    for name, tuning in results.tunings.items():
        run = results.runs.get(name, results.main).run
        # A later `run` into the same folder leaves the search's file behind.
        if next(iter(run.configurations.values()), None) == tuning.generator:
            yield _beside_default(run, tuning)


def _entry(each: Tuned, board: RunTables) -> str | None:
    """The generator of its name, or else one that makes the same rows, as mst-epsilon-10 does for mst."""
    ignored = {"headline_only": None}
    default = each.run.configurations[each.name] | ignored
    alike = (name for name in board.contenders if board.configurations.get(name, {}) | ignored == default)
    return each.name if each.name in board.contenders else next(alike, None)


def on_leaderboard(found: list[Tuned], main: Findings) -> Iterator[Placed]:
    """Leaves out a tuning whose generator or splits the leaderboard lacks, and one that is itself the main run."""
    if not main.boards:
        return
    board = main.ranked
    leaders = {name: group[0] for group in like_for_like(board).values() for name in group}
    for each in found:
        is_comparable = each.run.manifest != main.run.manifest and each.run.protocol == board.protocol
        if is_comparable and (own := _entry(each, board)):
            pair = board.only([own, leaders[own]], board.manifest.datasets).reselected(each.run.selection)
            merits = merits_by_split(pair).reindex(each.tuned.index)
            if merits.notna().all(axis=None):
                yield Placed(each, merits[own], merits[leaders[own]])
