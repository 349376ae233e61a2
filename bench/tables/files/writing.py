"""Writes a table as CSV, TSV, Parquet or xlsx."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.writer.excel import ExcelWriter

from tabfrontier.bench.support.atomic import replacing
from tabfrontier.bench.support.progress import track
from tabfrontier.bench.tables.files.opening import PARQUET_SUFFIXES, TEXT_SUFFIXES

UNDATED = datetime(1980, 1, 1)


def is_text(path: Path) -> bool:
    return path.suffix.lower() in TEXT_SUFFIXES


def write(blocks: Iterable[pd.DataFrame], path: Path, separator: str | None = None) -> None:
    """`separator` is the input's own, which a .csv file keeps unless it was a tab."""
    suffix = path.suffix.lower()
    with replacing(path) as scratch:
        if suffix in PARQUET_SUFFIXES:
            pq.write_table(_as_arrow(blocks), scratch)
        elif suffix == ".xlsx":
            _write_workbook(blocks, scratch)
        else:
            if suffix in (".tsv", ".tab"):
                separator = "\t"
            elif separator is None or (suffix == ".csv" and separator == "\t"):
                separator = ","
            for number, block in enumerate(blocks):
                block.to_csv(scratch, sep=separator, index=False, lineterminator="\n", mode="a", header=not number)


def _as_arrow(blocks: Iterable[pd.DataFrame]) -> pa.Table:
    """A column that mixes text with numbers, in any block, is written as text."""
    tables = []
    for block in blocks:
        mixed = [name for name in block if pd.api.types.infer_dtype(block[name]) in ("mixed", "mixed-integer")]
        tables.append(pa.Table.from_pandas(block.astype(dict.fromkeys(mixed, "string")), preserve_index=False))
    texts = {field.name for table in tables for field in table.schema if field.type == pa.string()}
    for number, table in enumerate(tables):
        fields = [field.with_type(pa.string()) if field.name in texts else field for field in table.schema]
        tables[number] = table.cast(pa.schema(fields, table.schema.metadata))
    return pa.concat_tables(tables, promote_options="permissive")


class _UndatedZip(ZipFile):
    def open(self, name: Any, *arguments: Any, **options: Any) -> IO[bytes]:
        name.date_time = UNDATED.timetuple()[:6]
        return super().open(name, *arguments, **options)


def _write_workbook(blocks: Iterable[pd.DataFrame], path: Path) -> None:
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
        for number, block in enumerate(blocks):
            if not number:
                page.append([cell(str(name)) for name in block])
            for row in track(block.astype(object).itertuples(index=False), "Rows", len(block)):
                page.append([cell(value) for value in row])
        page.close()
    except BaseException:
        with suppress(Exception):  # Left open on a full disk, its stream would fail again, aloud, when collected.
            page._writer.close()
        raise
    with _UndatedZip(path, "w", ZIP_DEFLATED) as archive:
        ExcelWriter(book, archive).save()
