"""The jobs of a run: datasets x generators x seeds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import TypeVar

from tabfrontier.bench.plugins.generator_spec import GeneratorSpec
from tabfrontier.bench.runs.jobs import Job
from tabfrontier.bench.runs.records import generators as stored
from tabfrontier.bench.runs.runner import Runner
from tabfrontier.bench.runs.store import Store
from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.synthesis.handling import Handling
from tabfrontier.bench.tables.datasets import Dataset

Data = TypeVar("Data")


def require_distinct(names: Sequence[str]) -> None:
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"The name {repeated[0]!r} is used twice.")


def schedule(
    datasets: Sequence[Data], generators: Sequence[tuple[GeneratorSpec, int]]
) -> Iterator[tuple[Data, GeneratorSpec | None, int]]:
    """Seed by seed, so that a run cut short still has whole seeds. None stands for the real rows."""
    for seed in range(max((seeds for _, seeds in generators), default=0)):
        running = [spec for spec, seeds in generators if seed < seeds]
        yield from ((dataset, generator, seed) for dataset in datasets for generator in (None, *running))


def _entry(dataset: Dataset, train_rows: int | None) -> stored.DatasetEntry:
    table = dataset.table
    assert table.target is not None
    return stored.DatasetEntry(
        rows=len(table),
        columns=len(table.names),
        task="classification" if table.is_classification else "regression",
        target=table.names[table.target],
        credit=dataset.credit,
        cut_from=dataset.cut_from,
        train_rows=dataset.train_rows or train_rows,
    )


def _with_real_scores(jobs: Sequence[Job], store: Store) -> list[Job]:
    """Where a split's real rows have been scored already, no worker need fit their models again."""
    known = {
        (job.dataset.name, job.seed): stored.Record.load(path).real_on_validation
        for job in jobs
        if job.generator is None and (path := store.find(job))
    }
    return [replace(job, real_on_validation=known.get((job.dataset.name, job.seed), {})) for job in jobs]


@dataclass(frozen=True)
class Plan:
    title: str
    datasets: Sequence[Dataset]
    generators: Sequence[tuple[GeneratorSpec, int]]
    """Each with its number of seeds."""
    sample_rows: int = 2_500
    train_rows: int | None = None
    all_metrics: bool = False
    scale: str = ""
    handling: Handling = field(default_factory=Handling)
    finalists: Sequence[GeneratorSpec] | None = None
    """If given, `generators` get the first seed alone, and these single checkpoints of theirs get the others."""

    def __post_init__(self) -> None:
        require_distinct([stored.REAL, *(spec.label for spec, _ in self.generators)])
        require_distinct([dataset.name for dataset in self.datasets])
        if not self.jobs():
            raise InputError("A run needs at least one generator, one dataset and one seed.")

    def _schedule(self) -> Iterator[tuple[Dataset, GeneratorSpec | None, int]]:
        for dataset, spec, seed in schedule(self.datasets, self.generators):
            if self.finalists is None or spec is None or seed == 0:
                yield dataset, spec, seed
        # A finalist's seeds take equally long, so side by side they leave no worker waiting for the other.
        seeds = {spec.label: count for spec, count in self.generators}
        for spec in self.finalists or ():
            yield from product(self.datasets, [spec], range(1, seeds[spec.label]))

    def jobs(self) -> list[Job]:
        return [
            Job(
                dataset,
                generator,
                seed,
                self.sample_rows,
                dataset.train_rows or self.train_rows,
                self.all_metrics,
                self.handling,
            )
            for dataset, generator, seed in self._schedule()
        ]

    def manifest(self, comparison: stored.Comparison | None = None) -> stored.Manifest:
        return stored.Manifest(
            title=self.title,
            scale=self.scale,
            sample_rows=self.sample_rows,
            datasets={dataset.name: _entry(dataset, self.train_rows) for dataset in self.datasets},
            generators={
                spec.label: stored.GeneratorEntry(knob=spec.knob, control=spec.control) for spec, _ in self.generators
            },
            jobs=[
                stored.JobEntry(dataset=job.dataset.name, generator=job.label, seed=job.seed, record=job.path)
                for job in self.jobs()
            ],
            comparison=comparison,
        )

    def run(self, runner: Runner, comparison: stored.Comparison | None = None) -> list[stored.Record]:
        self.manifest(comparison).save(runner.store.folder / stored.MANIFEST)
        jobs = self.jobs()
        with runner.executor.opened(len(jobs)) as executor:
            runner = replace(runner, executor=executor)
            # A head waits until its bare generator's samples are cached, or both would train it.
            if any(job.generator and job.sampling.bare and job.sampling.is_cached for job in jobs):
                first = [job for job in jobs if not (job.generator and job.sampling.bare)]
                runner.complete(_with_real_scores(first, runner.store))
            return runner.complete(_with_real_scores(jobs, runner.store))


def describe_job(dataset: str, generator: GeneratorSpec | None, seed: int) -> str:
    label, steps = (generator.label, ",".join(map(str, generator.steps))) if generator else (stored.REAL, "-")
    return "\t".join([dataset, label, f"seed {seed}", steps])
