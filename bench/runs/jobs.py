"""The unit of work: one dataset, one generator and one seed, from the split to the scores."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from tabfrontier.bench.metrics.selection import Selection
from tabfrontier.bench.plugins.generator_spec import GeneratorSpec
from tabfrontier.bench.runs.executors import Stages
from tabfrontier.bench.runs.records.generators import REAL, CheckpointScores, Record
from tabfrontier.bench.runs.sample_cache import Sample, Samples
from tabfrontier.bench.runs.sampling import Sampling
from tabfrontier.bench.runs.work import Work
from tabfrontier.bench.support.errors import GeneratorError
from tabfrontier.bench.support.names import safe_name
from tabfrontier.bench.support.stored import key_of
from tabfrontier.bench.synthesis.handling import Handling
from tabfrontier.bench.synthesis.release.releaser import Release
from tabfrontier.bench.tables.datasets import Dataset
from tabfrontier.bench.tables.rules.rule_set import RuleSet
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

    @property
    def sampling(self) -> Sampling:
        assert self.generator
        return Sampling(self.dataset, self.generator, self.seed, self.sample_rows, self.train_rows, self.handling)

    def stages(self) -> Stages:
        return self.sampling.then(self.score) if self.generator else super().stages()

    def measure(self) -> dict[str, Any]:
        return _measure(self, self.sampling.draw().checkpoints if self.generator else [])

    def score(self, samples: Samples) -> Record:
        """Its time includes that of the samples, whenever they were drawn."""
        started, fields = time.perf_counter(), _measure(self, samples.checkpoints)
        return self._record(samples.seconds + time.perf_counter() - started, **fields)


def sample_digest(sample: Table) -> str:
    return sample.digest()[:16]


def rounded(scores: dict[str, float]) -> dict[str, float]:
    return {key: round(value, 6) for key, value in scores.items()}


def _measure(job: Job, drawn: Sequence[Sample]) -> dict[str, Any]:
    # The learners take seconds to import, and only workers need them.
    from tabfrontier.bench.metrics import suite
    from tabfrontier.bench.metrics.near_copies import Exposure, pooled

    rows = split(job.dataset.table, job.seed, job.train_rows)
    sizes = tuple(map(len, rows))
    if job.generator is None:
        real = rounded(suite.real_scores(rows.train, rows.test, job.seed))
        return {"real": real, "split_rows": sizes}

    samples, scored = [rows.train.with_values(each.values) for each in drawn], []
    # Test rows play no part in the validation scores, not even as the attacks' reference.
    holdouts = [(rows.validation, None), (rows.test, rows.validation)]
    # The more people are held out, the fewer near-copies it takes to show a leak.
    held_out = pooled(rows.test, rows.validation)
    for each, sample in zip(drawn, samples, strict=True):
        scoring = time.perf_counter()
        validation, test = suite.frontier_scores(rows.train, holdouts, sample, job.seed)
        test |= Exposure(rows.train, held_out, sample, job.seed).scores()
        test |= {} if each.near_share is None else {WITHHELD: each.near_share}
        scored.append(
            CheckpointScores(
                step=each.step,
                train_seconds=round(each.train_seconds, 3),
                sample_seconds=round(each.sample_seconds, 3),
                score_seconds=round(time.perf_counter() - scoring, 3),
                sample_digest=sample_digest(sample),
                validation=rounded({key: validation[key] for key in VALIDATION_KEYS}),
                test=rounded(test | each.counts),
            )
        )
    balanced = Selection().pick([scores.validation for scores in scored])
    rules = RuleSet.find(rows.train)
    for index, (scores, sample) in enumerate(zip(scored, samples, strict=True)):
        if job.all_metrics or index == balanced or scores.step in job.generator.all_metrics_at:
            scoring = time.perf_counter()
            scores.test |= rounded(suite.detail_scores(rows.train, rows.test, sample, job.seed, rules))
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
    releaser = job.sampling.releasers(real, steps)[steps.index(step)]
    if spec.repeatable and sample_digest(job.sampling.scored_rows(releaser).table) != scored_digest:
        raise GeneratorError(
            "The same seed gave other rows than those that were scored. If packages or hardware have changed, "
            "use a new output folder; otherwise run `tabfrontier check`."
        )
    return releaser.release(rows, job.seed)
