"""Where jobs run: in local processes, or on a Dask cluster. Either way each is isolated and limited."""

from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from dataclasses import dataclass
from functools import cache, partial
from importlib.util import find_spec
from typing import Any

from bench.errors import GeneratorError, InputError
from bench.isolation import Failure, Limits, Pool
from bench.registry import install_command

CONNECT_SECONDS = 10
BATCH = 20
Outcomes = Generator[tuple[int, Any], None, None]


@dataclass(frozen=True)
class Executor:
    limits: Limits
    jobs: int | None = None
    """Local processes; by default, one a core."""
    scheduler: str | None = None

    def __post_init__(self) -> None:
        given = {"number of jobs": self.jobs, "timeout": self.limits.seconds, "memory limit": self.limits.memory_gib}
        for name, value in given.items():
            if value is not None and not value > 0:
                raise InputError(f"The {name} must be more than 0, not {value:g}.")

    def map(self, function: Callable[[Any], Any], arguments: Sequence[Any]) -> Outcomes:
        """Yields (position, result or `Failure`) in the order of finishing."""
        if arguments:
            yield from (self._on_dask if self.scheduler else self._locally)(function, arguments)

    def map_or_raise(self, function: Callable[[Any], Any], arguments: Sequence[Any], what: str) -> Iterator[Any]:
        """For many small tasks, which go out in batches. Results come in order, and a failure ends them."""
        batches = [arguments[start : start + BATCH] for start in range(0, len(arguments), BATCH)]
        early, due = {}, 0
        with closing(self.map(partial(_each, function), batches)) as outcomes:
            for position, outcome in outcomes:
                if isinstance(outcome, Failure):
                    raise GeneratorError(f"{what} failed. {outcome.reason}")
                early[position] = outcome
                while due in early:
                    yield from early.pop(due)
                    due += 1

    def _locally(self, function: Callable[[Any], Any], arguments: Sequence[Any]) -> Outcomes:
        from joblib import cpu_count  # Unlike os.cpu_count, it knows of container and affinity limits.

        size = min(self.jobs or cpu_count(), len(arguments))
        with ThreadPoolExecutor(size) as threads, closing(Pool(size)) as pool:
            futures = {threads.submit(pool.call, function, item, self.limits): at for at, item in enumerate(arguments)}
            try:
                for future in as_completed(futures):
                    yield futures.pop(future), future.result()
            finally:
                threads.shutdown(wait=False, cancel_futures=True)

    def _on_dask(self, function: Callable[[Any], Any], arguments: Sequence[Any]) -> Outcomes:
        if find_spec("distributed") is None:
            raise InputError(f"--scheduler needs Dask. Run: {install_command(['distributed'])}")
        import distributed

        try:
            client = distributed.Client(self.scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {self.scheduler}: {error}") from error
        with client:
            futures = {
                client.submit(_call_on_worker, function, item, self.limits, pure=False): at
                for at, item in enumerate(arguments)
            }
            for future in distributed.as_completed(list(futures), loop=client.loop):
                try:
                    outcome = future.result()
                except Exception as error:
                    outcome = Failure(f"The cluster lost the job: {type(error).__name__}.")
                yield futures[future], outcome
                future.release()


def _each(function: Callable[[Any], Any], arguments: Sequence[Any]) -> list[Any]:
    return list(map(function, arguments))


@cache
def _worker_pool() -> Pool:
    from distributed import get_worker

    return Pool(get_worker().state.nthreads)


def _call_on_worker(function: Callable[[Any], Any], argument: Any, limits: Limits) -> Any:
    return _worker_pool().call(function, argument, limits)
