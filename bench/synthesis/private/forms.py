"""Finds a column's type and spelling. Each cell names its own form, and only forms that many share are told."""

import re
from collections import Counter
from functools import lru_cache
from typing import NamedTuple

from tabfrontier.bench.synthesis.private.budget import Budget
from tabfrontier.bench.tables.columns.numbers import DecimalMark, NumberSpelling, parse_numbers
from tabfrontier.bench.tables.columns.spelling import GAP_MARKERS, Counts
from tabfrontier.bench.tables.columns.times import DateOrder, TimeSpelling, parse_times

MOST_DECIMALS_FOUND = 9
TEXT, CODE, NUMBER, TIME = "text", "code", "number", "time"
MOST_STRAYS = 0.1
"""Up to this share of text among numbers or times is taken for slips."""
_CODE = re.compile(r"0[0-9]+|[0-9]{16,}|\+[0-9 ]{7,}")


class Conventions(NamedTuple):
    """How a cell is read if it can be read in two ways."""

    decimal: DecimalMark
    date_order: DateOrder


class NumberForm(NamedTuple):
    spelling: NumberSpelling
    decimals: int

    @property
    def tick(self) -> float:
        return 10.0**-self.decimals

    def parse(self, cells: Counts) -> dict[str, float]:
        return parse_numbers(cells, self.spelling.decimal)


class TimeForm(NamedTuple):
    spelling: TimeSpelling
    order: DateOrder

    @property
    def tick(self) -> float:
        return {"": 86_400.0, "minutes": 60.0, "seconds": 1.0}[self.spelling.clock]

    def parse(self, cells: Counts) -> dict[str, float]:
        return parse_times(cells, self.order)


Form = NumberForm | TimeForm


def find_form(cells: Counter[str], kind: str | None, usual: Conventions, budget: Budget, share: float) -> Form | None:
    """None for text, or if no form is common enough. `kind` is the declared type, if any."""
    forms: Counter[str] = Counter()
    for cell, count in cells.items():
        if cell.casefold() not in GAP_MARKERS:
            forms[_form_of(cell, kind, usual)] += count
    told = budget.common(forms, share)
    common = [form.partition(" ")[::2] for form in told]
    if kind is None and CODE not in told and told.get(TEXT, 0) < MOST_STRAYS * sum(told.values()):
        kind = common[0][0]
    spellings = [spelling for its_kind, spelling in common if its_kind == kind]
    if not spellings:
        return None
    if kind == NUMBER:
        return _merge_numbers([NumberSpelling.model_validate_json(spelling) for spelling in spellings])
    return _merge_times([TimeSpelling.model_validate_json(spelling) for spelling in spellings], usual.date_order)


def _form_of(cell: str, kind: str | None, usual: Conventions) -> str:
    if kind != NUMBER:
        for order in (usual.date_order, _other_order(usual.date_order)):
            if parse_times({cell: 1}, order):
                spelling = TimeSpelling.learn({cell: 1}, {}, order).model_copy(update={"fraction_digits": 0})
                return f"{TIME} {spelling.model_dump_json(exclude_defaults=True)}"
    if len(cell) > 100:
        return TEXT
    if kind != NUMBER and _CODE.fullmatch(cell):
        return CODE
    return _number_form(re.sub(r"(?<=[0-9])[0-9]|[1-9]", "1", cell), usual.decimal)


def _other_order(order: DateOrder) -> DateOrder:
    return "month-first" if order == "day-first" else "day-first"


@lru_cache(maxsize=1_000)
def _number_form(cell: str, usual: DecimalMark) -> str:
    marks: tuple[DecimalMark, ...] = (usual, ".", ",")
    for mark in marks:
        if values := parse_numbers({cell: 1}, mark):
            its = NumberSpelling.learn({cell: 1}, values, {}, mark)
            decimals = MOST_DECIMALS_FOUND if its.exponent else min(its.least_decimals, MOST_DECIMALS_FOUND)
            plain = NumberSpelling(
                decimal=mark, group=its.group, prefix=its.prefix, suffix=its.suffix, least_decimals=decimals
            )
            return f"{NUMBER} {plain.model_dump_json(exclude_defaults=True)}"
    return TEXT


def _merge_numbers(spellings: list[NumberSpelling]) -> NumberForm:
    finest = max(spellings, key=lambda spelling: spelling.least_decimals)
    merged = {
        "group": max(spelling.group for spelling in spellings).replace(finest.decimal, ""),
        "least_decimals": min(spelling.least_decimals for spelling in spellings),
        "whole": not finest.least_decimals,
    }
    return NumberForm(finest.model_copy(update=merged), finest.least_decimals)


def _merge_times(spellings: list[TimeSpelling], usual: DateOrder) -> TimeForm:
    """A cell that can be read both ways names the usual order, so one that names the other settles it."""
    other = _other_order(usual)
    start = ("%m/%d", "%m-%d") if other == "month-first" else ("%d/%m", "%d-%m")
    decisive = [spelling for spelling in spellings if spelling.date.startswith(start)]
    merged = {
        "padded_date": all(spelling.padded_date for spelling in spellings),
        "padded_hour": all(spelling.padded_hour for spelling in spellings),
    }
    return TimeForm((decisive or spellings)[0].model_copy(update=merged), other if decisive else usual)
