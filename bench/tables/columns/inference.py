"""Decides each column's type, and turns files into typed tables."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypeAlias, get_args

import numpy as np
import pandas as pd

from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.tables.columns import identifiers
from tabfrontier.bench.tables.columns.identifiers import FEW, IdentifierSpelling
from tabfrontier.bench.tables.columns.labels import LabelSpelling
from tabfrontier.bench.tables.columns.numbers import DecimalMark, NumberSpelling, looks_like_codes
from tabfrontier.bench.tables.columns.reader import CellReader
from tabfrontier.bench.tables.columns.schema import Column, Schema, find_column
from tabfrontier.bench.tables.columns.spelling import split_gaps
from tabfrontier.bench.tables.columns.times import DateOrder, TimeSpelling
from tabfrontier.bench.tables.files.reading import Source, read
from tabfrontier.bench.tables.limits import MAX_CATEGORIES, MAX_CLASSES
from tabfrontier.bench.tables.table import Table

Data: TypeAlias = pd.DataFrame | Path | str
MOST_CLASSES_INFERRED = 10
_CODE_NAME = re.compile(r"(^| )(id|code|zip|zipcode|postcode|postal)$")


@dataclass(frozen=True)
class ReadOptions:
    """What the user says about a table, where inference would guess wrong or cannot know."""

    categorical: Sequence[str] = ()
    numeric: Sequence[str] = ()
    dates: Sequence[str] = ()
    identifiers: Sequence[str] = ()
    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None
    encoding: str = "utf-8"
    sheet: str | None = None

    def __post_init__(self) -> None:
        for value, allowed in ((self.decimal, get_args(DecimalMark)), (self.date_order, get_args(DateOrder))):
            if value is not None and value not in allowed:
                raise InputError(f"{value!r} is neither {allowed[0]!r} nor {allowed[1]!r}.")

    def declared(self, names: Sequence[str], what: str) -> dict[str, str]:
        lists = {"category": self.categorical, "number": self.numeric, "time": self.dates}
        kinds: dict[str, str] = {}
        for kind, listed in (lists | {"identifier": self.identifiers}).items():
            for wanted in [listed] if isinstance(listed, str) else listed:
                if kinds.setdefault(find_column(wanted, names, what), kind) != kind:
                    raise InputError(f"Column {wanted!r} is given two types.")
        return kinds


class Loaded(NamedTuple):
    source: Source
    schema: Schema
    table: Table

    @property
    def notes(self) -> list[str]:
        return self.source.notes + self.schema.notes()


def load(data: Data, target: str | None = None, options: ReadOptions | None = None) -> Loaded:
    options = options or ReadOptions()
    return infer(read(data, options.encoding, options.sheet), target, options)


def infer(source: Source, target: str | None, options: ReadOptions) -> Loaded:
    return _infer(CellReader(source, options.decimal, options.date_order), target, options)


def load_alike(first: Data, others: Sequence[Data], target: str, options: ReadOptions) -> tuple[Loaded, list[Table]]:
    """Types come from `first`. The others may differ in format, spelling and column order."""
    sources = [read(data, options.encoding, options.sheet) for data in (first, *others)]
    lead, *readers = (CellReader(source, options.decimal, options.date_order) for source in sources)
    _, schema, table = _infer(lead, target, options)
    columns = dict(schema.columns)
    values: list[dict[str, np.ndarray]] = [{} for _ in readers]
    for name in schema.modelled:
        for reader, its_values in zip(readers, values, strict=True):
            its_name, column = find_column(name, reader.text, reader.source.name), columns[name]
            if column.kind == "category":
                columns[name] = column = column.extended(reader.counts[its_name])
                _check_categories(name, column, is_target=False)
                meaning = column.codes
            elif column.kind == "number":
                meaning = reader.numbers(its_name, lead.decimal)[0]
            else:
                meaning = reader.times(its_name, lead.date_order)[0]
            its_values[name] = reader.text[its_name].map(meaning).to_numpy(float)
    wider = schema.model_copy(update={"columns": columns})
    tables = [wider.table(its_values) for its_values in values]
    return Loaded(sources[0], schema, tables[0].with_values(table.values)), tables


def _infer(reader: CellReader, target: str | None, options: ReadOptions) -> Loaded:
    names, source = list(reader.text), reader.source
    target = None if target is None else find_column(target, names, source.name)
    declared = options.declared(names, source.name)
    columns, values = {}, {}
    for name, original in zip(names, source.frame, strict=True):
        kind = declared.get(name) or _guess_kind(reader, name, source.frame[original], name == target)
        columns[name], meaning = _learn(reader, name, kind, name in declared)
        values[name] = reader.text[name].map(meaning).to_numpy(float)
        _check_categories(name, columns[name], name == target)
    schema = Schema(columns=columns, target=target, separator=source.separator)
    if target is not None and target not in schema.modelled:
        raise InputError(
            f"The target {target!r} is an identifier or free text. Choose a column worth predicting, "
            "or list it in --categorical or --numeric."
        )
    if not schema.modelled:
        raise InputError(f"{source.name}: every column is an identifier or free text; there is nothing to learn.")
    return Loaded(source, schema, schema.table(values))


def _guess_kind(reader: CellReader, name: str, original: pd.Series, is_target: bool) -> str:
    cells, numbers, times = reader.present(name), reader.as_numbers[name].values, reader.as_times[name].values
    if not cells:
        return "category"
    are_whole = len(numbers) == len(cells) and all(value % 1 == 0 for value in numbers.values())
    is_measured = len(numbers) == len(cells) and not are_whole
    if not is_measured and identifiers.is_named_as_identifier(name, cells):
        return "identifier"

    def nearly_all(parsed: dict[str, float]) -> bool:
        # A few strays among many values are typing slips. Reading the column as labels would hide them.
        share = sum(cells[cell] for cell in parsed) / sum(cells.values())
        return share == 1 or (share >= 0.9 and len(parsed) > FEW)

    is_typed_category = isinstance(original.dtype, pd.CategoricalDtype)
    if nearly_all(times) and not is_typed_category and (len(times) == len(cells) or not numbers):
        return "time"
    is_typed_float = pd.api.types.is_float_dtype(original)
    if not nearly_all(numbers) or is_typed_category or (looks_like_codes(numbers) and not is_typed_float):
        return "identifier" if identifiers.text_identifies(cells) else "category"
    if not is_target and identifiers.numbers_identify(name, cells):
        return "identifier"
    distinct = len(set(numbers.values()))
    is_code = _CODE_NAME.search(identifiers.words(name)) or (is_target and distinct <= MOST_CLASSES_INFERRED)
    return "coded category" if distinct == 2 or (are_whole and is_code) else "number"


def _learn(reader: CellReader, name: str, kind: str, is_declared: bool) -> tuple[Column, dict[str, float]]:
    """The column's spelling, and the value of each of its cells."""
    present, gaps = split_gaps(reader.counts[name])
    if kind == "identifier":
        return IdentifierSpelling.learn(reader.counts[name]), {}
    if kind == "time":
        times, order = reader.times(name)
        return TimeSpelling.learn(present, gaps, order), times
    if kind == "number":
        numbers, decimal = reader.numbers(name)
        return NumberSpelling.learn(numbers, gaps, decimal), numbers
    if kind == "coded category":
        labels = LabelSpelling.of_numbers(present, reader.numbers(name)[0], gaps)
    else:
        labels = LabelSpelling.learn(reader.counts[name], fold_case=not is_declared)
    return labels, labels.codes


def _check_categories(name: str, column: Column, is_target: bool) -> None:
    limit = MAX_CLASSES if is_target else MAX_CATEGORIES
    if column.kind == "category" and len(column.spellings) > limit:
        raise InputError(
            f"Column {name!r} has {len(column.spellings):,} categories; the limit"
            f"{' for a target' if is_target else ''} is {limit:,}. Group them, or list the column in --identifiers."
        )
