"""Writes a table as CSV, TSV, Parquet or xlsx."""

from pathlib import Path
from typing import Any

import openpyxl
import pandas as pd
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

from tabfrontier.bench.support.atomic import replacing
from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.tables.files.reading import PARQUET_SUFFIXES, TEXT_SUFFIXES


def is_text(path: Path) -> bool:
    return path.suffix.lower() in TEXT_SUFFIXES


def check_destination(path: Path, source: object = None) -> None:
    """Called before the work, so that none is lost to a bad name, and no input is overwritten."""
    if path.suffix.lower() not in (*TEXT_SUFFIXES, *PARQUET_SUFFIXES, ".xlsx"):
        raise InputError(f"Cannot write {path.name}: end the name in .csv, .tsv, .parquet or .xlsx.")
    if path.is_dir():
        raise InputError(f"{path} is a folder.")
    if isinstance(source, str | Path) and path.exists() and Path(source).exists() and path.samefile(source):
        raise InputError(f"{path} is the input file. Choose another place for the output.")


def write(frame: pd.DataFrame, path: Path, separator: str | None = None) -> None:
    """`separator` is the input's own, which a .csv file keeps unless it was a tab."""
    suffix = path.suffix.lower()
    with replacing(path) as scratch:
        if suffix in PARQUET_SUFFIXES:
            _without_mixed_columns(frame).to_parquet(scratch, index=False)
        elif suffix == ".xlsx":
            _write_workbook(frame, scratch)
        else:
            if suffix in (".tsv", ".tab"):
                separator = "\t"
            elif separator is None or (suffix == ".csv" and separator == "\t"):
                separator = ","
            frame.to_csv(scratch, sep=separator, index=False, lineterminator="\n")


def _without_mixed_columns(frame: pd.DataFrame) -> pd.DataFrame:
    mixed = [name for name in frame if pd.api.types.infer_dtype(frame[name]) in ("mixed", "mixed-integer")]
    return frame.astype(dict.fromkeys(mixed, "string"))


def _write_workbook(frame: pd.DataFrame, path: Path) -> None:
    book = openpyxl.Workbook(write_only=True)
    page = book.create_sheet()

    def cell(value: Any) -> Any:
        if pd.isna(value):
            return None
        if getattr(value, "tzinfo", None):  # Workbooks have no time zones.
            value = value.isoformat()
        if not isinstance(value, str):
            return value
        text = WriteOnlyCell(page, ILLEGAL_CHARACTERS_RE.sub("\ufffd", value))
        text.data_type = "s"  # Otherwise a leading "=" makes a formula.
        return text

    page.append([cell(str(name)) for name in frame])
    for row in frame.astype(object).itertuples(index=False):
        page.append([cell(value) for value in row])
    book.save(path)
