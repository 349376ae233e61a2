"""Reads a table so that no row bears on how another is read, and no row raises an error.

The usual reader weighs all lines to find the separator, the header and a footer, and names a faulty line.
"""

import csv
import datetime
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.tables.files.opening import (
    PARQUET_SUFFIXES,
    SEPARATORS,
    TEXT_SUFFIXES,
    check_names_differ,
    checked_suffix,
    chosen_sheet,
    open_text,
    with_named_index,
)
from tabfrontier.bench.tables.limits import check_size


@dataclass(frozen=True)
class Rows:
    name: str
    header: list[str]
    separator: str | None
    cells: np.ndarray
    """(rows, columns) text. This and `skipped` are private."""
    skipped: int
    """How many rows could not be used."""

    def one_per_person(self, column: str) -> "Rows":
        """Keeps one of each person's rows at random, so that whatever protects a row protects a person."""
        shuffled = self.cells[np.random.default_rng().permutation(len(self.cells))]
        who = pd.Series(shuffled[:, self.header.index(column)], dtype=object)
        # Rows that belong to no known person might all be one person's, so they are not even counted.
        return replace(self, cells=shuffled[~who.duplicated() & (who != "")], skipped=0)


def read_rows(data: pd.DataFrame | Path | str, encoding: str = "utf-8", sheet: str | None = None) -> Rows:
    if isinstance(data, pd.DataFrame):
        return _from_grid("The table", _frame_grid(data))
    suffix = checked_suffix(path := Path(data))
    if suffix in TEXT_SUFFIXES:
        return _read_text(path, encoding)
    try:
        return _read_parquet(path) if suffix in PARQUET_SUFFIXES else _read_workbook(path, sheet)
    except (pa.ArrowException, BadZipFile, KeyError, ParseError):
        raise InputError(f"{path.name} is not a readable {suffix} file.") from None


def _text(cell: Any) -> str:
    """The same text for 3 and 3.0, because one gap turns a DataFrame's whole numbers into floats."""
    if isinstance(cell, str):
        return cell.strip()
    if pd.isna(cell) is True:
        return ""
    if isinstance(cell, datetime.timedelta):
        return _text(cell.total_seconds())
    if isinstance(cell, float | np.floating):
        return np.format_float_positional(cell, trim="-")
    return str(cell).removesuffix(" 00:00:00")


def _frame_grid(frame: pd.DataFrame) -> Iterator[Sequence[Any]]:
    yield list(frame.columns)
    yield from zip(*(column.array for _, column in frame.items()), strict=True)


def _from_grid(name: str, grid: Iterable[Sequence[Any] | None], separator: str | None = None) -> Rows:
    """The first row is the header. None stands for a row that cannot be read."""
    lines = iter(grid)
    header = [_text(cell) for cell in next(lines, None) or ()]
    while header and not header[-1]:
        header.pop()
    if not header:
        raise InputError(f"{name}: with --epsilon, the first line must hold the column names.")
    check_names_differ(header, name)
    check_size(0, len(header), name)
    kept, skipped = [], 0
    for line in lines:
        cells = [_text(cell) for cell in line or ()]
        if len(cells) >= len(header) and any(cells) and not any(cells[len(header) :]):
            kept.append(cells[: len(header)])
        else:
            skipped += line is None or any(cells)
    return Rows(name, header, separator, np.array(kept, object).reshape(-1, len(header)), skipped)


def _read_text(path: Path, encoding: str) -> Rows:
    try:
        with open_text(path, encoding, errors="replace") as file:
            lines = file.readlines()
    except (LookupError, UnicodeError):
        raise InputError(f"{path.name} cannot be read as {encoding} text.") from None
    if lines and {"\ufffd", "\0"} & set(lines[0]):
        raise InputError(f"{path.name}: the header is not {encoding} text. Name the encoding, as in --encoding cp1252.")
    separator = max(SEPARATORS, key=lambda mark: len(next(_records(lines[:1], mark), None) or ()))
    return _from_grid(path.name, _records(lines, separator), separator)


def _records(lines: list[str], separator: str) -> Iterator[list[str] | None]:
    """A line with a stray quote is skipped alone: it must not swallow the rows below it."""
    start = 0
    while start < len(lines):
        rest = map(lines.__getitem__, range(start, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            yield next(reader)
            start += reader.line_num
        except csv.Error:
            yield None
            start += 1


def _read_parquet(path: Path) -> Rows:
    frame = pq.read_table(path).to_pandas(integer_object_nulls=True, timestamp_as_object=True)
    return _from_grid(path.name, _frame_grid(with_named_index(frame)))


def _read_workbook(path: Path, sheet: str | None) -> Rows:
    with (
        warnings.catch_warnings(action="ignore"),  # openpyxl's warnings quote cells.
        closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book,
    ):
        page = book[chosen_sheet([each.title for each in book.worksheets], sheet, path.name)]
        page.reset_dimensions()
        # A workbook leaves out a row's last cells when they are empty.
        width = len(next(page.values, ()))
        return _from_grid(path.name, ((*row, *[""] * (width - len(row))) for row in page.values))
