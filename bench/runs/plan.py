"""Plans a run's jobs, skips those that have a record, and stores each result as it arrives."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from operator import methodcaller
from pathlib import Path
from typing import TypeVar

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

from tabfrontier.bench.runs import records
from tabfrontier.bench.tables.datasets import Dataset
from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.runs.executors import Executor
from tabfrontier.bench.support.atomic import copy_file
from tabfrontier.bench.runs.isolation import Failure
from tabfrontier.bench.runs.jobs import Job
from tabfrontier.bench.runs.records import REAL, Comparison, DamagedFile, GeneratorEntry, JobEntry, Manifest
from tabfrontier.bench.plugins.registry import GeneratorSpec
from tabfrontier.bench.support.wording import counted
from tabfrontier.bench.runs.work import Work

Data = TypeVar("Data")


def require_distinct(names: Sequence[str]) -> None:
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"The name {repeated[0]!r} is used twice.")


def schedule(
    datasets: Sequence[Data], generators: Sequence[GeneratorSpec], seeds: int, fewer_seeds: Mapping[str, int]
) -> Iterator[tuple[Data, GeneratorSpec | None, int]]:
    """Seed by seed, so that a run cut short still has whole seeds. None stands for the real rows."""
    for seed in range(seeds):
        if running := [spec for spec in generators if seed < fewer_seeds.get(spec.label, seeds)]:
            yield from ((dataset, generator, seed) for dataset in datasets for generator in (None, *running))


@dataclass(frozen=True)
class Plan:
    title: str
    datasets: Sequence[Dataset]
    generators: Sequence[GeneratorSpec]
    seeds: int
    sample_rows: int = 2_500
    train_rows: int | None = None
    all_metrics: bool = False
    scale: str = ""
    fewer_seeds: Mapping[str, int] = field(default_factory=dict)
    """For some generators, by label."""

    def __post_init__(self) -> None:
        require_distinct([REAL, *(generator.label for generator in self.generators)])
        require_distinct([dataset.name for dataset in self.datasets])
        if not self.generators or not self.datasets or self.seeds < 1:
            raise InputError("A run needs at least one generator, one dataset and one seed.")

    def jobs(self) -> list[Job]:
        return [
            Job(dataset, generator, seed, self.sample_rows, dataset.train_rows or self.train_rows, self.all_metrics)
            for dataset, generator, seed in schedule(self.datasets, self.generators, self.seeds, self.fewer_seeds)
        ]

    def manifest(self, comparison: Comparison | None = None) -> Manifest:
        return Manifest(
            title=self.title,
            scale=self.scale,
            sample_rows=self.sample_rows,
            datasets={dataset.name: dataset.entry(self.train_rows) for dataset in self.datasets},
            generators={spec.label: GeneratorEntry(knob=spec.knob, control=spec.control) for spec in self.generators},
            jobs=[
                JobEntry(dataset=job.dataset.name, generator=job.label, seed=job.seed, record=job.path)
                for job in self.jobs()
            ],
            comparison=comparison,
        )


def describe_job(dataset: str, generator: GeneratorSpec | None, seed: int) -> str:
    label, steps = (generator.label, ",".join(map(str, generator.steps))) if generator else (REAL, "-")
    return "\t".join([dataset, label, f"seed {seed}", steps])


def is_done(job: Work, *folders: Path) -> bool:
    """Failures are tried again, since their cause may have been the machine."""
    for folder in folders:
        with suppress(FileNotFoundError, DamagedFile):
            if records.load(job.record_type, folder / job.path).failure is None:
                return True
    return False


def adopt_records(jobs: Sequence[Work], out: Path, others: Sequence[Path]) -> None:
    """A job that another study has already run is not run again."""
    for job in jobs:
        if not is_done(job, out) and (holder := next((each for each in others if is_done(job, each)), None)):
            copy_file(holder / job.path, out / job.path)


def execute(jobs: Sequence[Work], out: Path, executor: Executor, console: Console) -> None:
    distinct = {job.path: job for job in jobs}
    pending = [job for job in distinct.values() if not is_done(job, out)]
    done = len(distinct) - len(pending)
    console.print(f"{counted(len(distinct), 'job')}: {done} already recorded, {len(pending)} to run.")
    columns = (*Progress.get_default_columns(), MofNCompleteColumn(), TimeElapsedColumn())
    with (
        Progress(*columns, console=console, disable=not console.is_terminal, redirect_stdout=False) as progress,
        closing(executor.map(methodcaller("run"), pending)) as outcomes,
    ):
        bar = progress.add_task("Jobs", total=len(distinct), completed=done)
        for finished, (position, outcome) in enumerate(outcomes, start=done + 1):
            job = pending[position]
            if isinstance(outcome, Failure):
                outcome = job.failed(outcome)
            records.save(outcome, out / job.path)
            progress.advance(bar)
            if outcome.failure or not console.is_terminal:
                ending = f"FAILED. {outcome.failure}" if outcome.failure else f"{outcome.seconds:.1f} s"
                console.print(f"[{finished}/{len(distinct)}] {job.title}: {ending}")
