"""The unit of work: one dataset, one generator and one seed, from the split to the scores."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from tabfrontier.bench.metrics.near_rows import NearRows
from tabfrontier.bench.metrics.selection import Selection
from tabfrontier.bench.plugins.generator_spec import GeneratorSpec
from tabfrontier.bench.runs.records.generators import REAL, CheckpointScores, Record
from tabfrontier.bench.runs.work import Work
from tabfrontier.bench.support.errors import GeneratorError
from tabfrontier.bench.support.names import safe_name
from tabfrontier.bench.support.stored import key_of
from tabfrontier.bench.synthesis.checkpoints import train
from tabfrontier.bench.synthesis.drawing import KeepsCopying
from tabfrontier.bench.synthesis.handling import Handling
from tabfrontier.bench.synthesis.protection.guard import RowGuard
from tabfrontier.bench.synthesis.release import Release, Releaser
from tabfrontier.bench.tables.datasets import Dataset
from tabfrontier.bench.tables.split import split
from tabfrontier.bench.tables.table import Table

PROTOCOL = 1
"""Part of every key. Raise it with any change to the split, the codec or a metric that changes a score."""

VALIDATION_KEYS = (
    *("xgboost", "dcr_overfit", "exact_copies", "exact_copies_real"),
    *("membership_auc", "membership_null", "membership_null_high"),
)
WITHHELD = "withheld_near_copies"
"""The share of rows that `synth` would withhold. `compare` recommends no checkpoint that has any."""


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
    handling: Handling = field(default_factory=Handling)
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
        return common | sampling | {"generator": self.generator.configuration()} | self.handling.configuration()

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

    def releasers(self, real: Table, steps: Sequence[int]) -> list[Releaser]:
        """Trains on `real`, and gives each checkpoint the protection that its rows would be delivered with."""
        assert self.generator
        handling = self.handling.round(self.generator)
        checkpoints = train(self.generator.build(), real, steps, self.seed, handling)
        if not handling.protects:
            return list(map(Releaser, checkpoints))
        guard, near = RowGuard.fit(self.dataset.table, handling.public), NearRows(real)
        return [Releaser(checkpoint, guard, near) for checkpoint in checkpoints]

    def scored_rows(self, releaser: Releaser) -> Release:
        """Near-copies stay in, or withholding them would hide a generator that leaks."""
        try:
            return releaser.unfiltered(self.sample_rows, self.seed)
        except KeepsCopying:
            return Release(releaser.checkpoint.sample(self.sample_rows, self.seed), [], near_share=1.0)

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
    for releaser in job.releasers(rows.train, job.generator.steps):
        checkpoint, sampling = releaser.checkpoint, time.perf_counter()
        sample, _, near_share = job.scored_rows(releaser)
        samples.append(sample)
        scoring = time.perf_counter()
        validation, test = suite.frontier_scores(rows.train, holdouts, samples[-1], job.seed)
        test |= Exposure(rows.train, held_out, samples[-1], job.seed).scores()
        test |= {WITHHELD: near_share} if releaser.near else {}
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
    steps = spec.steps if spec.repeatable else (step,)
    releaser = job.releasers(real, steps)[steps.index(step)]
    if spec.repeatable and sample_digest(job.scored_rows(releaser).table) != scored_digest:
        raise GeneratorError(
            "The same seed gave other rows than those that were scored. If packages or hardware have changed, "
            "use a new output folder; otherwise run `tabfrontier check`."
        )
    return releaser.release(rows, job.seed)
