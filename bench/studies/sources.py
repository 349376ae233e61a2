"""The study that joins the two papers: compact DiffICL, pretrained at one budget on each source of tables."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import Field, PositiveInt

from tabfrontier.bench.plugins.generator_spec import GeneratorSpec, resolve
from tabfrontier.bench.plugins.prior_spec import resolve_prior
from tabfrontier.bench.plugins.registry import FILE_MARK, GENERATORS
from tabfrontier.bench.runs.jobs import Job
from tabfrontier.bench.runs.plan import Plan, describe_job, require_distinct, schedule
from tabfrontier.bench.runs.records.generators import Record
from tabfrontier.bench.runs.runner import Runner
from tabfrontier.bench.runs.store import Store
from tabfrontier.bench.studies.study import Check, Listed, Study
from tabfrontier.bench.support.names import safe_name
from tabfrontier.bench.tables.corpora.sources import place_corpora
from tabfrontier.bench.tables.datasets import dataset_label, load_dataset, paper_datasets

GENERATOR, WHOLE_CONTEXT = "difficl", [100]
REAL_TABLES, UNTRAINED, SHIPPED = "real-tables", "untrained", "shipped"
"""The labels besides the priors'."""


def _label(source: str) -> str:
    return safe_name(Path(source.rpartition(":")[0]).stem if FILE_MARK in source else source)


def _headless(label: str, **options: Any) -> GeneratorSpec:
    """The head is fitted to the table at hand, so it would hide what pretraining does for utility."""
    return resolve(GENERATOR, options, WHOLE_CONTEXT, label)


@dataclass(frozen=True)
class _PairedPlan(Plan):
    """Weights from pretraining seed n are scored on split n, so the seeds' spread includes both."""

    trained: Mapping[tuple[str, int], GeneratorSpec] = field(default_factory=dict)

    def jobs(self) -> list[Job]:
        return [
            replace(job, generator=self.trained.get((job.label, job.seed), job.generator)) for job in super().jobs()
        ]


class SourceStudy(Study):
    title: str = "DiffICL pretrained on each source"
    scale: str = ""
    datasets: list[str] = Field(default_factory=paper_datasets)
    seeds: PositiveInt
    """Each one seeds a pretraining run, and the split that it is scored on."""
    sample_rows: int = 2_500
    priors: list[str]
    real: list[str] = []
    preset: dict[str, Any] = {}
    """Changes to the compact preset, for pretraining only."""

    def place_corpora(self, folder: Path) -> None:
        self.real = place_corpora(self.real, folder)

    def corpora_read(self) -> list[str]:
        return self.real

    @property
    def _sources(self) -> list[str]:
        return [*self.priors, *[REAL_TABLES] * bool(self.real)]

    def _generators(self) -> list[tuple[GeneratorSpec, int]]:
        # The references have the network that is pretrained here, which is not the default one.
        controls = [_headless(UNTRAINED, weights="compact", pretraining="none"), _headless(SHIPPED, weights="compact")]
        return [(spec, self.seeds) for spec in (*(_headless(_label(each)) for each in self._sources), *controls)]

    def checks(self) -> Iterator[Check]:
        yield from super().checks()
        yield from (partial(resolve_prior, name) for name in self.priors)
        yield partial(resolve, GENERATOR, {"settings": self.preset})
        yield lambda: require_distinct([spec.label for spec, _ in self._generators()])

    def listing(self, store: Store, data_dir: Path | None) -> Iterator[Listed]:
        for seed in range(self.seeds):
            yield from ((f"pretraining on {source}\tseed {seed}", None) for source in self._sources)
        for name, spec, seed in schedule(self.datasets, self._generators()):
            yield describe_job(dataset_label(name), spec, seed), None

    def _pretrained(self, source: str, seed: int, runner: Runner) -> GeneratorSpec:
        folder = runner.store.folder / "weights" / (name := f"{_label(source)}-seed{seed}")
        if not folder.exists():
            runner.store.inherit(f"weights/{name}/*")
        priors, corpora = ([], list(map(Path, self.real))) if source == REAL_TABLES else ([source], [])
        pretrain = GENERATORS.find(GENERATOR).load().pretrain
        settings = pretrain(self.preset | {"training.priors": priors}, corpora, folder, seed, runner.console)
        spec = _headless(_label(source), settings=settings, weights=str(folder))
        return replace(spec, options=spec.options | {"weights": name}, local_options={"weights": str(folder.resolve())})

    def compute(self, runner: Runner, data_dir: Path | None) -> list[Record]:
        datasets = [load_dataset(name, data_dir) for name in self.datasets]
        trained = {
            (_label(source), seed): self._pretrained(source, seed, runner)
            for seed in range(self.seeds)
            for source in self._sources
        }
        plan = _PairedPlan(
            self.title, datasets, self._generators(), self.sample_rows, scale=self.scale, trained=trained
        )
        # The new weights are on this machine alone.
        return plan.run(replace(runner, executor=runner.executor.local()))
