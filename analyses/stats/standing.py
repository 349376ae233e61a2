"""Newcomers among the generators of another run. Every figure is on datasets and seeds that its generators share."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import pandas as pd

from tabfrontier.analyses.load.run_tables import JOB, RunTables
from tabfrontier.analyses.stats.leaderboard import (
    Leaderboard,
    complete_datasets,
    is_clearly_positive,
    leaderboard,
    mean_of_all,
)
from tabfrontier.analyses.stats.leads import LEAST_DATASETS

MERIT = "merit"
"""The selection's criterion on test rows."""
LEAST_SEEDS = 3
"""A rival with fewer would take the others' intervals from them, so it is only paired."""
TIE = 1e-6


def renamed(run: RunTables, names: Mapping[str, str]) -> RunTables:
    generators = {names[name]: entry for name, entry in run.manifest.generators.items()}
    jobs = [job.model_copy(update={"generator": names.get(job.generator, job.generator)}) for job in run.manifest.jobs]
    manifest = run.manifest.model_copy(update={"generators": generators, "jobs": jobs})
    scores = run.scores.assign(generator=run.scores["generator"].map(names))
    configurations = {names[name]: each for name, each in run.configurations.items()}
    return replace(run, manifest=manifest, scores=scores, configurations=configurations)


def joined(own: RunTables, rivals: RunTables) -> RunTables:
    """One run of both, on the rivals' datasets and seeds. No two generators may have the same name."""
    generators = own.manifest.generators | rivals.manifest.generators
    manifest = rivals.manifest.model_copy(
        update={"generators": generators, "jobs": own.manifest.jobs + rivals.manifest.jobs}
    )
    scores = pd.concat([each.scores for each in (own, rivals) if len(each.scores)], ignore_index=True)
    scores[MERIT] = scores.apply(rivals.selection.merit, axis=1)
    datasets = [name for name in rivals.manifest.datasets if name in own.manifest.datasets]
    both = replace(rivals, manifest=manifest, scores=scores, configurations=own.configurations | rivals.configurations)
    return both.only(generators, datasets).on_first_seeds(rivals.seeds)


@dataclass(frozen=True)
class Pairing:
    newcomer: str
    rival: str
    differences: pd.DataFrame
    """The newcomer's scores minus the rival's, one row for each dataset and seed."""

    def means(self, level: str) -> pd.DataFrame:
        """For each "dataset" or each "seed"."""
        return self.differences.groupby(level).agg(mean_of_all)

    @property
    def units(self) -> pd.DataFrame:
        """The means that its intervals are over."""
        return self.means("dataset" if len(self.means("dataset")) >= LEAST_DATASETS else "seed")

    @property
    def wins(self) -> int:
        return int((self.means("dataset")[MERIT] > TIE).sum())

    @property
    def losses(self) -> int:
        return int((self.means("dataset")[MERIT] < -TIE).sum())

    @property
    def lead(self) -> int:
        """1 or -1 if the 95% interval lies wholly above or below zero, and otherwise 0."""
        gaps = self.units[MERIT]
        return is_clearly_positive(gaps - TIE) - is_clearly_positive(-gaps - TIE)


def pairings(run: RunTables, newcomer: str, keys: list[str]) -> list[Pairing]:
    """With every other generator that shares a finished dataset, the strongest first."""
    complete, scores, found = complete_datasets(run), run.selected.set_index(JOB)[[MERIT, *keys]], []
    for rival in run.manifest.generators:
        if rival != newcomer and (datasets := [name for name in complete[newcomer] if name in complete[rival]]):
            ours, theirs = (scores.loc[datasets].xs(name, level="generator") for name in (newcomer, rival))
            found.append(Pairing(newcomer, rival, (ours - theirs).loc[ours.index.intersection(theirs.index)]))
    return sorted(found, key=lambda each: each.differences[MERIT].mean())


def shared_board(run: RunTables, newcomers: list[str]) -> tuple[RunTables, Leaderboard] | None:
    """On the datasets that every newcomer finished, and the seeds that every listed generator has."""
    complete = complete_datasets(run)
    datasets = [name for name in run.manifest.datasets if all(name in complete[each] for each in newcomers)]
    if not (newcomers and datasets):
        return None
    least = min(LEAST_SEEDS, *map(run.seeds_of, newcomers))
    listed = [name for name, done in complete.items() if set(datasets) <= set(done) and run.seeds_of(name) >= least]
    shared = run.only(listed, datasets).on_first_seeds(min(map(run.seeds_of, listed)))
    return shared, leaderboard(shared, listed, datasets)


def places(run: RunTables, names: list[str]) -> pd.Series:
    """Among `names`, by the mean criterion, so that equals share a place."""
    means = run.selected.groupby("generator")[MERIT].mean()[names]
    return means.map(lambda own: 1 + int((means > own + TIE).sum()))
