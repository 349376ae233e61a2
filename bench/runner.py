"""Plans a run's jobs, skips those that have a record, and stores each result as it arrives."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from operator import methodcaller
from pathlib import Path
from typing import Protocol

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

from bench import records
from bench.datasets import Dataset
from bench.errors import InputError
from bench.executors import Executor
from bench.isolation import Failure
from bench.jobs import Job
from bench.records import REAL, Comparison, DamagedFile, GeneratorEntry, JobEntry, Manifest, Outcome
from bench.registry import GeneratorSpec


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
        labels = [REAL, *(generator.label for generator in self.generators)]
        for names in (labels, [dataset.name for dataset in self.datasets]):
            if repeated := [name for name in names if names.count(name) > 1]:
                raise InputError(f"The name {repeated[0]!r} is used twice.")
        if not self.generators or not self.datasets or self.seeds < 1:
            raise InputError("A run needs at least one generator, one dataset and one seed.")

    def jobs(self) -> list[Job]:
        """Seed by seed, so that a run cut short still has whole seeds."""
        running = [
            [spec for spec in self.generators if seed < self.fewer_seeds.get(spec.label, self.seeds)]
            for seed in range(self.seeds)
        ]
        return [
            Job(dataset, generator, seed, self.sample_rows, self.train_rows, self.all_metrics)
            for seed, specs in enumerate(running)
            for dataset in self.datasets
            for generator in (None, *specs)
            if specs
        ]

    def manifest(self, comparison: Comparison | None = None) -> Manifest:
        return Manifest(
            title=self.title,
            scale=self.scale,
            sample_rows=self.sample_rows,
            datasets={dataset.name: dataset.entry() for dataset in self.datasets},
            generators={spec.label: GeneratorEntry(knob=spec.knob, control=spec.control) for spec in self.generators},
            jobs=[
                JobEntry(dataset=job.dataset.name, generator=job.label, seed=job.seed, record=job.path)
                for job in self.jobs()
            ],
            comparison=comparison,
        )


class Work(Protocol):
    """Any job that leaves one record."""

    @property
    def record_type(self) -> type[Outcome]: ...

    @property
    def path(self) -> str: ...

    @property
    def title(self) -> str: ...

    def run(self) -> Outcome: ...

    def failed(self, failure: Failure) -> Outcome: ...


def is_done(job: Work, out: Path) -> bool:
    """Failures are tried again, since their cause may have been the machine."""
    try:
        return records.load(job.record_type, out / job.path).failure is None
    except (FileNotFoundError, DamagedFile):
        return False


def execute(jobs: Sequence[Work], out: Path, executor: Executor, console: Console) -> None:
    distinct = {job.path: job for job in jobs}
    pending = [job for job in distinct.values() if not is_done(job, out)]
    done = len(distinct) - len(pending)
    console.print(f"{len(distinct)} jobs: {done} already recorded, {len(pending)} to run.")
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
