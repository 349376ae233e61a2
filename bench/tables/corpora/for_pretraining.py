"""A corpus as pretraining wants it: all in memory, and without the columns of names and keys."""

import zipfile
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from tabfrontier.bench.support.errors import InputError, first_line
from tabfrontier.bench.support.progress import track
from tabfrontier.bench.tables.columns.identifiers import FEW
from tabfrontier.bench.tables.columns.inference import ReadOptions, infer
from tabfrontier.bench.tables.corpora.entries import Entry, local_entries, read_content
from tabfrontier.bench.tables.files.opening import PARQUET_SUFFIXES
from tabfrontier.bench.tables.table import Table


def without_keys(table: Table, spared: int | None = None) -> Table:
    """Text that seldom repeats is names or keys, and is left out unless it is the column `spared`."""
    most = max(FEW, len(table) / 10)
    kept = [index for index, labels in enumerate(table.labels) if index == spared or len(labels or ()) <= most]
    return table.take_columns(kept)


def _as_table(frame: pd.DataFrame, target: str | None) -> Table:
    """Parquet files carry their types."""
    columns: dict[str, tuple[np.ndarray, tuple[str, ...] | None]] = {}
    for name, column in frame.items():
        if is_numeric_dtype(column) and not is_bool_dtype(column):
            numbers = column.to_numpy(float, na_value=np.nan)
            columns[str(name)] = np.where(np.isfinite(numbers), numbers, np.nan), None
        else:
            codes, labels = pd.factorize(column.astype("string"))
            columns[str(name)] = np.where(codes < 0, np.nan, codes), tuple(labels)
    names = tuple(columns)
    values = np.array([values for values, _ in columns.values()]).reshape(len(names), len(frame)).T
    position = names.index(target) if target in names else None
    return without_keys(Table(values, names, tuple(labels for _, labels in columns.values()), position))


def _read(entry: Entry) -> Table:
    try:
        source = read_content(entry.name, entry.suffix, entry.content())
    except (zipfile.BadZipFile, pa.ArrowException) as error:
        raise InputError(f"{entry.name}{entry.suffix} cannot be read: {first_line(error)}") from error
    if entry.suffix in PARQUET_SUFFIXES:
        return _as_table(source.frame, entry.target)
    return infer(source, entry.target, ReadOptions()).table


def read_corpus(path: Path) -> list[tuple[str, Table]]:
    with local_entries(path) as entries:
        if not entries:
            raise InputError(f"The corpus {path.name} holds no tables.")
        return [(PurePosixPath(entry.name).name, _read(entry)) for entry in track(entries, "Reading tables")]
