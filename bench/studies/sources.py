"""The study that joins the two papers: compact DiffICL, pretrained at one budget on each source of tables."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from tabfrontier.adapters.generators.difficl.preset import load_preset
from tabfrontier.bench.tables.datasets import dataset_label, load_dataset
from tabfrontier.bench.runs.executors import Executor
from tabfrontier.bench.support.names import safe_name
from tabfrontier.bench.runs.jobs import Job
from tabfrontier.bench.plugins.prior_spec import resolve_prior
from tabfrontier.bench.plugins.registry import GeneratorSpec, resolve
from tabfrontier.bench.runs.runner import Plan, describe_job, require_distinct, schedule
from tabfrontier.bench.studies.suite import REAL_TABLES, SHIPPED, SOURCES, UNTRAINED, SourceSettings
from tabfrontier._defaults import DEFAULT_TIMEOUT
from tabfrontier._suite.studies import Bench, Check, Listed, Study

WHOLE_CONTEXT = [100]
HEADLESS: dict[str, Any] = {"target_head": False}
"""The head is fitted to the table at hand, so it would hide what pretraining does for utility."""


def _label(source: str) -> str:
    return safe_name(source if ".py:" not in source else Path(source.rpartition(":")[0]).stem)


@dataclass(frozen=True)
class _PairedPlan(Plan):
    """Weights from pretraining seed n are scored on split n, so the seeds' spread includes both."""

    trained: Mapping[tuple[str, int], GeneratorSpec] = field(default_factory=dict)

    def jobs(self) -> list[Job]:
        return [
            replace(job, generator=self.trained.get((job.label, job.seed), job.generator)) for job in super().jobs()
        ]


@dataclass(frozen=True)
class SourceStudy(Study):
    settings: SourceSettings
    name: str = SOURCES

    @property
    def corpora(self) -> list[str]:
        return self.settings.real

    @property
    def _runs(self) -> list[tuple[str, int]]:
        sources = [*self.settings.priors, *[REAL_TABLES] * bool(self.corpora)]
        return [(source, seed) for seed in range(self.settings.seeds) for source in sources]

    def _generators(self) -> list[GeneratorSpec]:
        options = [(_label(source), HEADLESS) for source, seed in self._runs if seed == 0]
        options += [(UNTRAINED, HEADLESS | {"pretraining": "none"}), (SHIPPED, HEADLESS)]
        return [resolve("difficl", each, WHOLE_CONTEXT, label) for label, each in options]

    def checks(self) -> Iterator[Check]:
        yield from super().checks()
        yield from (partial(resolve_prior, name) for name in self.settings.priors)
        yield partial(load_preset("compact").changed, self.settings.preset)
        yield lambda: require_distinct([spec.label for spec in self._generators()])

    def listing(self, bench: Bench) -> Iterator[Listed]:
        yield from ((f"pretraining on {source}\tseed {seed}", None) for source, seed in self._runs)
        for name, spec, seed in schedule(self.settings.datasets, self._generators(), self.settings.seeds, {}):
            yield describe_job(dataset_label(name), spec, seed), None

    def _pretrained(self, source: str, seed: int, bench: Bench) -> GeneratorSpec:
        from tabfrontier.adapters.generators.difficl.pretraining import pretrain

        usual, is_real = load_preset("compact"), source == REAL_TABLES
        preset = usual.changed(self.settings.preset | {"training.priors": [] if is_real else [source]})
        folder = bench.out / SOURCES / "weights" / (name := f"{_label(source)}-seed{seed}")
        if not folder.exists():
            bench.take_over(SOURCES, f"weights/{name}/*")
        corpora = list(map(Path, bench.placed(self.corpora))) if is_real else []
        pretrain(preset, corpora, folder, seed, None, bench.console)
        reading = {"settings": {"sampling.max_context_rows": usual.sampling.max_context_rows}}
        spec = resolve("difficl", HEADLESS | reading | {"weights": str(folder)}, WHOLE_CONTEXT, _label(source))
        return replace(spec, options=spec.options | {"weights": name}, local_options={"weights": str(folder.resolve())})

    def run(self, bench: Bench) -> None:
        settings = self.settings
        plan = _PairedPlan(
            title=settings.title,
            scale=settings.scale,
            datasets=[load_dataset(name, bench.data_dir) for name in settings.datasets],
            generators=self._generators(),
            seeds=settings.seeds,
            sample_rows=settings.sample_rows,
            trained={(_label(source), seed): self._pretrained(source, seed, bench) for source, seed in self._runs},
        )
        # The new weights are on this machine alone.
        bench.run_plan(plan, SOURCES, Executor(bench.limited(DEFAULT_TIMEOUT).limits, bench.executor.jobs))
