"""CSV, TSV, Parquet and xlsx files, read as they are: no cell is given a type or taken for a gap here."""

import csv
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.tables.files.grid import HEAD_ROWS, Row, find_table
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
class Source:
    frame: pd.DataFrame
    name: str
    separator: str | None = None
    """Set for a text file, whose cells are all strings."""
    notes: list[str] = field(default_factory=list)


def read(
    data: pd.DataFrame | Path | str, encoding: str = "utf-8", sheet: str | None = None, is_partial: bool = False
) -> Source:
    """`is_partial` keeps rows of empty cells, which are there to be filled."""
    if isinstance(data, pd.DataFrame):
        return _from_frame(data, "The table")
    suffix = checked_suffix(path := Path(data))
    if suffix in TEXT_SUFFIXES:
        return _read_text(path, encoding, is_partial)
    return _read_parquet(path) if suffix in PARQUET_SUFFIXES else _read_workbook(path, sheet, is_partial)


def _from_frame(frame: pd.DataFrame, name: str) -> Source:
    check_size(len(frame), len(frame.columns), name)
    if frame.empty:
        raise InputError(f"{name} is empty.")
    check_names_differ(map(str, frame.columns), name)
    return Source(frame.set_axis(pd.RangeIndex(1, len(frame) + 1, name="row")), name)


def _parse(lines: Iterable[str], separator: str, name: str) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield Row(line, [sys.intern(cell.rstrip("\0").strip()) for cell in cells])
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{name}, line {line}: a quote is misplaced or never closed ({error}).") from error


def _pick_separator(head: list[str]) -> str:
    """The one that cuts most rows into the same number of cells. The header tells `;` from a decimal comma."""

    def evidence(separator: str) -> tuple[int, int]:
        widths: Counter[int] = Counter()
        with suppress(InputError):
            for row in _parse(head, separator, ""):
                widths[len(row.cells)] += row.filled > 0 and len(row.cells) > 1
        return max(((rows, width) for width, rows in widths.items() if rows), default=(0, 0))

    return max(SEPARATORS, key=evidence)


def _read_text(path: Path, encoding: str, is_partial: bool) -> Source:
    try:
        with open_text(path, encoding) as file:
            separator = _pick_separator(list(islice(file, HEAD_ROWS)))
            file.seek(0)
            frame, notes = find_table(_parse(file, separator, path.name), path.name, is_partial)
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"{path.name} cannot be read as {encoding} text. Save it as UTF-8, or name its encoding, "
            "as in --encoding cp1252 or --encoding utf-16."
        ) from error
    return Source(frame, path.name, separator, notes)


def _read_parquet(path: Path) -> Source:
    try:
        with pq.ParquetFile(path) as file:
            check_size(file.metadata.num_rows, len(file.schema_arrow), path.name)
            frame = file.read().to_pandas(integer_object_nulls=True)
    except pa.ArrowException as error:
        raise InputError(f"{path.name} is not a readable Parquet file: {error}") from error
    return _from_frame(with_named_index(frame), path.name)


def _read_workbook(path: Path, sheet: str | None, is_partial: bool) -> Source:
    try:
        with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book:
            sheets = {page.title: page for page in book.worksheets if any(any(row) for row in page.values)}
            if not sheets:
                raise InputError(f"{path.name} is empty.")
            page = sheets[chosen_sheet(sheets, sheet, path.name)]
            # Many programs store a wrong sheet size, which would cut rows off.
            page.reset_dimensions()
            frame, notes = find_table(_padded_rows(page.values), path.name, is_partial)
    except (BadZipFile, KeyError, ParseError) as error:
        raise InputError(f"{path.name} is not a readable xlsx workbook: {error}") from error
    if is_partial:  # Formatting alone makes empty rows at the end of a sheet.
        frame = frame.loc[: (frame != "").any(axis=1)[::-1].idxmax()]
    return Source(frame, path.name, notes=notes)


def _padded_rows(values: Iterable[tuple[object, ...]]) -> Iterator[Row]:
    """A workbook leaves out a row's last cells when they are empty."""
    width = 0
    for line, row in enumerate(values, start=1):
        cells = ["" if cell is None else cell.strip() if isinstance(cell, str) else cell for cell in row]
        while cells and cells[-1] == "":
            cells.pop()
        width = max(width, len(cells))
        yield Row(line, cells + [""] * (width - len(cells)))
