"""A run's records as tables: one row a checkpoint, and one row a job that gave no scores."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from tabfrontier.bench.metrics.keys import HEADLINE_KEYS, LATER_KEYS
from tabfrontier.bench.metrics.quality import combine, overall
from tabfrontier.bench.metrics.selection import BALANCED, Selection
from tabfrontier.bench.metrics.verdict import judge
from tabfrontier.bench.runs.jobs import PROTOCOL
from tabfrontier.bench.runs.records.generators import REAL, CheckpointScores, Manifest, Record, load_run

JOB = ["dataset", "generator", "seed"]
SECONDS = ["seconds", "train_seconds", "sample_seconds", "score_seconds"]
VALIDATION = "validation_"
AUTO, AUTO_HEAD_ROWS = "auto", 500
"""The default generator. On up to so many training rows, some of its own come from DiffICL with a head."""


@dataclass(frozen=True)
class RunTables:
    manifest: Manifest
    selection: Selection
    scores: pd.DataFrame
    failures: pd.DataFrame
    protocol: int
    configurations: dict[str, dict[str, Any]] = field(default_factory=dict)
    """Of each generator, as its records have it."""

    @property
    def selected(self) -> pd.DataFrame:
        return self.scores[self.scores["selected"]]

    @property
    def seeds(self) -> int:
        return len({job.seed for job in self.manifest.jobs})

    def seeds_of(self, generator: str) -> int:
        return len({job.seed for job in self.manifest.jobs if job.generator == generator})

    def is_control(self, generator: str) -> bool:
        return self.manifest.generators[generator].control

    def has_head(self, generator: str) -> bool:
        """Whether a separate model draws its target. A benchmark counts one that has a head on only some tables."""
        configuration = self.configurations.get(generator, {})
        if _has_head(configuration):
            return True
        is_auto_in_benchmark = configuration.get("use") == AUTO and not self.manifest.comparison
        datasets = self.manifest.datasets.values()
        return is_auto_in_benchmark and any(entry.training_rows <= AUTO_HEAD_ROWS for entry in datasets)

    def describe_step(self, generator: str, step: int) -> str:
        """Such as "step 500" or "20 rows a leaf"; empty for a generator with nothing to sweep."""
        knob = self.manifest.generators[generator].knob
        if not step and set(self.scores.loc[self.scores["generator"] == generator, "step"]) <= {0}:
            return ""
        return f"step {step:,}" if knob == "step" else f"{step:,} {knob}".replace(" %", "%")

    def label(self, generator: str, step: int) -> str:
        return ", ".join(filter(None, [generator, self.describe_step(generator, step)]))

    @property
    def contenders(self) -> list[str]:
        return [name for name in self.manifest.generators if not self.is_control(name)]

    def without_controls(self) -> "RunTables":
        return self.only(self.contenders, self.manifest.datasets)

    def merits(self) -> pd.Series:
        """The selection's criterion on test rows, for each job's selected checkpoint."""
        return self.selected.set_index(JOB).apply(self.selection.merit, axis=1)

    def last_checkpoints(self) -> pd.DataFrame:
        return self.scores.drop_duplicates(JOB, keep="last")

    def only(self, generators: Iterable[str], datasets: Iterable[str]) -> "RunTables":
        """In the order given."""
        kept = {
            "generators": {name: self.manifest.generators[name] for name in generators},
            "datasets": {name: self.manifest.datasets[name] for name in datasets},
        }
        rows = self.scores["generator"].isin(kept["generators"]) & self.scores["dataset"].isin(kept["datasets"])
        return replace(self, manifest=self.manifest.model_copy(update=kept), scores=self.scores[rows])

    def on_shared_seeds(self) -> "RunTables":
        """Scores on the splits that every generator has, since a seed also sets the split."""
        present = self.scores.groupby(["dataset", "seed"])["generator"].transform("nunique")
        return replace(self, scores=self.scores[present == len(self.manifest.generators)])

    def on_first_seeds(self, count: int) -> "RunTables":
        manifest = self.manifest.model_copy(update={"jobs": [job for job in self.manifest.jobs if job.seed < count]})
        return replace(self, manifest=manifest, scores=self.scores[self.scores["seed"] < count])

    def reselected(self, selection: Selection) -> "RunTables":
        """Protocol 1 measured too little for the default rule, so the paper's stands in for it."""
        selection = BALANCED if self.protocol == 1 and not selection.is_papers else selection
        validations = validation_of(self.scores).to_dict("index")
        chosen = [
            labels[best]
            for labels in self.scores.groupby(JOB).groups.values()
            if (best := selection.pick([validations[label] for label in labels])) is not None
        ]
        return replace(self, selection=selection, scores=self.scores.assign(selected=self.scores.index.isin(chosen)))

    def with_steps(self, steps: dict[str, int]) -> "RunTables":
        """Select one step a generator, the same for every seed."""
        chosen = self.scores["step"] == self.scores["generator"].map(steps)
        return replace(self, scores=self.scores.assign(selected=chosen))


