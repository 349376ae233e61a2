"""Finds the table in a grid of cells: past titles, empty rows and empty columns, and above any footer."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain, dropwhile, islice, pairwise
from typing import Any, NamedTuple

import pandas as pd

from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.tables.columns.spelling import GAP_MARKERS
from tabfrontier.bench.tables.files.opening import check_names_differ
from tabfrontier.bench.tables.limits import check_size

HEAD_ROWS = 100
NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")
_MEASURE = r"(\D*|.*[^\W\d].*|\D+1?,?000)"
"""As in kg, m2 or $1000, but not a negative amount in brackets."""
UNIT = re.compile(rf"-*|\[{_MEASURE}\]|\({_MEASURE}\)|[A-Z]{{0,2}}[$€£¥₹₩₽%‰°][^\d\s]*")
TOTAL = re.compile(r"(grand )?totals?:?|sum:?", re.IGNORECASE)


class Row(NamedTuple):
    line: int
    cells: Sequence[Any]
    """An empty cell is the empty string."""

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")


def find_table(grid: Iterable[Row], what: str, is_partial: bool = False) -> tuple[pd.DataFrame, list[str]]:
    """The table, indexed by line number, and a note for everything that was left out.

    In a partial table, whose cells are yet to be filled, a row of empty cells is a row like any other.
    """
    rows = (row for row in dropwhile(lambda row: not row.filled, grid) if row.filled or (is_partial and row.cells))
    head = list(islice(rows, HEAD_ROWS))
    if not head:
        raise InputError(f"{what} is empty.")
    width = max(row.filled for row in head)
    start = next(index for index, row in enumerate(head) if row.filled > width / 2)
    header = head[start]
    notes = [f"{what}: skipped the lines above the header on line {header.line}."] if start else []
    body: list[Row] = []
    for row in chain(head[start + 1 :], rows):
        # Joined files repeat their header.
        if row.cells != header.cells and (row.filled or len(row.cells) >= header.filled):
            body.append(row)
            check_size(len(body), header.filled, what)
    if len(body) > 1 and body[0].filled and _holds_units(body[0], body[1:]):
        notes.append(f"{what}: skipped the units on line {body.pop(0).line}.")
    if not is_partial and (footer := _footer_length(body, width)):
        notes.append(f"{what}: skipped the total or note from line {body[-footer].line} on.")
        del body[-footer:]
    if not body:
        raise InputError(f"{what} has a header but no rows.")
    _check_row_lengths(header, body, what)
    frame = pd.DataFrame([row.cells for row in body], index=[row.line for row in body], dtype=object)
    frame = frame.where(frame.notna(), "").rename_axis("line")
    frame = _name_columns(frame, [str(cell) for cell in header.cells], what)
    _check_header_is_not_data(frame, header.line, what)
    return frame, notes


def _holds_units(row: Row, below: list[Row]) -> bool:
    """Units show by their brackets or signs, or as words above columns of numbers."""

    def is_marked(row: Row) -> bool:
        return len(row.cells) > 2 and all(isinstance(cell, str) and UNIT.fullmatch(cell) for cell in row.cells)

    def heads_numbers(index: int) -> bool:
        cells = [str(other.cells[index]) for other in below[:HEAD_ROWS] if index < len(other.cells)]
        return any(cells) and all(NUMBER.fullmatch(cell) for cell in cells if cell)

    if is_marked(row):
        return not any(map(is_marked, below))
    filled = {index: str(cell) for index, cell in enumerate(row.cells) if str(cell).strip("-")}
    words = [index for index, cell in filled.items() if not UNIT.fullmatch(cell)]
    are_units = all(cell.casefold() not in GAP_MARKERS and not re.match(r"\W*\d", cell) for cell in filled.values())
    return len(below) > 2 and len(filled) > 1 and are_units and all(map(heads_numbers, words)) and bool(words)


def _footer_length(body: list[Row], width: int) -> int:
    def first_cell(row: Row) -> str:
        return str(next(cell for cell in row.cells if cell != ""))

    end = len(body)
    while end > 1 and width > 2 and body[end - 1].filled == 1 and " " in first_cell(body[end - 1]):
        end -= 1
    # A last row with one value is a note only if it stands apart, or is not even shaped like a row.
    if end < len(body):
        above, note = body[end - 1], body[end]
        if note.line == above.line + 1 and len(note.cells) == len(above.cells):
            end = len(body)
    if end > 1 and TOTAL.fullmatch(label := first_cell(body[end - 1])):
        end -= all(label not in row.cells for row in body[: end - 1])
    return len(body) - end


def _check_row_lengths(header: Row, body: list[Row], what: str) -> None:
    named = max(index for index, cell in enumerate(header.cells) if cell != "") + 1
    for row in body:
        beyond = row.cells[len(header.cells) :]
        if len(row.cells) < named or any(cell != "" for cell in beyond):
            raise InputError(
                f"{what}, line {row.line}: {len(row.cells)} cells, but the header on line {header.line} has "
                f"{named}. Put quotes round values that hold the separator, and give every row all its cells."
            )


def _name_columns(frame: pd.DataFrame, names: list[str], what: str) -> pd.DataFrame:
    kept: dict[int, str] = {}
    for index, name in enumerate(names[: frame.shape[1]]):
        if name or (frame[index] != "").any():
            # pandas and R leave the first column unnamed when it holds row numbers.
            if not name and kept:
                raise InputError(f"{what}: column {index + 1} has values but no name in the header.")
            kept[index] = name
    check_names_differ(kept.values(), what)
    return frame[list(kept)].set_axis(list(kept.values()), axis=1)


def _check_header_is_not_data(frame: pd.DataFrame, line: int, what: str) -> None:
    """A real row taken for the header would be copied into every output."""
    numbers = [float(name.replace(",", ".")) for name in frame if NUMBER.fullmatch(name)]
    repeated = [name for name in frame if not NUMBER.fullmatch(name) and (frame[name] == name).any()]
    like_data = len(repeated) + (0 if _is_series(numbers) else len(numbers))
    if like_data >= max(frame.shape[1] / 2, min(frame.shape[1], 2)):
        raise InputError(f"{what}: line {line} looks like data, not column names. Add a header row.")


def _is_series(numbers: list[float]) -> bool:
    """Years, wavelengths or 0, 1, 2 are names, and rise steadily."""
    steps = [later - earlier for earlier, later in pairwise(numbers)]
    is_even = len(set(steps)) == 1 and (len(steps) > 1 or steps == [1])
    return bool(steps) and min(steps) > 0 and (is_even or len(steps) > 5)
