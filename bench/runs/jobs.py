"""The unit of work: one dataset, one generator and one seed, from the split to the scores."""

import time
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tabfrontier.bench.metrics.selection import Selection
from tabfrontier.bench.plugins.generator_spec import GeneratorSpec
from tabfrontier.bench.runs.records.generators import REAL, CheckpointScores, Record
from tabfrontier.bench.runs.work import Work
from tabfrontier.bench.support.errors import GeneratorError
from tabfrontier.bench.support.names import safe_name
from tabfrontier.bench.support.stored import key_of
from tabfrontier.bench.synthesis.checkpoints import train
from tabfrontier.bench.synthesis.release import Release, RowGuard, release
from tabfrontier.bench.tables.datasets import Dataset
from tabfrontier.bench.tables.split import split
from tabfrontier.bench.tables.table import Table

PROTOCOL = 1
"""Part of every key. Raise it with any change to the split, the codec or a metric that changes a score."""

VALIDATION_KEYS = (
    *("xgboost", "dcr_overfit", "exact_copies", "exact_copies_real"),
    *("membership_auc", "membership_null", "membership_null_high"),
)


@dataclass(frozen=True)
class Job(Work[Record]):
    dataset: Dataset
    generator: GeneratorSpec | None
    """None scores the real training rows, once for all generators."""
    seed: int
    sample_rows: int = 2_500
    train_rows: int | None = None
    all_metrics: bool = False
    """Every metric at every checkpoint, not only at the balanced one."""
    record_type = Record

    @property
    def label(self) -> str:
        return self.generator.label if self.generator else REAL

    @cached_property
    def configuration(self) -> dict[str, Any]:
        common = {"protocol": PROTOCOL, "data": self.dataset.digest, "seed": self.seed, "train_rows": self.train_rows}
        if self.generator is None:
            return common
        sampling = {"sample_rows": self.sample_rows, "all_metrics": self.all_metrics}
        return common | sampling | {"generator": self.generator.configuration()}

    @property
    def path(self) -> str:
        use = self.generator.use if self.generator else REAL
        return f"records/{self.dataset.name}/{safe_name(use)}-seed{self.seed}-{key_of(self.configuration)}.json"

    @property
    def packages(self) -> tuple[str, ...]:
        return self.generator.packages if self.generator else ()

    @property
    def title(self) -> str:
        return f"{self.dataset.name}, {self.label}, seed {self.seed}"

    def measure(self) -> dict[str, Any]:
        return _measure(self)


def sample_digest(sample: Table) -> str:
    return sample.digest()[:16]


def _rounded(scores: dict[str, float]) -> dict[str, float]:
    return {key: round(value, 6) for key, value in scores.items()}


def _measure(job: Job) -> dict[str, Any]:
    # The learners take seconds to import, and only workers need them.
    from tabfrontier.bench.metrics import suite
    from tabfrontier.bench.metrics.near_copies import Exposure, pooled

    rows = split(job.dataset.table, job.seed, job.train_rows)
    sizes = tuple(map(len, rows))
    if job.generator is None:
        real = _rounded(suite.real_scores(rows.train, rows.test, job.seed))
        return {"real": real, "split_rows": sizes}

    samples, scored = [], []
    # Test rows play no part in the validation scores, not even as the attacks' reference.
    holdouts = [(rows.validation, None), (rows.test, rows.validation)]
    # The more people are held out, the fewer near-copies it takes to show a leak.
    held_out = pooled(rows.test, rows.validation)
    for checkpoint in train(job.generator.build(), rows.train, job.generator.steps, job.seed):
        sampling = time.perf_counter()
        samples.append(checkpoint.sample(job.sample_rows, job.seed))
        scoring = time.perf_counter()
        validation, test = suite.frontier_scores(rows.train, holdouts, samples[-1], job.seed)
        test |= Exposure(rows.train, held_out, samples[-1], job.seed).scores()
        scored.append(
            CheckpointScores(
                step=checkpoint.step,
                train_seconds=round(checkpoint.train_seconds, 3),
                sample_seconds=round(scoring - sampling, 3),
                score_seconds=round(time.perf_counter() - scoring, 3),
                sample_digest=sample_digest(samples[-1]),
                validation=_rounded({key: validation[key] for key in VALIDATION_KEYS}),
                test=_rounded(test | checkpoint.generator.sample_counts()),
            )
        )
    balanced = Selection().pick([scores.validation for scores in scored])
    for index, (scores, sample) in enumerate(zip(scored, samples, strict=True)):
        if job.all_metrics or index == balanced or scores.step in job.generator.all_metrics_at:
            scoring = time.perf_counter()
            scores.test |= _rounded(suite.detail_scores(rows.train, rows.test, sample, job.seed))
            scores.score_seconds = round(scores.score_seconds + time.perf_counter() - scoring, 3)
    return {"checkpoints": scored, "split_rows": sizes}


def release_scored_checkpoint(job: Job, step: int, scored_digest: str, rows: int) -> Release:
    """Repeat a job's training, prove that the checkpoint is the one that was scored, and sample it.

    Keeping every checkpoint until one is chosen would put real rows on disk: some states hold them.
    """
    spec = job.generator
    assert spec is not None
    real = split(job.dataset.table, job.seed, job.train_rows).train
    checkpoint = train(spec.build(), real, spec.steps, job.seed)[spec.steps.index(step)]
    if sample_digest(checkpoint.sample(job.sample_rows, job.seed)) != scored_digest:
        raise GeneratorError(
            "The same seed gave other rows than those that were scored. If packages or hardware have changed, "
            "use a new output folder; otherwise run `tabfrontier check`."
        )
    return release(checkpoint, rows, job.seed, RowGuard.fit(job.dataset.table))