def validation_of(scores: pd.DataFrame) -> pd.DataFrame:
    """The scores on validation rows, under the metrics' own names."""
    return scores.filter(regex=f"^{VALIDATION}").rename(columns=lambda key: key.removeprefix(VALIDATION))


def _has_head(configuration: dict[str, Any]) -> bool:
    return bool(configuration.get("has_head") or configuration.get("options", {}).get("target_head"))


def _stopped_the_clock_early(record: Record, checkpoint: CheckpointScores) -> bool:
    """Release 0.1 left the fitting of DiffICL's head out of every checkpoint's time but the first."""
    is_with_head = _has_head(record.configuration.get("generator", {}))
    return is_with_head and checkpoint.train_seconds < record.checkpoints[0].train_seconds


def _rows_of(record: Record, real: dict[str, float]) -> Iterator[dict[str, Any]]:
    is_first_protocol = record.configuration.get("protocol") == 1
    for checkpoint in record.checkpoints:
        row = checkpoint.model_dump(include={"step", *SECONDS}) | combine(checkpoint.test, real)
        if is_first_protocol and _stopped_the_clock_early(record, checkpoint):
            row["train_seconds"] += record.checkpoints[0].train_seconds
        if not is_first_protocol:
            leaks = (verdict := judge(checkpoint.test).outcome) == "leaks"
            row |= {"verdict": verdict, "leaks": float(leaks), "overall": overall(row, leaks)}
        row["seconds"] = row["train_seconds"] + row["sample_seconds"]
        if record.core_share is not None:
            row["core_seconds"] = row["seconds"] * record.core_share
        yield row | {VALIDATION + key: value for key, value in checkpoint.validation.items()}


def read_run(folder: Path, selection: Selection) -> RunTables:
    manifest, records = load_run(folder)
    jobs = list(zip(manifest.jobs, records, strict=True))
    real = {(job.dataset, job.seed): record.real for job, record in jobs if job.generator == REAL and record}
    rows, failures = [], []
    for job, record in jobs:
        names = job.model_dump(include=set(JOB))
        if record is None or record.failure:
            failures.append(names | {"reason": record.failure if record else "Not run yet."})
        else:
            rows += [names | row for row in _rows_of(record, real.get((job.dataset, job.seed), {}))]
    scores = pd.DataFrame(rows)
    leading = [*JOB, "step", "selected", *HEADLINE_KEYS, *(key for key in LATER_KEYS if key in scores), *SECONDS]
    scores = scores.reindex(columns=[*leading, *scores.columns.difference(leading)])
    scores = scores.sort_values([*JOB, "step"], ignore_index=True)
    made = {job.generator: record.configuration for job, record in jobs if record}
    protocol = min((each.get("protocol", PROTOCOL) for each in made.values()), default=PROTOCOL)
    configurations = {name: each["generator"] for name, each in made.items() if "generator" in each}
    failed = pd.DataFrame(failures, columns=[*JOB, "reason"])
    return RunTables(manifest, selection, scores, failed, protocol, configurations).reselected(selection)


def seeds_text(count: int) -> str:
    return "one seed" if count == 1 else f"{count} seeds"
