"""Features by the content that they came from, in one SQLite file."""

import hashlib
import sqlite3
from collections.abc import Callable, Sequence
from typing import Any

from tabfrontier.bench.priors.features import REVISION
from tabfrontier.bench.runs.executors import Executor
from tabfrontier.bench.support.cache import cache_folder
from tabfrontier.bench.support.progress import track

BUSY_SECONDS = 60


class FeatureCache:
    def __init__(self, name: str = "features") -> None:
        self._file = sqlite3.connect(cache_folder(name) / f"{REVISION}.sqlite", BUSY_SECONDS, isolation_level=None)
        self._file.execute("PRAGMA synchronous = OFF")
        self._file.execute("CREATE TABLE IF NOT EXISTS features (key BLOB PRIMARY KEY, value BLOB)")

    def close(self) -> None:
        self._file.close()

    def get(self, content: bytes) -> bytes | None:
        row = self._file.execute(
            "SELECT value FROM features WHERE key = ?", [hashlib.sha256(content).digest()]
        ).fetchone()
        return row and row[0]

    def put(self, content: bytes, value: bytes) -> None:
        self._file.execute("REPLACE INTO features VALUES (?, ?)", [hashlib.sha256(content).digest(), value])

    def fetch(self, content: bytes, compute: Callable[[], bytes]) -> bytes:
        if (found := self.get(content)) is None:
            self.put(content, found := compute())
        return found

    def map(
        self, function: Callable[[Any], bytes], items: Sequence[Any], keys: Sequence[str], executor: Executor, what: str
    ) -> list[bytes]:
        """What is missing is computed in parallel, and kept as it arrives."""
        values = [self.get(key.encode()) for key in keys]
        missing = [position for position, value in enumerate(values) if value is None]
        computed = executor.map_or_raise(function, [items[position] for position in missing], what)
        for position, value in zip(track(missing, what), computed, strict=True):
            self.put(keys[position].encode(), value)
            values[position] = value
        return [value for value in values if value is not None]
