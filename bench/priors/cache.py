"""Features by the content that they came from."""

import hashlib
from collections.abc import Callable, Sequence
from typing import Any

from diskcache import Cache

from tabfrontier.bench.priors.features import REVISION
from tabfrontier.bench.runs.executors import Executor
from tabfrontier.bench.support.cache import cache_folder
from tabfrontier.bench.support.progress import track


def open_cache(name: str = "features") -> Cache:
    return Cache(cache_folder(f"{name}/{REVISION}"), eviction_policy="none", disk_min_file_size=2**30)


def fetch(cache: Cache, content: bytes, compute: Callable[[], bytes]) -> bytes:
    if (found := cache.get(key := hashlib.sha256(content).digest())) is None:
        cache[key] = found = compute()
    return found


def map_cached(
    function: Callable[[Any], bytes], items: Sequence[tuple[str, Any]], executor: Executor, what: str
) -> list[bytes]:
    """Each item comes with its key. What is missing is computed in parallel, and kept as it arrives."""
    with open_cache() as cache:
        missing = {key: item for key, item in items if key not in cache}
        computed = executor.map_or_raise(function, [*missing.values()], what)
        for key, value in zip(track(missing, what), computed, strict=True):
            cache[key] = value
        return [cache[key] for key, _ in items]
