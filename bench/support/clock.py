"""How long work takes, by the wall clock and in processor time."""

import os
import time
from contextlib import suppress

import psutil

from tabfrontier.bench.support.processes import family_of


def _processor_seconds() -> float:
    """With this process's children, since a generator may run in another interpreter."""
    own = os.times()
    seconds = time.process_time() + own.children_user + own.children_system
    for child in family_of(os.getpid())[:-1]:
        with suppress(psutil.Error):
            seconds += sum(child.cpu_times()[:4])
    return seconds


class Stopwatch:
    def __init__(self) -> None:
        self._wall, self._processor = time.perf_counter(), _processor_seconds()

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._wall

    @property
    def core_seconds(self) -> float:
        return _processor_seconds() - self._processor
