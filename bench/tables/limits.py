"""The sizes that tabfrontier accepts. Anything larger is refused before any work is done."""

import numpy as np

from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.support.wording import counted
from tabfrontier.bench.tables.table import Table

MAX_ROWS = 1_000_000
MAX_COLUMNS = 1_000
MAX_CELLS = 50_000_000
MAX_CATEGORIES = 10_000
MAX_CLASSES = 100
ENOUGH_PEOPLE = 5
"""What this many people share describes none of them in particular."""
MIN_ROWS_TO_TRAIN = 10
MIN_ROWS_TO_SPLIT = 2 * MIN_ROWS_TO_TRAIN


def check_size(rows: int, columns: int, what: str) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"{what} has {columns:,} columns; the limit is {MAX_COLUMNS:,}.")
    if rows > MAX_ROWS:
        raise InputError(f"{what} is over the limit of {MAX_ROWS:,} rows.")
    if rows * columns > MAX_CELLS:
        raise InputError(f"{what} is over the limit of {MAX_CELLS:,} cells (rows times columns).")


def check_output_size(rows: int | None, columns: int) -> None:
    if rows is not None:
        require_rows(rows, 1, "The output")
        check_size(rows, columns, "The output")


def require_rows(rows: int, least: int, what: str) -> None:
    if rows < least:
        raise InputError(f"{what} has {counted(rows, 'row')}; at least {least} are needed.")


def require_people(table: Table, least: int, what: str) -> None:
    if table.people is not None and (count := len(np.unique(table.people))) < least:
        raise InputError(
            f"{what} is about {count} {'person' if count == 1 else 'people'}; at least {least} are needed. "
            "If that count is wrong, name the column that says who a row is about with --person."
        )
