"""The first half of a job: training a generator on one split, and drawing each checkpoint's rows."""

import stat
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from tabfrontier.bench.metrics.near_rows import NearRows
from tabfrontier.bench.plugins.generator_spec import GeneratorSpec
from tabfrontier.bench.runs import sample_cache
from tabfrontier.bench.runs.code_digest import code_digest
from tabfrontier.bench.runs.executors import Stages
from tabfrontier.bench.runs.isolation import Failure
from tabfrontier.bench.runs.sample_cache import Sample, Samples
from tabfrontier.bench.support.clock import Stopwatch
from tabfrontier.bench.support.packages import package_versions
from tabfrontier.bench.support.stored import key_of
from tabfrontier.bench.synthesis.checkpoints import train
from tabfrontier.bench.synthesis.handling import Handling
from tabfrontier.bench.synthesis.head import target_head
from tabfrontier.bench.synthesis.head.target_head import TargetHead
from tabfrontier.bench.synthesis.protection.guard import RowGuard
from tabfrontier.bench.synthesis.release.drawing import KeepsCopying
from tabfrontier.bench.synthesis.release.releaser import Release, Releaser
from tabfrontier.bench.tables.codec import Codec
from tabfrontier.bench.tables.datasets import Dataset
from tabfrontier.bench.tables.public import is_public
from tabfrontier.bench.tables.split import split
from tabfrontier.bench.tables.table import Table

REVISION = 1
"""Part of every sample's key. Raise it if rows or timings change through code that `code_digest` does not read."""


def _stamp(option: str) -> tuple[int, int] | None:
    """Tells when a file that an option names, such as weights, has been replaced."""
    try:
        status = Path(option).stat()
    except (OSError, ValueError):
        return None
    return (status.st_size, status.st_mtime_ns) if stat.S_ISREG(status.st_mode) else None


@dataclass(frozen=True)
class Sampling:
    dataset: Dataset
    generator: GeneratorSpec
    seed: int
    sample_rows: int
    train_rows: int | None = None
    handling: Handling = field(default_factory=Handling)

    @property
    def is_cached(self) -> bool:
        """A table that is being protected is a user's own, whatever it holds."""
        return is_public(self.dataset) and not self.handling.protects

    @property
    def bare(self) -> "Sampling | None":
        """The sampling whose rows need only a head. Under rules, a head's draw decides which rows are drawn again."""
        if not self.generator.has_head or self.handling.round(self.generator).recodes:
            return None
        return replace(self, generator=replace(self.generator, has_head=False))

    @property
    def configuration(self) -> dict[str, Any]:
        """All that decides the rows, and nothing that decides only their scores."""
        spec = replace(self.generator, all_metrics_at=(), headline_only=False)
        handling = self.handling.round(spec)
        ignored = {"tabfrontier"} | ({"catboost"} - set(spec.packages))
        versions = package_versions((*spec.packages, "lightgbm"))
        return handling.configuration() | {
            "revision": REVISION,
            "data": self.dataset.digest,
            "seed": self.seed,
            "train_rows": self.train_rows,
            "sample_rows": self.sample_rows,
            "generator": spec.configuration(),
            "code": code_digest(spec.plugin, handling != Handling()),
            "files": {name: _stamp(value) for name, value in spec.options.items() if isinstance(value, str)},
            "versions": {name: versions[name] for name in versions.keys() - ignored},
        }

    def releasers(self, real: Table, steps: Sequence[int]) -> list[Releaser]:
        """Trains on `real`, and gives each checkpoint the protection that its rows would be delivered with."""
        handling = self.handling.round(self.generator)
        checkpoints = train(self.generator.build(), real, steps, self.seed, handling)
        if not handling.protects:
            return list(map(Releaser, checkpoints))
        started = time.perf_counter()
        guard, near = RowGuard.fit(self.dataset.table, handling.public), NearRows(real)
        guarding = time.perf_counter() - started
        return [Releaser(replace(c, train_seconds=c.train_seconds + guarding), guard, near) for c in checkpoints]

    def scored_rows(self, releaser: Releaser) -> Release:
        """Near-copies stay in, or withholding them would hide a generator that leaks."""
        try:
            return releaser.unfiltered(self.sample_rows, self.seed)
        except KeepsCopying:
            return Release(releaser.checkpoint.sample(self.sample_rows, self.seed), [], near_share=1.0)

    def draw(self) -> Samples:
        self.generator.build().prepare()
        watch, drawn = Stopwatch(), []
        real = split(self.dataset.table, self.seed, self.train_rows).train
        for releaser in self.releasers(real, self.generator.steps):
            checkpoint, started = releaser.checkpoint, time.perf_counter()
            rows, _, near_share = self.scored_rows(releaser)
            seconds = time.perf_counter() - started
            counts, withheld = dict(checkpoint.generator.sample_counts()), near_share if releaser.near else None
            drawn.append(Sample(checkpoint.step, rows.values, counts, checkpoint.train_seconds, seconds, withheld))
        return Samples(drawn, watch.seconds, watch.core_seconds)

    def then(self, score: Callable[[Samples], Any]) -> Stages:
        """Gives the samples to `score` on a worker. Those of a user's own table never leave that worker."""
        if self.bare:
            return (yield from self.bare.then(partial(self._add_head_and, score)))
        if not self.is_cached:
            return (yield partial(self._draw_and, score))
        if (samples := sample_cache.find(key := key_of(self.configuration))) is None:
            if isinstance(samples := (yield self.draw), Failure):
                return samples
            sample_cache.keep(key, samples)
        return (yield partial(score, samples))

    def _draw_and(self, score: Callable[[Samples], Any]) -> Any:
        return score(self.draw())

    def _add_head_and(self, score: Callable[[Samples], Any], bare: Samples) -> Any:
        target_head.prepare()
        watch, real = Stopwatch(), split(self.dataset.table, self.seed, self.train_rows).train
        codec = Codec.fit(real)
        if (head := TargetHead.fit(real, codec, self.seed)) is None:
            return score(bare)
        fitting, drawn = watch.seconds, []
        for each in bare.checkpoints:
            started = time.perf_counter()
            values = head.redraw(real.with_values(each.values), codec, self.seed).values
            training, sampling = each.train_seconds + fitting, each.sample_seconds + time.perf_counter() - started
            drawn.append(each._replace(values=values, train_seconds=training, sample_seconds=sampling))
        return score(Samples(drawn, bare.seconds + watch.seconds, bare.core_seconds + watch.core_seconds))
