"""Where jobs run: in local processes, or on a Dask cluster. Either way each is isolated and limited."""

from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import cache, partial
from operator import call
from queue import SimpleQueue
from threading import Lock
from typing import Any

from tabfrontier.bench.runs.cluster import connect
from tabfrontier.bench.runs.isolation import Failure, Pool
from tabfrontier.bench.support.errors import GeneratorError, InputError

BATCH = 20
_MAKING_POOL = Lock()
Submit = Callable[[Callable[[Any], Any], Any, float, float | None], Future[Any]]
Stages = Generator[Callable[[], Any], Any, Any]
"""A job as this process sees it. It yields each task for a worker, is sent the result or `Failure`, and returns one."""


def one_stage(task: Callable[[], Any]) -> Stages:
    return (yield task)


@dataclass(frozen=True)
class Executor:
    timeout: float | None = None
    """Of a job, in seconds; by default, an hour."""
    memory_gib: float | None = None
    """Of a job; by default, an equal share of 80% of the memory that this process may use."""
    jobs: int | None = None
    """Local processes; by default, one a core."""
    scheduler: str | None = None
    """A Dask scheduler's address, or a TOML file that describes a SLURM or PBS cluster."""
    _submit: Submit | None = None
    _width: int = 2_000
    """Enough jobs to keep every worker busy. A cluster's size is not known, and may change."""
    _refusal: Future[str] = field(default_factory=Future)
    """Gets the words of a queue that will not take our batch jobs."""

    def __post_init__(self) -> None:
        given = {"number of jobs": self.jobs, "timeout": self.timeout, "memory limit": self.memory_gib}
        for name, value in given.items():
            if value is not None and not value > 0:
                raise InputError(f"The {name} must be more than 0, not {value:g}.")

    def local(self) -> "Executor":
        return Executor(self.timeout, self.memory_gib, self.jobs)

    @contextmanager
    def opened(self, most_at_once: int = 2**31) -> Iterator["Executor"]:
        """Keeps the same workers, with their imports and caches, for every `map` in the block."""
        from joblib import cpu_count  # Unlike os.cpu_count, it knows of container and affinity limits.

        if self._submit:
            yield self
        elif self.scheduler:
            with ExitStack() as opened:
                # Not before the first job, so that bad input is refused before any batch job is submitted.
                refusal: Future[str] = Future()
                client = cache(partial(opened.enter_context, connect(self.scheduler, refusal)))
                yield replace(self, _submit=lambda *work: _submit_to_dask(client(), *work), _refusal=refusal)
        else:
            size = min(self.jobs or cpu_count(), most_at_once)
            with ThreadPoolExecutor(size) as threads, closing(Pool(size)) as pool:
                yield replace(self, _submit=lambda *work: threads.submit(pool.call, *work), _width=2 * size)

    def begin(self, task: Callable[[], Any]) -> Callable[[], Any]:
        """Starts one task on open workers. What is returned waits for its result or `Failure`."""
        return partial(self._awaited, self._future_of(task))

    def map(self, function: Callable[[Any], Any], arguments: Sequence[Any]) -> Generator[tuple[int, Any], None, None]:
        """Yields (position, result or `Failure`) in the order of finishing."""
        return self.drive([one_stage(partial(function, item)) for item in arguments], len(arguments))

    def drive(self, jobs: Sequence[Stages], begun: int | None = None) -> Generator[tuple[int, Any], None, None]:
        """Yields (position, result) in the order of finishing. At most `begun` jobs are under way, and hold memory."""
        with self.opened(len(jobs) or 1) as executor:
            ended: SimpleQueue[Future[Any]] = SimpleQueue()
            executor._refusal.add_done_callback(ended.put)
            futures: dict[Future[Any], int] = {}
            waiting, most = deque(range(len(jobs))), begun or executor._width
            try:
                while waiting or futures:
                    if waiting and len(futures) < most:
                        position, outcome = waiting.popleft(), None
                    elif (future := ended.get()) is executor._refusal:
                        raise InputError(future.result())
                    else:
                        position, outcome = futures.pop(future), self._outcome_of(future)
                    try:
                        task = jobs[position].send(outcome)
                    except StopIteration as end:
                        yield position, end.value
                    else:
                        futures[future := executor._future_of(task)] = position
                        future.add_done_callback(ended.put)
            finally:
                for future in futures:
                    future.cancel()

    def _future_of(self, task: Callable[[], Any]) -> Future[Any]:
        assert self._submit
        return self._submit(call, task, self.timeout or 3_600, self.memory_gib)

    def _awaited(self, future: Future[Any]) -> Any:
        wait([future, self._refusal], return_when=FIRST_COMPLETED)
        if self._refusal.done():
            raise InputError(self._refusal.result())
        return self._outcome_of(future)

    def _outcome_of(self, future: Future[Any]) -> Any:
        try:
            return future.result()
        except Exception as error:
            if not self.scheduler:
                raise
            return Failure(f"The cluster lost the job: {type(error).__name__}.")

    def map_or_raise(
        self, function: Callable[[Any], Any], arguments: Sequence[Any], what: str, batch: int = BATCH
    ) -> Iterator[Any]:
        """For many small tasks, which go out in batches. Results come in order, and a failure ends them."""
        batches = [arguments[start : start + batch] for start in range(0, len(arguments), batch)]
        early, due = {}, 0
        with closing(self.map(partial(_each, function), batches)) as outcomes:
            for position, outcome in outcomes:
                if isinstance(outcome, Failure):
                    raise GeneratorError(f"{what} failed. {outcome.reason}")
                early[position] = outcome
                while due in early:
                    yield from early.pop(due)
                    due += 1


def _each(function: Callable[[Any], Any], arguments: Sequence[Any]) -> list[Any]:
    return list(map(function, arguments))


def _submit_to_dask(client: Any, *work: Any) -> Future[Any]:
    return client.get_executor(pure=False).submit(_call_on_worker, *work)


@cache
def _worker_pool() -> Pool:
    from distributed import get_client, get_worker

    worker = get_worker()
    # Workers that share a host take its GPUs in turn.
    here = f"{worker.address.rpartition(':')[0]}:"
    threads = get_client().nthreads()
    before = sum(threads[address] for address in threads if address.startswith(here) and address < worker.address)
    return Pool(worker.state.nthreads, before, worker.memory_manager.memory_limit)


def _call_on_worker(*work: Any) -> Any:
    with _MAKING_POOL:
        pool = _worker_pool()
    return pool.call(*work)
