"""Decides each column's type, and turns files into typed tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, TypeAlias, get_args

import numpy as np
import pandas as pd

from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.tables.columns.identifiers import IdentifierSpelling
from tabfrontier.bench.tables.columns.kinds import guess_kind, is_left_out_of_corpus
from tabfrontier.bench.tables.columns.labels import LabelSpelling, recoded
from tabfrontier.bench.tables.columns.numbers import DecimalMark, NumberSpelling
from tabfrontier.bench.tables.columns.reader import CellReader
from tabfrontier.bench.tables.columns.schema import Column, Schema, find_column
from tabfrontier.bench.tables.columns.spelling import Counts
from tabfrontier.bench.tables.columns.times import DateOrder, TimeSpelling
from tabfrontier.bench.tables.files.reading import Source, read
from tabfrontier.bench.tables.limits import MAX_CATEGORIES, MAX_CLASSES, MIN_ROWS_TO_TRAIN, require_people
from tabfrontier.bench.tables.people.survey import Survey, survey
from tabfrontier.bench.tables.people.text_evidence import private_cells
from tabfrontier.bench.tables.table import Table

Data: TypeAlias = pd.DataFrame | Path | str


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
    person: str | None = None
    """The column that says who a row is about."""
    public: Sequence[str] = ()
    """The columns whose values are harmless."""

    def __post_init__(self) -> None:
        for value, allowed in ((self.decimal, get_args(DecimalMark)), (self.date_order, get_args(DateOrder))):
            if value is not None and value not in allowed:
                raise InputError(f"{value!r} is neither {allowed[0]!r} nor {allowed[1]!r}.")

    def declared(self, names: Sequence[str], what: str) -> dict[str, str]:
        lists = {"category": self.categorical, "number": self.numeric, "time": self.dates}
        person = () if self.person is None else [self.person]
        kinds: dict[str, str] = {}
        for kind, listed in (*lists.items(), ("identifier", self.identifiers), ("identifier", person)):
            for name in _find_columns(listed, names, what):
                if kinds.setdefault(name, kind) != kind:
                    raise InputError(f"Column {name!r} is given two types.")
        return kinds


def _find_columns(listed: Sequence[str], names: Sequence[str], what: str) -> list[str]:
    return [find_column(wanted, names, what) for wanted in ([listed] if isinstance(listed, str) else listed)]


class Loaded(NamedTuple):
    source: Source
    schema: Schema
    table: Table

    @property
    def notes(self) -> list[str]:
        return self.source.notes

    @property
    def lines(self) -> np.ndarray:
        """Each row's line in its file. Rows of a DataFrame or a Parquet file count from 1."""
        return self.source.frame.index.to_numpy()


def load(data: Data, target: str | None = None, options: ReadOptions | None = None) -> Loaded:
    """A user's table, which may be about people."""
    options = options or ReadOptions()
    return load_from(open_cells(data, options), target, options)[0]


def open_cells(data: Data, options: ReadOptions) -> CellReader:
    return CellReader(read(data, options.encoding, options.sheet), options.decimal, options.date_order)


def infer(source: Source, target: str | None, options: ReadOptions) -> Loaded:
    """A benchmark's or a corpus's table. As in the papers, every row stands alone and every label is kept."""
    reader = CellReader(source, options.decimal, options.date_order)
    target, declared, kinds = _kinds(reader, target, options)
    for name in kinds.keys() - declared.keys():
        if is_left_out_of_corpus(reader, name, kinds[name], name == target):
            kinds[name] = "identifier"
    learned = {name: _learn(reader, name, kind, reader.counts[name], name in declared) for name, kind in kinds.items()}
    columns = {name: column for name, (column, _) in learned.items()}
    schema = _checked(Schema(columns=columns, target=target, separator=source.separator), source.name)
    return Loaded(source, schema, schema.table({name: reader.values(name, learned[name][1]) for name in kinds}))


