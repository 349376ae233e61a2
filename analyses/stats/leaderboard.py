"""Means with intervals across seeds, always over the same datasets for every generator in a table."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.api.typing import DataFrameGroupBy
from scipy import stats

from tabfrontier.analyses.load.run_tables import RunTables
from tabfrontier.bench.metrics.keys import HEADLINE_KEYS, LATER_KEYS

UNDEFINED_WITHOUT_REAL_SKILL = {"whole_table": "whole_table_skill", "target_skill": "quality"}
"""Each with a key that shows that it was measured. Such a gap is on the same splits for all, so a mean skips it."""


def half_width(per_seed: pd.Series) -> float:
    """Of the 95% Student's t interval for the mean; NaN with a single seed."""
    return float(stats.t.ppf(0.975, len(per_seed) - 1) * per_seed.sem()) if len(per_seed) > 1 else np.nan


def is_clearly_positive(values: pd.Series) -> bool:
    """Whether the mean's whole 95% interval lies above zero."""
    return bool(values.mean() > half_width(values))


def mean_of_all(values: pd.Series) -> float:
    # A metric that some dataset lacks gets no mean, rather than a mean over the rest.
    return float(values.mean(skipna=False))


def _means_of_all(groups: DataFrameGroupBy) -> pd.DataFrame:
    return groups.mean().where(groups.count().eq(groups.size(), axis=0))


def seed_means(rows: pd.DataFrame, keys: Iterable[str]) -> pd.DataFrame:
    """Over datasets, for each generator and seed."""
    by = ["generator", "seed"]
    means = _means_of_all(rows.groupby(by)[list(keys)])
    for key, measure in UNDEFINED_WITHOUT_REAL_SKILL.items():
        if key in means and measure in rows:
            is_defined = rows[key].notna() | rows[measure].isna()
            means[key] = _means_of_all(rows[is_defined].groupby(by)[[key]])[key]
    return means


@dataclass(frozen=True)
class Leaderboard:
    datasets: list[str]
    means: pd.DataFrame
    """One row a generator, best first by the selection's criterion on test rows."""
    half_widths: pd.DataFrame
    seeds: int
    """In protocol 1, some of its generators may have fewer."""


def leaderboard(run: RunTables, generators: list[str], datasets: list[str]) -> Leaderboard:
    keys = [*HEADLINE_KEYS, *(key for key in (*LATER_KEYS, "core_seconds") if key in run.scores), "seconds"]
    per_seed = seed_means(run.only(generators, datasets).selected, keys).groupby("generator")
    means = _means_of_all(per_seed)
    half_widths = per_seed.sem().mul(stats.t.ppf(0.975, per_seed.size() - 1), axis=0).where(means.notna())
    order = sorted(means.index, key=lambda name: (run.is_control(name), -run.selection.merit(means.loc[name])))
    return Leaderboard(datasets, means.loc[order], half_widths.loc[order], run.seeds)


def complete_datasets(run: RunTables) -> dict[str, list[str]]:
    """For each generator, the datasets on which every seed has a selected checkpoint."""
    seeds = run.selected.groupby(["generator", "dataset"]).size()
    return {
        name: [dataset for dataset in run.manifest.datasets if seeds.get((name, dataset)) == run.seeds_of(name)]
        for name in run.manifest.generators
    }


def leaderboards(run: RunTables) -> list[Leaderboard]:
    """Generators that have every dataset and seed; then all generators, on the datasets and seeds that they share."""
    complete = {generator: datasets for generator, datasets in complete_datasets(run).items() if datasets}
    everything = list(run.manifest.datasets)
    # The tables of protocol 1 were published with each generator's own number of seeds.
    seeds = {name: run.seeds if run.protocol == 1 else run.seeds_of(name) for name in complete}
    finished = [name for name, datasets in complete.items() if datasets == everything and seeds[name] == run.seeds]
    shared = [dataset for dataset in everything if all(dataset in datasets for datasets in complete.values())]
    boards = [leaderboard(run, finished, everything)] if finished else []
    if shared and len(finished) < len(complete):
        boards.append(leaderboard(run.on_first_seeds(min(seeds.values())), list(complete), shared))
    return boards


def as_frame(run: RunTables, boards: list[Leaderboard]) -> pd.DataFrame:
    rows = []
    for board in boards:
        for name, means in board.means.iterrows():
            row = {"generator": name, "control": run.is_control(name), "datasets": "|".join(board.datasets)}
            row["seeds"] = min(run.seeds_of(name), board.seeds)
            for key in means.index:
                row |= {key: means[key], f"{key}_ci": board.half_widths.at[name, key]}
            rows.append(row)
    return pd.DataFrame(rows, columns=None if rows else ["generator"])
