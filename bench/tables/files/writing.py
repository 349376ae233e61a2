"""Writes a table as CSV, TSV, Parquet or xlsx."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

import openpyxl
import pandas as pd
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.writer.excel import ExcelWriter

from tabfrontier.bench.support.atomic import replacing
from tabfrontier.bench.support.progress import track
from tabfrontier.bench.tables.files.reading import PARQUET_SUFFIXES, TEXT_SUFFIXES

UNDATED = datetime(1980, 1, 1)


def is_text(path: Path) -> bool:
    return path.suffix.lower() in TEXT_SUFFIXES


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


class _UndatedZip(ZipFile):
    def open(self, name: Any, *arguments: Any, **options: Any) -> IO[bytes]:
        name.date_time = UNDATED.timetuple()[:6]
        return super().open(name, *arguments, **options)


def _write_workbook(frame: pd.DataFrame, path: Path) -> None:
    """With no date in it, so that the same rows give the same bytes."""
    book = openpyxl.Workbook(write_only=True)
    book.properties.created = book.properties.modified = UNDATED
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

    try:
        page.append([cell(str(name)) for name in frame])
        for row in track(frame.astype(object).itertuples(index=False), "Writing rows", len(frame)):
            page.append([cell(value) for value in row])
        page.close()
    except BaseException:
        with suppress(Exception):  # Left open on a full disk, its stream would fail again, aloud, when collected.
            page._writer.close()
        raise
    with _UndatedZip(path, "w", ZIP_DEFLATED) as archive:
        ExcelWriter(book, archive).save()
