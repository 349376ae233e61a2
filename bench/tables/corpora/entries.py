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

import pandas as pd
import pyarrow.parquet as pq

from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.support.outputs import note_input
from tabfrontier.bench.tables.files.opening import PARQUET_SUFFIXES, SUFFIXES
from tabfrontier.bench.tables.files.reading import Source, read
from tabfrontier.bench.tables.limits import check_size

INDEX, DUMP_SUFFIXES = "index.csv", (".h5", ".hdf5")


class Outage(InputError):
    """A host did not give a table. To skip it would change the sample, so the work stops."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause}\nWhat arrived is kept, so the same command goes on from here.")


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


def _listed(content: bytes) -> dict[str, dict[str, str]]:
    index = read_content("index", ".csv", content).frame.rename(columns=str.lower)
    return {row.get("file", row.get("name")): row for row in index.to_dict("records")}


def file_entries(files: Iterable[str], content: Callable[[str], bytes]) -> list[Entry]:
    """An optional index.csv has the column `file`, and may give each a `target`. A rebuilt corpus's has places."""
    paths = [path for path in map(PurePosixPath, sorted(files)) if not any(p.startswith(".") for p in path.parts)]
    indexes = [path for path in paths if path.name.lower() == INDEX]
    listed = {name: row for path in indexes for name, row in _listed(content(str(path))).items()}

    def entry(path: PurePosixPath) -> Entry:
        row = next((listed[key] for key in (str(path), path.name, path.stem) if key in listed), {})
        place = float(row["corpus_place"]) if row.get("corpus_place") else None
        name, target = str(path.with_suffix("")), row.get("target") or None
        return Entry(name, path.suffix.lower(), partial(content, str(path)), target, place)

    return [entry(path) for path in paths if path.suffix.lower() in SUFFIXES and path not in indexes]


@contextmanager
def local_entries(path: Path) -> Iterator[list[Entry]]:
    if not path.exists():
        raise InputError(f"The corpus {path} does not exist.")
    if path.is_dir():
        files = (file.relative_to(path).as_posix() for file in path.rglob("*") if file.is_file())
        yield file_entries(files, lambda name: note_input(path / name).read_bytes())
    elif path.suffix.lower() in DUMP_SUFFIXES:
        from tabfrontier.bench.tables.corpora.dumps import TARGET, dumped_tables

        with dumped_tables(path) as (count, table):

            def content(number: int) -> bytes:
                return as_parquet(table(number))

            yield [Entry(f"table-{each:06d}", ".parquet", partial(content, each), TARGET) for each in range(count)]
    elif zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            yield file_entries(archive.namelist(), archive.read)
    else:
        raise InputError(f"{path.name} is not a folder or a zip of tables, nor a .h5 dump.")
