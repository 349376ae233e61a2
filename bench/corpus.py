"""A corpus of tables: a zip of Parquet files, or a folder of any files that the reader takes."""

import io
import zipfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from bench.columns.identifiers import FEW
from bench.columns.inference import load
from bench.errors import InputError
from bench.files.reading import PARQUET_SUFFIXES, TEXT_SUFFIXES, read
from bench.table import Table

INDEX = "index.csv"


def _as_table(frame: pd.DataFrame, target: str | None) -> Table:
    """Parquet files carry their types. Text that seldom repeats is names or keys, and is left out."""
    columns: dict[str, tuple[np.ndarray, tuple[str, ...] | None]] = {}
    for name, column in frame.items():
        if is_numeric_dtype(column) and not is_bool_dtype(column):
            numbers = column.to_numpy(float, na_value=np.nan)
            columns[str(name)] = np.where(np.isfinite(numbers), numbers, np.nan), None
            continue
        codes, labels = pd.factorize(column.astype("string"))
        if len(labels) <= max(FEW, len(frame) / 10):
            columns[str(name)] = np.where(codes < 0, np.nan, codes), tuple(labels)
    names = tuple(columns)
    values = np.array([values for values, _ in columns.values()]).reshape(len(names), len(frame)).T
    position = names.index(target) if target in names else None
    return Table(values, names, tuple(labels for _, labels in columns.values()), position)


def _targets(index: pd.DataFrame) -> dict[str, str]:
    key = "file" if "file" in index else "name"
    if key not in index or "target" not in index:
        return {}
    return {Path(str(name)).stem: target for name, target in zip(index[key], index["target"], strict=True)}


def _from_zip(path: Path) -> Iterator[tuple[str, Table]]:
    with zipfile.ZipFile(path) as archive:
        members = sorted(archive.namelist())
        targets = _targets(pd.read_csv(archive.open(INDEX), dtype=str)) if INDEX in members else {}
        for member in map(Path, members):
            if member.suffix.lower() in PARQUET_SUFFIXES and not member.name.startswith("."):
                frame = pd.read_parquet(io.BytesIO(archive.read(member.as_posix())))
                yield member.stem, _as_table(frame, targets.get(member.stem))


def _from_folder(folder: Path) -> Iterator[tuple[str, Table]]:
    targets = _targets(read(folder / INDEX).frame) if (folder / INDEX).is_file() else {}
    for path in sorted(folder.rglob("[!.]*")):
        suffix, target = path.suffix.lower(), targets.get(path.stem) or None
        if suffix in PARQUET_SUFFIXES:
            yield path.stem, _as_table(read(path).frame, target)
        elif suffix in (*TEXT_SUFFIXES, ".xlsx") and path.name != INDEX:
            yield path.stem, load(path, target).table


def read_corpus(path: Path) -> list[tuple[str, Table]]:
    """Each table with its name. An optional index.csv names targets, in the columns `file` and `target`."""
    if not path.exists():
        raise InputError(f"The corpus {path} does not exist.")
    try:
        tables = list(_from_folder(path) if path.is_dir() else _from_zip(path))
    except (zipfile.BadZipFile, pa.ArrowException) as error:
        raise InputError(f"{path.name} is not a folder of tables or a zip of Parquet files: {error}") from error
    if not tables:
        raise InputError(f"The corpus {path.name} holds no tables.")
    return tables
