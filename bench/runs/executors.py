"""Where jobs run: in local processes, or on a Dask cluster. Either way each is isolated and limited."""

from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

from tabfrontier.bench.runs.cluster import connect
from tabfrontier.bench.runs.isolation import Failure, Limits, Pool
from tabfrontier.bench.support.errors import GeneratorError, InputError

BATCH = 20
Outcomes = Generator[tuple[int, Any], None, None]
Mapper = Callable[[Callable[[Any], Any], Sequence[Any], Limits], Outcomes]


@dataclass(frozen=True)
class Executor:
    limits: Limits
    jobs: int | None = None
    """Local processes; by default, one a core."""
    scheduler: str | None = None
    """A Dask scheduler's address, or a TOML file that describes a SLURM or PBS cluster."""
    _mapper: Mapper | None = None

    def __post_init__(self) -> None:
        given = {"number of jobs": self.jobs, "timeout": self.limits.seconds, "memory limit": self.limits.memory_gib}
        for name, value in given.items():
            if value is not None and not value > 0:
                raise InputError(f"The {name} must be more than 0, not {value:g}.")

    @contextmanager
    def opened(self, most_at_once: int = 2**31) -> Iterator["Executor"]:
        """Keeps the same workers, with their imports and caches, for every `map` in the block."""
        from joblib import cpu_count  # Unlike os.cpu_count, it knows of container and affinity limits.

        if self._mapper:
            yield self
        elif self.scheduler:
            with ExitStack() as opened:
                # Not before the first job, so that bad input is refused before any batch job is submitted.
                client = cache(partial(opened.enter_context, connect(self.scheduler)))
                yield replace(self, _mapper=lambda *work: _on_dask(client(), *work))
        else:
            size = min(self.jobs or cpu_count(), most_at_once)
            with ThreadPoolExecutor(size) as threads, closing(Pool(size)) as pool:
                yield replace(self, _mapper=partial(_locally, threads, pool))

    def map(self, function: Callable[[Any], Any], arguments: Sequence[Any]) -> Outcomes:
        """Yields (position, result or `Failure`) in the order of finishing."""
        if arguments:
            with self.opened(len(arguments)) as executor:
                assert executor._mapper
                yield from executor._mapper(function, arguments, self.limits)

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


def _locally(
    threads: ThreadPoolExecutor, pool: Pool, function: Callable[[Any], Any], arguments: Sequence[Any], limits: Limits
) -> Outcomes:
    futures = {threads.submit(pool.call, function, item, limits): at for at, item in enumerate(arguments)}
    try:
        for future in as_completed(futures):
            yield futures.pop(future), future.result()
    finally:
        for future in futures:
            future.cancel()


def _on_dask(client: Any, function: Callable[[Any], Any], arguments: Sequence[Any], limits: Limits) -> Outcomes:
    import distributed

    futures = {
        client.submit(_call_on_worker, function, item, limits, pure=False): at for at, item in enumerate(arguments)
    }
    for future in distributed.as_completed(list(futures), loop=client.loop):
        try:
            outcome = future.result()
        except Exception as error:
            outcome = Failure(f"The cluster lost the job: {type(error).__name__}.")
        yield futures[future], outcome
        future.release()


@cache
def _worker_pool() -> Pool:
    from distributed import get_worker

    return Pool(get_worker().state.nthreads)


def _call_on_worker(function: Callable[[Any], Any], argument: Any, limits: Limits) -> Any:
    return _worker_pool().call(function, argument, limits)
