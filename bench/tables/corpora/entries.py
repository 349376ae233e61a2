"""A corpus as a list of files that have not been read yet."""

import hashlib
import io
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

import pandas as pd
import pyarrow.parquet as pq

from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.support.outputs import note_input
from tabfrontier.bench.tables.files.opening import PARQUET_SUFFIXES, SUFFIXES
from tabfrontier.bench.tables.files.reading import Source, read
from tabfrontier.bench.tables.limits import check_size

INDEX = "index.csv"


@dataclass(frozen=True)
class Entry:
    name: str
    suffix: str
    content: Callable[[], bytes]
    target: str | None = None
    place: float | None = None
    """From 0 to 1, for dividing a corpus into parts. By default it is `place_of` its content."""


def place_of(content: bytes) -> float:
    return int.from_bytes(hashlib.sha256(content).digest()[:6]) / 2**48


def as_parquet(frame: pd.DataFrame) -> bytes:
    return frame.rename(columns=str).to_parquet(index=False, compression="zstd")


def read_content(name: str, suffix: str, content: bytes) -> Source:
    if suffix in PARQUET_SUFFIXES:
        sizes = pq.read_metadata(io.BytesIO(content))
        check_size(sizes.num_rows, sizes.num_columns, name + suffix)
        return Source(pd.read_parquet(io.BytesIO(content)), PurePosixPath(name).name + suffix)
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, PurePosixPath(name).name + suffix)).write_bytes(content)
        return read(path)


def _targets(content: bytes) -> dict[str, str]:
    index = read_content("index", ".csv", content).frame.rename(columns=str.lower)
    key = "file" if "file" in index else "name"
    if key not in index or "target" not in index:
        return {}
    return {name: target for name, target in zip(index[key], index["target"], strict=True) if target}


def _entries(files: Iterable[str], content: Callable[[str], bytes]) -> list[Entry]:
    paths = [path for path in map(PurePosixPath, sorted(files)) if not any(p.startswith(".") for p in path.parts)]
    indexes = [path for path in paths if path.name.lower() == INDEX]
    targets = {name: target for path in indexes for name, target in _targets(content(str(path))).items()}
    return [
        Entry(
            str(path.with_suffix("")),
            path.suffix.lower(),
            partial(content, str(path)),
            next((targets[key] for key in (str(path), path.name, path.stem) if key in targets), None),
        )
        for path in paths
        if path.suffix.lower() in SUFFIXES and path not in indexes
    ]


@contextmanager
def zip_entries(file: Path | IO[bytes]) -> Iterator[list[Entry]]:
    with zipfile.ZipFile(file) as archive:
        yield _entries(archive.namelist(), archive.read)


@contextmanager
def local_entries(path: Path) -> Iterator[list[Entry]]:
    """An optional index.csv names targets, in the columns `file` and `target`."""
    if not path.exists():
        raise InputError(f"The corpus {path} does not exist.")
    if path.is_dir():
        files = (file.relative_to(path).as_posix() for file in path.rglob("*") if file.is_file())
        yield _entries(files, lambda name: note_input(path / name).read_bytes())
    elif zipfile.is_zipfile(path):
        with zip_entries(path) as entries:
            yield entries
    else:
        raise InputError(f"{path.name} is not a folder or a zip of tables.")
