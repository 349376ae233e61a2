"""A run's records as tables: one row a checkpoint, and one row a job that gave no scores."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from tabfrontier.bench.metrics.keys import HEADLINE_KEYS, LATER_KEYS, combine
from tabfrontier.bench.metrics.selection import Selection
from tabfrontier.bench.runs.records.generators import REAL, Manifest, load_run

JOB = ["dataset", "generator", "seed"]
SECONDS = ["seconds", "train_seconds", "sample_seconds", "score_seconds"]
VALIDATION = "validation_"


@dataclass(frozen=True)
class RunTables:
    manifest: Manifest
    selection: Selection
    scores: pd.DataFrame
    failures: pd.DataFrame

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

    def with_steps(self, steps: dict[str, int]) -> "RunTables":
        """Select one step a generator, the same for every seed."""
        chosen = self.scores["step"] == self.scores["generator"].map(steps)
        return replace(self, scores=self.scores.assign(selected=chosen))


def read_run(folder: Path, selection: Selection) -> RunTables:
    manifest, records = load_run(folder)
    jobs = list(zip(manifest.jobs, records, strict=True))
    real = {(job.dataset, job.seed): record.real for job, record in jobs if job.generator == REAL and record}
    rows, failures = [], []
    for job, record in jobs:
        names = job.model_dump(include=set(JOB))
        if record is None or record.failure:
            failures.append(names | {"reason": record.failure if record else "Not run yet."})
            continue
        best = selection.pick([checkpoint.validation for checkpoint in record.checkpoints])
        for index, checkpoint in enumerate(record.checkpoints):
            rows.append(
                names
                | checkpoint.model_dump(include={"step", *SECONDS})
                | {"selected": index == best, "seconds": checkpoint.train_seconds + checkpoint.sample_seconds}
                | combine(checkpoint.test, real.get((job.dataset, job.seed), {}))
                | {VALIDATION + key: value for key, value in checkpoint.validation.items()}
            )
    scores = pd.DataFrame(rows)
    leading = [*JOB, "step", "selected", *HEADLINE_KEYS, *(key for key in LATER_KEYS if key in scores), *SECONDS]
    scores = scores.reindex(columns=[*leading, *scores.columns.difference(leading)]).astype({"selected": bool})
    scores = scores.sort_values([*JOB, "step"], ignore_index=True)
    return RunTables(manifest, selection, scores, pd.DataFrame(failures, columns=[*JOB, "reason"]))


def seeds_text(count: int) -> str:
    return "one seed" if count == 1 else f"{count} seeds"
