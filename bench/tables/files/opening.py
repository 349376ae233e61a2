"""What every reader of a user's file needs: the kinds of file, and the same refusals."""

import codecs
import csv
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import TextIO

import pandas as pd

from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.support.outputs import note_input

SEPARATORS = ",;\t|"
TEXT_SUFFIXES = (".csv", ".tsv", ".tab", ".txt")
PARQUET_SUFFIXES = (".parquet", ".pq")
SUFFIXES = (*TEXT_SUFFIXES, *PARQUET_SUFFIXES, ".xlsx")
MAX_CELL_CHARACTERS = 10_000_000


def checked_suffix(path: Path) -> str:
    """In lower case, of a file that exists and is of a kind that can be read."""
    if not note_input(path).is_file():
        raise InputError(f"{path} is not a file." if path.exists() else f"{path} does not exist.")
    if (suffix := path.suffix.lower()) not in SUFFIXES:
        raise InputError(
            f"{path.name}: cannot read {suffix or 'such'} files. Save it as .csv, .tsv, .parquet or .xlsx."
        )
    return suffix


def open_text(path: Path, encoding: str, errors: str = "strict") -> TextIO:
    """For the csv module. A byte order mark is skipped, however the name of UTF-8 is spelled."""
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    is_utf8 = codecs.lookup(encoding).name == "utf-8"
    return path.open(encoding="utf-8-sig" if is_utf8 else encoding, errors=errors, newline="")


def chosen_sheet(titles: Collection[str], wanted: str | None, what: str) -> str:
    if wanted is None and len(titles) == 1:
        return next(iter(titles))
    if wanted is None or wanted not in titles:
        raise InputError(f"{what} has the sheets {', '.join(titles)}. Pick one with --sheet, or save it by itself.")
    return wanted


def with_named_index(frame: pd.DataFrame) -> pd.DataFrame:
    """pandas stores its index in a Parquet file. One that has a name is a column like any other."""
    return frame.reset_index() if any(frame.index.names) else frame


def check_names_differ(names: Iterable[str], what: str) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"{what}: more than one column is named {repeated[0]!r}. Rename them.")
