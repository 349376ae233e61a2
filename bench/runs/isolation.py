"""Runs a function in a child process that may crash, hang or eat memory without harming the caller.

Children are plain subprocesses, not `multiprocessing` ones: those re-run the caller's script, and cannot be
started from inside a Dask worker.
"""

import math
import os
import pickle
import queue
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Any

import psutil

from tabfrontier.bench.runs.machine import memory_bytes, visible_gpus
from tabfrontier.bench.support.errors import first_line, machine_fault, stack_of
from tabfrontier.bench.support.processes import describe_exit, family_of, kill_family

POLL_SECONDS = 0.25
FAMILY_SECONDS = 2
"""Finding a child's own children reads every process on the machine, so it is not done at each poll."""
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "LOKY_MAX_CPU_COUNT"), "1")
KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**27)}
"""Otherwise glibc hands each large array back to the system, which then has to clear the pages of the next."""


@dataclass(frozen=True)
class Failure:
    reason: str
    seconds: float = 0.0
    traceback: str | None = None


class _Child:
    def __init__(self, gpu: str | None) -> None:
        self.gpu = gpu
        environment = KEEP_FREED_MEMORY | os.environ | ONE_THREAD | ({"CUDA_VISIBLE_DEVICES": gpu} if gpu else {})
        # -P keeps the user's folder off the import path. In a session of its own, Ctrl-C reaches only the parent.
        command = [sys.executable, "-P", "-c", f"from {__name__} import serve; serve({os.getpid()})"]
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment, start_new_session=True
        )
        self._family: list[psutil.Process] = []
        self._family_found_at = -math.inf
        self._replies: queue.SimpleQueue[Any] = queue.SimpleQueue()
        threading.Thread(target=self._listen, args=(self._process.stdout,), daemon=True).start()

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def _listen(self, replies: IO[bytes]) -> None:
        with replies, suppress(EOFError, pickle.UnpicklingError):
            while True:
                self._replies.put(pickle.load(replies))

    def call(self, function: Callable[[Any], Any], argument: Any, seconds: float, memory_gib: float) -> Any:
        assert self._process.stdin
        with suppress(OSError):  # It has died, which the loop reports.
            pickle.dump((function, argument), self._process.stdin)
            self._process.stdin.flush()
        started = time.monotonic()
        while True:
            with suppress(queue.Empty):
                return self._replies.get(timeout=POLL_SECONDS)
            elapsed = time.monotonic() - started
            if not self.is_alive:
                return Failure(describe_exit(self._process.returncode), elapsed)
            if elapsed > seconds:
                return Failure(f"Timed out after {seconds:g} seconds.", elapsed)
            if self._memory_gib() > memory_gib:
                return Failure(f"Ran out of memory: over the limit of {memory_gib:.1f} GiB.", elapsed)

    def _memory_gib(self) -> float:
        if time.monotonic() - self._family_found_at > FAMILY_SECONDS:
            with suppress(psutil.Error):
                self._family, self._family_found_at = family_of(self._process.pid), time.monotonic()
        used = 0
        for process in self._family:
            with suppress(psutil.Error):
                used += process.memory_info().rss
        return used / 2**30

    def kill(self) -> None:
        if self.is_alive:
            kill_family(self._process.pid)
        self._process.wait()
        with suppress(OSError):
            assert self._process.stdin
            self._process.stdin.close()


class Pool:
    """Keeps healthy children for the next call, since their imports take seconds. Safe across threads."""

    def __init__(self, size: int, first_gpu: int = 0, most_bytes: int | None = None) -> None:
        self._memory_share_gib = 0.8 * min(memory_bytes(), most_bytes or math.inf) / 2**30 / size
        self._gpus = deque(visible_gpus())
        self._gpus.rotate(-first_gpu)
        self._idle: list[_Child] = []
        self._busy: set[_Child] = set()
        self._lock = threading.Lock()

    def call(self, function: Callable[[Any], Any], argument: Any, seconds: float, memory_gib: float | None) -> Any:
        """The function's result, or a `Failure`."""
        with self._lock:
            self._idle = [child for child in self._idle if child.is_alive]
            child = self._idle.pop() if self._idle else _Child(self._least_used_gpu())
            self._busy.add(child)
        outcome = child.call(function, argument, seconds, memory_gib or self._memory_share_gib)
        if isinstance(outcome, Failure):
            child.kill()
        with self._lock:
            self._busy.discard(child)
            self._idle.append(child)
        return outcome

    def _least_used_gpu(self) -> str | None:
        taken = [child.gpu for child in self._busy]
        return min(self._gpus, key=taken.count) if len(self._gpus) > 1 else None

    def close(self) -> None:
        with self._lock:
            for child in [*self._idle, *self._busy]:
                child.kill()


def _die_with(parent: int) -> None:
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    kill_family(os.getpid())


def serve(parent: int) -> None:
    """The child's main loop."""
    threading.Thread(target=_die_with, args=(parent,), daemon=True).start()
    # The pipes move aside, so that whatever a generator prints or reads cannot corrupt them.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    while requests.peek(1):
        started = time.monotonic()
        try:
            function, argument = pickle.load(requests)
            reply = function(argument)
        except BaseException as error:
            reason = machine_fault(error) or f"{type(error).__name__}: {first_line(error)}"
            reply = Failure(reason, time.monotonic() - started, stack_of(error))
        pickle.dump(reply, replies)
        replies.flush()
