"""How far the work has come, and the time left: a live line on a terminal, and otherwise a line now and then.

Any code may call `track` or `counting`. They are silent unless a caller, however far up, is inside `showing`.
"""

from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from datetime import timedelta
from threading import Event, Thread
from time import monotonic
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:  # A generator's own environment may have no rich.
    from rich.console import Console

LINE_SECONDS = 10
Item = TypeVar("Item")


class Count:
    def __init__(self, what: str, total: int | None) -> None:
        self.what, self.total, self.done, self._started = what, total, 0, monotonic()

    @property
    def timing(self) -> str:
        seconds = monotonic() - self._started
        if self.done and self.total:
            return f"about {timedelta(seconds=round(seconds * max(0, self.total / self.done - 1)))} left"
        return f"{timedelta(seconds=round(seconds))} so far"

    def __str__(self) -> str:
        return f"{self.what}: {f'{self.done:,} of {self.total:,}, ' if self.total else ''}{self.timing}"


class _Counts(list[Count]):
    def __rich__(self) -> str:
        return "; ".join(map(str, self))


_shown: ContextVar[tuple["Console", _Counts] | None] = ContextVar("shown", default=None)


@contextmanager
def showing(console: "Console") -> Iterator[None]:
    counts, ended = _Counts(), Event()

    def write_lines() -> None:
        while not ended.wait(LINE_SECONDS):
            if counts and not console.is_terminal:
                console.print(counts)

    Thread(target=write_lines, daemon=True).start()
    token = _shown.set(None if console.quiet else (console, counts))
    try:
        yield
    finally:
        _shown.reset(token)
        ended.set()


@contextmanager
def counting(what: str, total: int | None = None) -> Iterator[Count]:
    """For work that is no `for` loop: raise `done` as it goes. With no `total`, only the time so far is shown."""
    console, counts = _shown.get() or (None, _Counts())
    counts.append(count := Count(what, total))
    try:
        with console.status(counts) if console and console.is_terminal and len(counts) == 1 else nullcontext():
            yield count
    finally:
        counts.remove(count)


def track(items: Iterable[Item], what: str, total: int | None = None) -> Iterator[Item]:
    """Yields `items`. Give `total` if they have no length. Loops may nest."""
    with counting(what, len(items) if total is None and isinstance(items, Sized) else total) as count:
        for item in items:
            yield item
            count.done += 1
