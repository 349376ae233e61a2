"""Samples of public datasets, kept by the process that hands out the jobs, so that workers need no shared disk."""

import os
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from tabfrontier.bench.support import plain_data
from tabfrontier.bench.support.atomic import replacing
from tabfrontier.bench.support.cache import cache_folder
from tabfrontier.bench.support.errors import DamagedFile

FOLDER, FORMAT = "samples", 1
MOST_BYTES = 10 * 2**30


class Sample(NamedTuple):
    """One checkpoint's rows, in the dataset's own columns."""

    step: int
    values: np.ndarray
    counts: dict[str, float]
    train_seconds: float
    sample_seconds: float
    near_share: float | None
    """Of the rows that would be withheld, if they are protected."""


class Samples(NamedTuple):
    """All that one training run gave, and what it took."""

    checkpoints: list[Sample]
    seconds: float
    core_seconds: float


def find(key: str) -> Samples | None:
    """None also for an entry that is damaged, or of another format."""
    with suppress(OSError, DamagedFile):
        match plain_data.load(path := cache_folder(FOLDER) / f"{key}.npz"):
            case {"format": version, "key": its_key, "samples": saved} if (version, its_key) == (FORMAT, key):
                os.utime(path)
                return Samples([Sample(*each) for each in saved[0]], *saved[1:])
    return None


def keep(key: str, samples: Samples) -> None:
    """Makes room by removing what was used longest ago. A cache that cannot be written costs a run nothing."""
    with suppress(OSError):
        folder = cache_folder(FOLDER)
        with replacing(folder / f"{key}.npz") as scratch, scratch.open("wb") as file:
            plain_data.save({"format": FORMAT, "key": key, "samples": samples}, file)
        entries, room = {path: path.stat() for path in folder.iterdir()}, MOST_BYTES
        for path in sorted(entries, key=lambda path: -entries[path].st_mtime_ns):
            if (room := room - entries[path].st_size) < 0:
                path.unlink(missing_ok=True)
