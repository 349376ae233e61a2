"""The unit of work: one dataset, one generator and one seed, from the split to the scores."""

import math
import time
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from tabfrontier.bench.metrics.selection import BALANCED, Selection
from tabfrontier.bench.plugins.generator_spec import GeneratorSpec
from tabfrontier.bench.runs.executors import Stages
from tabfrontier.bench.runs.records.generators import REAL, CheckpointScores, Record
from tabfrontier.bench.runs.sample_cache import Samples
from tabfrontier.bench.runs.sampling import Sampling
from tabfrontier.bench.runs.work import Work
from tabfrontier.bench.support.names import safe_name
from tabfrontier.bench.support.stored import key_of
from tabfrontier.bench.synthesis.handling import Handling
from tabfrontier.bench.tables.datasets import Dataset
from tabfrontier.bench.tables.split import split
from tabfrontier.bench.tables.table import Table

if TYPE_CHECKING:
    from tabfrontier.bench.metrics.scorer import Scorer

PROTOCOL = 2
"""Part of every key. Raise it with any change to the split, the codec or a metric that changes a score."""

VALIDATION_KEYS = (
    *("xgboost", "dcr_overfit", "exact_copies", "exact_copies_real"),
    *("membership_auc", "membership_null", "membership_null_high"),
    *("leak_signs", "whole_table", "strong_detection_auc", "quality", "overall"),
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
    """Every metric at every checkpoint, not only at those that the default rule and the paper's choose."""
    handling: Handling = field(default_factory=Handling)
    real_on_validation: dict[str, float] = field(default_factory=dict, compare=False)
    """From the record of the split's real rows, if there is one yet. It saves time, and changes no score."""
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
        if self.generator:
            return _measure(self, self.sampling.draw())
        on_test = (scorer := scorer_of(self)).real_on_test()
        on_validation = _defined(scorer.real_on_validation)
        return {"real": rounded(on_test), "real_on_validation": on_validation, "split_rows": scorer.split_rows}

    def score(self, samples: Samples) -> Record:
        """Its time includes that of the samples, whenever they were drawn."""
        started, fields = time.perf_counter(), _measure(self, samples)
        return self._record(samples.seconds + time.perf_counter() - started, **fields)


def sample_digest(sample: Table) -> str:
    return sample.digest()[:16]


def _defined(scores: dict[str, float]) -> dict[str, float]:
    return {key: value for key, value in scores.items() if not math.isnan(value)}


def rounded(scores: dict[str, float]) -> dict[str, float]:
    """As a record keeps them. A metric that is undefined is left out."""
    return {key: round(value, 6) for key, value in _defined(scores).items()}


_LAST_SCORER: dict[tuple[str, int, int | None], "Scorer"] = {}


def scorer_of(job: Job) -> "Scorer":
    """A worker's next job is mostly on the same split, so what real rows achieve there is kept for it."""
    # The learners take seconds to import, and only workers need them.
    from tabfrontier.bench.metrics.scorer import Scorer

    if (key := (job.dataset.digest, job.seed, job.train_rows)) not in _LAST_SCORER:
        _LAST_SCORER.clear()
        rows = split(job.dataset.table, job.seed, job.train_rows)
        _LAST_SCORER[key] = Scorer(*rows, job.seed, job.real_on_validation)
    return _LAST_SCORER[key]


def _measure(job: Job, samples: Samples) -> dict[str, Any]:
    scorer, spec, drawn = scorer_of(job), job.sampling.generator, samples.checkpoints
    scored = [scorer.for_choosing(scorer.train.with_values(each.values)) for each in drawn]
    chosen = {rule.pick([rounded(each.validation) for each in scored]) for rule in (Selection(), BALANCED)}
    checkpoints = []
    for index, (sample, scores) in enumerate(zip(drawn, scored, strict=True)):
        if job.all_metrics or sample.step in spec.all_metrics_at or (index in chosen and not spec.headline_only):
            scorer.add_details(scores)
        elif index in chosen:
            scorer.add_quality(scores)
        withheld = {} if sample.near_share is None else {WITHHELD: sample.near_share}
        checkpoints.append(
            CheckpointScores(
                step=sample.step,
                train_seconds=round(sample.train_seconds, 3),
                sample_seconds=round(sample.sample_seconds, 3),
                score_seconds=round(scores.seconds, 3),
                sample_digest=sample_digest(scores.rows),
                validation=rounded({key: scores.validation.get(key, math.nan) for key in VALIDATION_KEYS}),
                test=rounded(scores.test | withheld | sample.counts),
            )
        )
    return {
        "checkpoints": checkpoints,
        "split_rows": scorer.split_rows,
        "core_share": round(samples.core_seconds / samples.seconds, 3),
    }
