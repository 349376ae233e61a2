"""Runs the jobs that have no record, and stores each result as it arrives."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass

from rich.console import Console

from tabfrontier.bench.runs.executors import Executor
from tabfrontier.bench.runs.isolation import Failure
from tabfrontier.bench.runs.store import Store
from tabfrontier.bench.runs.work import RecordType, Work
from tabfrontier.bench.support.progress import counting, showing
from tabfrontier.bench.support.wording import counted


@dataclass(frozen=True)
class Runner:
    store: Store
    executor: Executor
    console: Console

    def complete(self, jobs: Sequence[Work[RecordType]]) -> list[RecordType]:
        """Each job's record, which may be of a failure."""
        console, distinct = self.console, {job.path: job for job in jobs}
        pending = [job for job in distinct.values() if not self.store.adopt(job)]
        done = len(distinct) - len(pending)
        console.print(f"{counted(len(distinct), 'job')}: {done} already recorded, {len(pending)} to run.")
        with (
            showing(console),
            counting("Jobs", len(pending)) as count,
            closing(self.executor.drive([job.stages() for job in pending])) as outcomes,
        ):
            for position, outcome in outcomes:
                job = pending[position]
                if isinstance(outcome, Failure):
                    outcome = job.failed(outcome)
                outcome.save(self.store.folder / job.path)
                count.done += 1
                if outcome.failure or not console.is_terminal:
                    ending = f"FAILED. {outcome.failure}" if outcome.failure else f"{outcome.seconds:.1f} s"
                    console.print(f"[{done + count.done}/{len(distinct)}, {count.timing}] {job.title}: {ending}")
        return [self.store.record_of(job) for job in jobs]
