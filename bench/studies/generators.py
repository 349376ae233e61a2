"""The study of generators on datasets, over several seeds."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Self

from pydantic import Field, PositiveInt

from tabfrontier.bench.plugins.generator_spec import GeneratorSpec, resolve, split_wrappers
from tabfrontier.bench.plugins.registry import beside
from tabfrontier.bench.runs.plan import Plan, describe_job, require_distinct, schedule
from tabfrontier.bench.runs.records.generators import Record
from tabfrontier.bench.runs.runner import Runner
from tabfrontier.bench.runs.store import Store
from tabfrontier.bench.studies.study import Check, Listed, Study
from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.support.settings_files import Settings
from tabfrontier.bench.tables.datasets import dataset_label, load_dataset, paper_datasets
from tabfrontier.bench.tables.limits import MAX_ROWS, MIN_ROWS_TO_TRAIN


class GeneratorSettings(Settings):
    use: str | None = None
    steps: list[int] | None = None
    options: dict[str, Any] = {}
    all_metrics_at: list[int] = []
    headline_only: bool = False
    """Skips the metrics that only the DiffICL paper's tables need."""
    seeds: PositiveInt | None = None
    """Fewer than the study's, for a generator that is slow."""

    def resolved(self, name: str) -> GeneratorSpec:
        spec = resolve(self.use or name, self.options, self.steps, name if self.use else None)
        if strays := set(self.all_metrics_at) - set(spec.steps):
            raise InputError(f"{name}: all_metrics_at names {min(strays)}, which is not among its steps.")
        return replace(spec, all_metrics_at=tuple(sorted(self.all_metrics_at)), headline_only=self.headline_only)


class GeneratorStudy(Study):
    kind = "generators"

    title: str = "tabfrontier run"
    scale: str = ""
    """Shown at the top of the report: how this run is smaller than the paper's, if it is."""
    datasets: list[str] = Field(default_factory=paper_datasets)
    generators: dict[str, GeneratorSettings]
    seeds: PositiveInt = 5
    sample_rows: int = Field(default=2_500, ge=MIN_ROWS_TO_TRAIN, le=MAX_ROWS)
    train_rows: int | None = Field(default=None, ge=MIN_ROWS_TO_TRAIN)
    all_metrics: bool = False

    def _settings_of(self, name: str) -> GeneratorSettings:
        """`NAME+head` and `NAME+rules` have NAME's settings unless they have their own, so that the two compare."""
        own, (bare, wrappers) = self.generators.get(name, GeneratorSettings()), split_wrappers(name)
        if own != GeneratorSettings() or (settings := self.generators.get(bare)) is None:
            return own
        return settings.model_copy(update={"use": settings.use and settings.use + "".join(wrappers)})

    def narrowed(self, generators: Sequence[str] = (), datasets: Sequence[str] = (), seeds: int | None = None) -> Self:
        """Named generators and datasets replace the study's lists. Generators that it knows keep its settings."""
        require_distinct(generators)
        # Whoever names a generator gets every metric for it.
        asked = {"headline_only": False} if generators else {}
        chosen = {name: self._settings_of(name).model_copy(update=asked) for name in generators or self.generators}
        changes: dict[str, Any] = {"generators": chosen, "datasets": list(datasets or self.datasets)}
        if seeds is not None:
            alike = {name: each.model_copy(update={"seeds": None}) for name, each in chosen.items()}
            changes |= {"seeds": seeds, "generators": alike}
        return self.model_copy(update=changes)

    def place_plugins(self, folder: Path) -> None:
        for each in self.generators.values():
            each.use = each.use and beside(folder, each.use)

    def checks(self) -> Iterator[Check]:
        yield from (partial(self._settings_of(name).resolved, name) for name in self.generators)

    def _seeds_of_each(self) -> list[tuple[GeneratorSpec, int]]:
        named = {name: self._settings_of(name) for name in self.generators}
        return [(each.resolved(name), min(each.seeds or self.seeds, self.seeds)) for name, each in named.items()]

    def schedule(self) -> Iterator[tuple[str, GeneratorSpec | None, int]]:
        """Its jobs, with no need of the data."""
        return schedule(self.datasets, self._seeds_of_each())

    def plan(self, data_dir: Path | None = None) -> Plan:
        generators, datasets = self._seeds_of_each(), [load_dataset(name, data_dir) for name in self.datasets]
        return Plan(self.title, datasets, generators, self.sample_rows, self.train_rows, self.all_metrics, self.scale)

    def listing(self, store: Store, data_dir: Path | None) -> Iterator[Listed]:
        """Only a dataset that has records is loaded, since their keys depend on its content."""
        folders = {path.name for folder in store.searched for path in folder.glob("records/*")}
        recorded = [name for name in self.datasets if dataset_label(name) in folders]
        jobs = self.narrowed(datasets=recorded).plan(data_dir).jobs() if recorded else []
        done = {describe_job(job.dataset.name, job.generator, job.seed) for job in jobs if store.find(job)}
        for name, spec, seed in self.schedule():
            yield (job := describe_job(dataset_label(name), spec, seed)), job in done

    def compute(self, runner: Runner, data_dir: Path | None) -> list[Record]:
        return self.plan(data_dir).run(runner)