def load_from(reader: CellReader, target: str | None, options: ReadOptions) -> tuple[Loaded, Survey]:
    source = reader.source
    target, declared, kinds = _kinds(reader, target, options)
    public = _find_columns(options.public, list(kinds), source.name)
    person = None if options.person is None else find_column(options.person, kinds, source.name)
    if person in public:
        raise InputError(f"Column {person!r} says who a row is about, so it cannot be public.")
    measured = {
        name: reader.values(name, (reader.as_times if kind == "time" else reader.as_numbers)[name].values)
        for name, kind in kinds.items()
        if kind not in ("category", "identifier")
    }
    # A target is there to be predicted, so only text that could not serve as classes is questioned.
    is_settled = target is not None and (kinds[target] != "category" or _could_be_classes(reader.present(target)))
    found = survey(reader, kinds, measured, {*declared, *([str(target)] * is_settled)}, public, person)

    columns, values, notes, weights = {}, {}, [], found.weights
    for name in kinds:
        cells = reader.weighed(name, weights)
        kind = "identifier" if name in found.identifiers else kinds[name]
        column, meaning = _learn(reader, name, kind, cells, name in declared)
        values[name] = reader.values(name, meaning)
        if column.kind == "category":
            column, values[name], its_notes = _protected(name, column, values[name], cells, name in public)
            notes += its_notes
        columns[name] = column
    schema = Schema(columns=columns, target=target, separator=source.separator, public=tuple(public))
    schema = _checked(schema, source.name).model_copy(update={"columns": columns | found.repeating(schema.identifiers)})
    people = found.people.of_row if found.people and found.people.count < len(source.frame) else None
    table = replace(schema.table(values), people=people)
    require_people(table, MIN_ROWS_TO_TRAIN, source.name)
    notes = [*source.notes, *found.notes(person is not None), *notes]
    return Loaded(replace(source, notes=notes), schema, table), found


def _kinds(
    reader: CellReader, target: str | None, options: ReadOptions
) -> tuple[str | None, dict[str, str], dict[str, str]]:
    """The target's exact name, the kinds that the user declared, and every column's kind."""
    names, source = list(reader.text), reader.source
    target = None if target is None else find_column(target, names, source.name)
    declared = options.declared(names, source.name)
    kinds = {
        name: declared.get(name) or guess_kind(reader, name, source.frame[original], name == target)
        for name, original in zip(names, source.frame, strict=True)
    }
    return target, declared, kinds


def _could_be_classes(cells: Counts) -> bool:
    return len(cells) <= sum(cells.values()) / 2


def _learn(
    reader: CellReader, name: str, kind: str, cells: Counts, is_declared: bool
) -> tuple[Column, Mapping[str, float]]:
    """The column's spelling, and the value of each of its cells."""
    gaps = {cell: cells[cell] for cell in reader.gaps(name)}
    if kind == "identifier":
        return IdentifierSpelling.learn(name, reader.counts[name], cells), {}
    if kind == "time":
        times, order = reader.times(name)
        return TimeSpelling.learn({cell: cells[cell] for cell in times}, gaps, order), times
    if kind == "number":
        numbers, decimal = reader.numbers(name)
        return NumberSpelling.learn(cells, numbers, gaps, decimal), numbers
    if kind == "coded category":
        labels = LabelSpelling.of_numbers(cells, reader.numbers(name)[0], gaps)
    else:
        labels = LabelSpelling.learn(cells, fold_case=not is_declared)
    return labels, labels.codes


def _protected(
    name: str, column: LabelSpelling, values: np.ndarray, cells: Counts, is_public: bool
) -> tuple[LabelSpelling, np.ndarray, list[str]]:
    """A category without what belongs to a few people, its rows' codes, and notes for the user."""
    notes = []
    if not column.numbers and any(len(ways) > 1 for ways in column.spellings):
        notes.append(
            f"In {name}, labels that differ only in letter case count as one. "
            "List the column in --categorical to keep them apart."
        )
    if is_public:
        return column, values, notes
    if not column.numbers and (private := private_cells(name, cells)):
        codes = column.codes
        column, recode = column.pooled([int(codes[cell]) for cell in private])
        values = recoded(values, recode)
        notes.append(
            f"In {name}, free text, names and contact details become (rare). "
            "If they are harmless, list the column in --public."
        )
    return column.without_rare_ways(cells), values, notes


def _checked(schema: Schema, what: str) -> Schema:
    for name, column in schema.columns.items():
        check_categories(name, column, name == schema.target)
    if schema.target is not None and schema.target not in schema.modelled:
        raise InputError(
            f"The target {schema.target!r} is an identifier or free text. Choose a column worth predicting, "
            "or list it in --categorical or --numeric."
        )
    if not schema.modelled:
        raise InputError(f"{what}: every column is an identifier or free text; there is nothing to learn.")
    return schema


def check_categories(name: str, column: Column, is_target: bool) -> None:
    limit = MAX_CLASSES if is_target else MAX_CATEGORIES
    if column.kind == "category" and len(column.spellings) > limit:
        raise InputError(
            f"Column {name!r} has {len(column.spellings):,} categories; the limit"
            f"{' for a target' if is_target else ''} is {limit:,}. Group them, or list the column in --identifiers."
        )
