"""The generators that a claim may set against each other: all without a head, or all with one."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from tabfrontier.analyses.load.run_tables import JOB, RunTables
from tabfrontier.analyses.stats.results import ABLATIONS, SMALL_TABLES, TRAINING_SIZE, Results
from tabfrontier.bench.metrics.selection import BALANCED

SUBJECT = "difficl"
ALIASES = {"no-target-head": SUBJECT}


@dataclass(frozen=True)
class Field:
    has_head: bool
    scores: pd.DataFrame
    """One row a checkpoint, selected by the paper's rule. A generator's name says nothing of its head."""

    @cached_property
    def selected(self) -> pd.DataFrame:
        return self.scores[self.scores["selected"]].set_index(JOB)

    @cached_property
    def last(self) -> pd.DataFrame:
        return self.scores.drop_duplicates(JOB, keep="last").set_index(JOB)

    @property
    def generators(self) -> set[str]:
        return set(self.scores["generator"])


def comparable_runs(results: Results) -> list[RunTables]:
    """The main run, then those of its studies that were measured as it was."""
    main = results.main.run
    names = [name for name in (ABLATIONS, SMALL_TABLES, TRAINING_SIZE) if name in results.runs]

    def is_comparable(run: RunTables) -> bool:
        ours, theirs = run.manifest, main.manifest
        has_same_tables = all(theirs.datasets.get(name, entry) == entry for name, entry in ours.datasets.items())
        return has_same_tables and (run.protocol, ours.sample_rows) == (main.protocol, theirs.sample_rows)

    return [run.reselected(BALANCED) for run in (main, *(results.runs[n].run for n in names)) if is_comparable(run)]


def field_of(runs: list[RunTables], has_head: bool) -> Field:
    """Where several runs have a generator on a dataset, the first counts."""
    parts = []
    for position, run in enumerate(runs):
        alike = [name for name in run.contenders if run.has_head(name) == has_head]
        names = {name: name.removesuffix("+head") for name in alike if f"{name}+head" not in alike}
        rows = run.scores[run.scores["generator"].isin(names)]
        parts.append(rows.assign(generator=rows["generator"].map(names).replace(ALIASES), run=position))
    scores = pd.concat([part for part in parts if len(part)] or parts[:1], ignore_index=True)
    return Field(has_head, scores[scores["run"] == scores.groupby(["dataset", "generator"])["run"].transform("min")])
