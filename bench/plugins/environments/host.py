"""Stands in for a generator that runs under another interpreter."""

import atexit
import json
import os
import queue
import subprocess
import tempfile
import threading
import time
import zipfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import lazy_loader
import numpy as np

import tabfrontier
from tabfrontier.bench.plugins.environments.building import interpreter_of
from tabfrontier.bench.plugins.environments.exchange import read_rows, write_rows
from tabfrontier.bench.plugins.generator import Generator, OnCheckpoint
from tabfrontier.bench.plugins.registry import Plugin
from tabfrontier.bench.support.errors import DamagedFile, GeneratorError, decoding
from tabfrontier.bench.support.processes import describe_exit, kill_family
from tabfrontier.bench.tables.training_data import TrainingData

LAST_WORDS_BYTES = 220


class _Guest:
    """Kept between calls, since research libraries take many seconds to import."""

    def __init__(self, interpreter: str) -> None:
        self._output = tempfile.TemporaryFile()  # noqa: SIM115
        # -I keeps our import path, and the user's folder, out of its environment.
        guest, pipe = Path(__file__).with_name("guest.py"), subprocess.PIPE
        command = [interpreter, "-I", "-X", "utf8", str(guest), lazy_loader.__file__, tabfrontier.__file__]
        self.process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=self._output, encoding="utf-8", errors="replace"
        )
        self._replies: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()
        self.lock = threading.Lock()
        threading.Thread(target=self._listen, args=(self.process.stdout,), daemon=True).start()
        atexit.register(self.stop)

    def _listen(self, lines: IO[str]) -> None:
        with lines:
            for line in lines:
                with suppress(json.JSONDecodeError):  # An environment may print a greeting as it starts.
                    self._replies.put(json.loads(line))
        self._replies.put({"error": f"{describe_exit(self.process.wait())} {self._last_words()}"})

    def _last_words(self) -> str:
        self._output.seek(max(0, self._output.seek(0, os.SEEK_END) - LAST_WORDS_BYTES))
        return " ".join(self._output.read().decode(errors="replace").split())

    def ask(self, request: dict[str, Any], seconds: float, on_checkpoint: Callable[[int], None]) -> dict[str, float]:
        assert self.process.stdin
        deadline = time.monotonic() + seconds
        with suppress(OSError):  # It has died, which its reply reports.
            print(json.dumps(request), file=self.process.stdin, flush=True)
        while True:
            try:
                reply = self._replies.get(timeout=max(0, deadline - time.monotonic()))
            except queue.Empty:
                reply = {"error": f"Timed out after {seconds:g} seconds. {self._last_words()}"}
            if "done" in reply:
                return reply["done"]
            if "error" in reply:
                error = GeneratorError(reply["error"].strip())
                error.add_note(reply.get("stack", ""))
                raise error
            on_checkpoint(reply["checkpoint"])

    def stop(self) -> None:
        if self.process.poll() is None:
            kill_family(self.process.pid)
        self.process.wait()


_guests: dict[str, _Guest] = {}


def _read_files(folder: Path) -> dict[str, bytes]:
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


class Hosted(Generator):
    """A state is the files that the generator's own `save` wrote, which only it can read."""

    def __init__(self, local: Generator, plugin: Plugin, options: dict[str, Any]) -> None:
        assert local.environment is not None
        for name in ("steps", "default_step", "knob", "separate_fits", "control", "holds_rows"):
            setattr(self, name, getattr(local, name))
        self._seconds, self._interpreter = local.environment.timeout_seconds, interpreter_of(local.environment)
        package = plugin.location.partition(":")[0].partition(".")[0]
        packages = {} if plugin.source else {package: __import__(package).__file__}
        self._generator = {"location": plugin.location, "source": plugin.source, "options": options}
        self._generator["packages"] = packages
        self._counts: dict[str, float] = {}

    def _ask(self, action: str, folder: Path, on_checkpoint: Callable[[int], None] = print, **fields: Any) -> None:
        guest = _guests.get(self._interpreter)
        if guest is None or guest.process.poll() is not None:
            guest = _guests[self._interpreter] = _Guest(self._interpreter)
        request = self._generator | fields | {"action": action, "folder": str(folder)}
        with guest.lock:
            try:
                self._counts = guest.ask(request, self._seconds, on_checkpoint)
            except BaseException:
                guest.stop()
                raise

    def prepare(self) -> None:
        self._ask("prepare", Path())

    def train(self, data: TrainingData, steps: Sequence[int], seed: int, checkpoint: OnCheckpoint) -> None:
        fields = {"levels": data.levels, "target": data.target, "names": data.names, "labels": data.labels}
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            write_rows(data.values, folder)

            def keep(step: int) -> None:
                checkpoint(step, _read_files(folder / str(step)))

            self._ask("train", folder, keep, data=fields, steps=list(steps), seed=seed)

    def sample(self, state: Any, rows: int, seed: int) -> np.ndarray:
        with tempfile.TemporaryDirectory() as scratch:
            self.save(state, Path(scratch) / "state")
            self._ask("sample", Path(scratch), rows=rows, seed=seed)
            return read_rows(Path(scratch))

    def sample_counts(self) -> dict[str, float]:
        return self._counts

    def save(self, state: Any, folder: Path) -> None:
        for name, content in state.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)

    def load(self, folder: Path) -> Any:
        for path in folder.rglob("*.npz"):  # Or the generator would be blamed for a damaged file.
            with decoding(path), zipfile.ZipFile(path) as archive:
                if archive.testzip():
                    raise DamagedFile(path)
        return _read_files(folder)
