"""Reads one file's cells as numbers or times, settling what is ambiguous from the rest of the file."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Generic, NamedTuple, NoReturn, TypeVar

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.tables.columns.cells import as_text
from tabfrontier.bench.tables.columns.numbers import DecimalMark, parse_numbers
from tabfrontier.bench.tables.columns.spelling import Counts, split_gaps
from tabfrontier.bench.tables.columns.times import DateOrder, parse_times
from tabfrontier.bench.tables.files.reading import Source

Convention = TypeVar("Convention", DecimalMark, DateOrder)
PROBE = 50
LONGEST_SLIP = 6


class Parsed(NamedTuple, Generic[Convention]):
    values: dict[str, float]
    convention: Convention
    rival: dict[str, float] | None
    """The values under the other convention, if that reads as many cells, and differently."""
    decisive: bool
    """Whether only this convention reads the column."""


def _parse_both_ways(
    cells: Counts, parse: Callable[[Counts, Convention], dict[str, float]], first: Convention, second: Convention
) -> Parsed[Convention]:
    # A spread of cells shows cheaply that most columns are not of this type, or need only one reading.
    probe = dict(list(cells.items())[:: max(1, len(cells) // PROBE)])
    one, other = (parse(cells, way) if parse(probe, way) else {} for way in (first, second))
    if len(other) > len(one):
        return Parsed(other, second, None, len(other) == len(cells))
    is_tied = len(other) == len(one)
    return Parsed(one, first, other if is_tied and other != one else None, not is_tied and len(one) == len(cells))


class CellReader:
    def __init__(self, source: Source, decimal: DecimalMark | None, date_order: DateOrder | None) -> None:
        self.source = source
        self.text = {str(name): as_text(source.frame[name]) for name in source.frame}
        self.counts: dict[str, dict[str, float]] = {}
        self.codes: dict[str, np.ndarray] = {}
        """For each row, the place of its cell in `counts`."""
        for name, column in self.text.items():
            codes, cells = pd.factorize(column.to_numpy())
            self.codes[name] = codes.astype(np.int32)
            self.counts[name] = dict(zip(cells, np.bincount(codes).tolist(), strict=True))
        self._split = {name: split_gaps(counts) for name, counts in self.counts.items()}
        self._typed = {str(name) for name in source.frame if is_numeric_dtype(source.frame[name])}
        self._decimal, self._date_order = decimal, date_order

    def present(self, name: str) -> dict[str, float]:
        return self._split[name][0]

    def gaps(self, name: str) -> dict[str, float]:
        return self._split[name][1]

    def values(self, name: str, meaning: Mapping[str, float]) -> np.ndarray:
        """Each row's value; NaN where its cell has no meaning."""
        return np.array([meaning.get(cell, np.nan) for cell in self.counts[name]], float)[self.codes[name]]

    def weighed(self, name: str, weights: np.ndarray | None) -> dict[str, float]:
        if weights is None:
            return self.counts[name]
        return dict(zip(self.counts[name], np.bincount(self.codes[name], weights).tolist(), strict=True))

    @cached_property
    def as_numbers(self) -> dict[str, Parsed[DecimalMark]]:
        return {name: _parse_both_ways(self.present(name), parse_numbers, ".", ",") for name in self.text}

    @cached_property
    def as_times(self) -> dict[str, Parsed[DateOrder]]:
        return {
            name: _parse_both_ways(self.present(name), parse_times, "day-first", "month-first") for name in self.text
        }

    @property
    def decimal(self) -> DecimalMark | None:
        """As given, or else as the file's unambiguous columns agree."""
        seen = {parsed.convention for parsed in self.as_numbers.values() if parsed.decisive}
        return self._decimal or (seen.pop() if len(seen) == 1 else None)

    @property
    def date_order(self) -> DateOrder | None:
        seen = {parsed.convention for parsed in self.as_times.values() if parsed.decisive}
        return self._date_order or (seen.pop() if len(seen) == 1 else None)

    def numbers(self, name: str, fallback: DecimalMark | None = None) -> tuple[dict[str, float], DecimalMark]:
        parsed = self.as_numbers[name]
        self._require_all(name, parsed.values, "a number")
        if parsed.rival is None or name in self._typed:
            return parsed.values, parsed.convention
        cell = next(cell for cell, value in parsed.values.items() if parsed.rival.get(cell) != value)
        # Programs that write a decimal comma separate cells with a semicolon or a tab.
        is_plain = self.source.separator in (None, ",") or (self.source.separator != ";" and "," not in cell)
        decimal = self.decimal or ("." if is_plain else fallback)
        if decimal is None:
            self.refuse(name, cell, "could have decimals or thousands. Pass --decimal . or --decimal ,")
        return (parsed.values if decimal == "." else parsed.rival), decimal

    def times(self, name: str, fallback: DateOrder | None = None) -> tuple[dict[str, float], DateOrder]:
        parsed = self.as_times[name]
        self._require_all(name, parsed.values, "a date or time like the others")
        if parsed.rival is None:
            return parsed.values, parsed.convention
        order = self.date_order or fallback
        if order is None:
            cell = next(cell for cell, value in parsed.values.items() if parsed.rival.get(cell) != value)
            self.refuse(name, cell, "could be day-first or month-first. Pass --date-order with one of the two.")
        return (parsed.values if order == "day-first" else parsed.rival), order

    def _require_all(self, name: str, values: dict[str, float], expected: str) -> None:
        if (stray := next((cell for cell in self.present(name) if cell not in values), None)) is not None:
            # A slip such as "3O" can be shown. Anything longer may be a name or an address in the wrong column.
            is_slip = len(stray) <= LONGEST_SLIP and any(map(str.isdigit, stray))
            self.refuse(name, stray, f"is not {expected}. Correct it, or list the column in --categorical.", is_slip)

    def refuse(self, name: str, cell: str, problem: str, quote: bool = True) -> NoReturn:
        column: pd.Series = self.text[name]
        place = f"{column.index.name} {(column == cell).idxmax()}"
        raise InputError(
            f"{self.source.name}, {place}, column {name!r}: {repr(cell) if quote else 'the cell'} {problem}"
        )
