"""Whether a column holds numbers, times or labels."""

import re

import pandas as pd

from tabfrontier.bench.tables.columns import hints
from tabfrontier.bench.tables.columns.identifiers import FEW
from tabfrontier.bench.tables.columns.numbers import looks_like_codes
from tabfrontier.bench.tables.columns.reader import CellReader
from tabfrontier.bench.tables.people.contacts import EMAIL

MOST_CLASSES_INFERRED = 10


def guess_kind(reader: CellReader, name: str, original: pd.Series, is_target: bool) -> str:
    """What the column is, if it is no identifier. A "coded category" has numbers for labels."""
    cells, numbers, times = reader.present(name), reader.as_numbers[name].values, reader.as_times[name].values
    if not cells:
        return "category"

    def nearly_all(parsed: dict[str, float]) -> bool:
        # A few strays among many values are typing slips. Reading the column as labels would hide them.
        share = sum(cells[cell] for cell in parsed) / sum(cells.values())
        return share == 1 or (share >= 0.9 and len(parsed) > FEW)

    is_typed_category = isinstance(original.dtype, pd.CategoricalDtype)
    if nearly_all(times) and not is_typed_category and (len(times) == len(cells) or not numbers):
        return "time"
    is_typed_float = pd.api.types.is_float_dtype(original)
    if not nearly_all(numbers) or is_typed_category or (looks_like_codes(numbers) and not is_typed_float):
        return "category"
    are_whole = len(numbers) == len(cells) and all(value % 1 == 0 for value in numbers.values())
    distinct = len(set(numbers.values()))
    is_code = hints.hints_code(name) or (is_target and distinct <= MOST_CLASSES_INFERRED)
    return "coded category" if distinct == 2 or (are_whole and is_code) else "number"


def is_left_out_of_corpus(reader: CellReader, name: str, kind: str, is_target: bool) -> bool:
    """Names and keys teach a model nothing. This protects no one, and stays fixed so that a corpus keeps its digest."""
    cells, numbers = reader.present(name), reader.as_numbers[name].values
    rows, once = sum(cells.values()), sum(count == 1 for count in cells.values())
    is_measured = len(numbers) == len(cells) and any(value % 1 for value in numbers.values())
    if not is_measured and hints.hints_identifier(name) and len(cells) > min(FEW, max(2, rows / 2)):
        return True
    if kind == "category":
        seldom_repeats = len(cells) > FEW and (len(cells) > rows / 2 or once > 0.8 * len(cells))
        return seldom_repeats or once == rows >= 5 or any(map(EMAIL.fullmatch, cells))
    if kind == "time" or is_target or hints.hints_quantity(name) or not FEW <= once == rows:
        return False
    if not all(re.fullmatch("[0-9]+", cell) for cell in cells):
        return False
    widths = {len(cell) for cell in cells}
    return max(numbers.values()) - min(numbers.values()) < rows or (len(widths) == 1 and min(widths) >= 6)
