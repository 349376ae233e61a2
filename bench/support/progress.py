"""How far a loop has come, and the time left: bars on a terminal, and otherwise a line now and then.

Any loop may call `track`. It is silent unless its caller, however far up, is inside `showing`.
"""

from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta
from time import monotonic
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:  # A generator's own environment may have no rich.
    from rich.console import Console
    from rich.progress import Task

LINE_SECONDS = 10
Item = TypeVar("Item")


def _describe(task: "Task") -> str:
    if task.total is None:
        return f"{task.description}: {task.completed:,.0f}"
    text = f"{task.description}: {task.completed:,.0f} of {task.total:,.0f}"
    if task.completed and task.elapsed:
        text += f", about {timedelta(seconds=round(task.elapsed * (task.total / task.completed - 1)))} left"
    return text


class _Display:
    def __init__(self, console: "Console") -> None:
        from rich.progress import BarColumn, Progress, TextColumn

        columns = BarColumn(), TextColumn("{task.fields[text]}", markup=False)
        self.bars = Progress(*columns, console=console, transient=True, redirect_stdout=False, get_time=monotonic)
        self.console, self.last_line = console, monotonic()

    def track(self, items: Iterable[Item], what: str, total: int | None) -> Iterator[Item]:
        bars, on_terminal = self.bars, self.console.is_terminal
        bar = bars.add_task(what, total=total, text=what)
        task = bars.tasks[-1]
        if on_terminal:
            bars.start()
        try:
            for item in items:
                yield item
                task.completed += 1
                task.fields["text"] = _describe(task)
                if not on_terminal and monotonic() - self.last_line >= LINE_SECONDS:
                    self.console.print("; ".join(map(_describe, bars.tasks)), markup=False, highlight=False)
                    self.last_line = monotonic()
        finally:
            bars.remove_task(bar)
            if on_terminal and not bars.tasks:
                bars.stop()


_display: ContextVar[_Display | None] = ContextVar("display", default=None)


@contextmanager
def showing(console: "Console") -> Iterator[None]:
    display = _Display(console)
    token = _display.set(None if console.quiet else display)
    try:
        yield
    finally:
        _display.reset(token)
        display.bars.live.stop()


def track(items: Iterable[Item], what: str, total: int | None = None) -> Iterator[Item]:
    """Yields `items`. Give `total` if they have no length. Loops may nest."""
    display = _display.get()
    total = len(items) if total is None and isinstance(items, Sized) else total
    return display.track(items, what, total) if display else iter(items)
