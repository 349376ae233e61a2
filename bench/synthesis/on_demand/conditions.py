"""Reads `--given` and `--given-file`, and refuses by name what no row could meet."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.support.wording import first_few
from tabfrontier.bench.synthesis.checkpoints import Checkpoint
from tabfrontier.bench.synthesis.handling import Wrapping
from tabfrontier.bench.synthesis.on_demand.given import Given
from tabfrontier.bench.tables.columns.cells import as_text
from tabfrontier.bench.tables.columns.inference import Data, Loaded, ReadOptions
from tabfrontier.bench.tables.columns.labels import LabelSpelling
from tabfrontier.bench.tables.columns.reader import CellReader
from tabfrontier.bench.tables.columns.schema import Schema, find_column
from tabfrontier.bench.tables.columns.spelling import RARE
from tabfrontier.bench.tables.columns.times import DateOrder
from tabfrontier.bench.tables.files.reading import Source, read
from tabfrontier.bench.tables.limits import ENOUGH_PEOPLE
from tabfrontier.bench.tables.table import Table

MOST_LABELS_SHOWN = 12
SLACK, FILE_SLACK = 0.05, 1.0
"""How far a value may lie beyond those that the generator saw, as a share of their range."""
GAP_PROBE_ROWS = 2_000


@dataclass(frozen=True)
class Conditions:
    given: Given
    verbatim: pd.DataFrame
    """The file's identifiers and rare labels, which no model knows. They go back out beside their rows."""
    fixed: Mapping[str, str]
    """Each condition of `--given` in words, by its column."""

    @classmethod
    def read(
        cls,
        values: Mapping[str, Any],
        file: Data | None,
        rows: int | None,
        schema: Schema,
        options: ReadOptions,
        unpooled: Schema | None = None,
    ) -> "Conditions":
        """`rows` goes round the file again. With `unpooled`, a rare label in the file is modelled as `(rare)`."""
        partial = None
        if file is not None:
            partial = CellReader(read(file, options.encoding, is_partial=True), options.decimal, options.date_order)
        length = len(partial.source.frame) if partial else 1
        if rows is not None and rows < length:
            raise InputError(f"The given file has {length:,} rows, so --rows cannot be {rows:,}. Leave --rows out.")
        in_file, verbatim = _read_file(partial, schema, unpooled or schema) if partial else ({}, {})
        cells = pd.DataFrame(in_file, range(length), schema.modelled, float)
        fixed = _fix(cells, values, schema, options)
        if partial:
            lines = partial.source.frame.index
            places = [f"{partial.source.name}, {lines.name} {line}" for line in lines]
        else:
            places = [", ".join(fixed.values())]
        known = cells.notna().to_numpy() | cells.columns.isin(fixed)
        filled = cells.columns.isin(in_file) & ~known
        given = Given(schema.table(dict(cells.items())), known, filled, np.array(places, object), partial is not None)
        order = np.resize(np.arange(length), rows or length)
        return cls(given.take(order), pd.DataFrame(verbatim, range(length)).iloc[order].reset_index(drop=True), fixed)

    @property
    def _is_fixed(self) -> np.ndarray:
        return np.isin(self.given.rows.names, list(self.fixed))

    def require_people(self, real: Loaded) -> None:
        """Rows for a combination of labels that few people have would be a portrait of those people."""
        table = real.table
        labelled = self._is_fixed & table.categorical
        wanted, found = (np.nan_to_num(each.values[:, labelled], nan=-1) for each in (self.given.rows, table))
        people = np.unique(table.person_of_row[(found == wanted[0]).all(axis=1)])
        if labelled.any() and len(people) < ENOUGH_PEOPLE:
            words = ", ".join(self.fixed[table.names[column]] for column in np.flatnonzero(labelled))
            raise InputError(f"{words} is impossible or too rare: fewer than five people have it.")

    def require_possible(self, checkpoint: Checkpoint, real: Table | None = None) -> None:
        self._require_in_range(checkpoint.wrapping, real)
        self._require_rules(checkpoint.wrapping)
        self._require_gaps(checkpoint)

    def _require_in_range(self, wrapping: Wrapping, real: Table | None) -> None:
        """A file's cells may go further beyond what the generator saw, and as far as any real row does."""
        rows, is_fixed = self.given.rows, self._is_fixed
        is_outside = wrapping.out_of_range(rows, np.where(is_fixed, SLACK, FILE_SLACK))
        if real is not None:
            is_outside &= (
                is_fixed | (rows.values < np.fmin.reduce(real.values)) | (rows.values > np.fmax.reduce(real.values))
            )
        if is_outside.any():
            row, column = np.argwhere(is_outside)[0]
            place = self.given.places[row]
            raise InputError(f"{place} is impossible: {rows.names[column]} lies outside the table's range.")

    def _require_rules(self, wrapping: Wrapping) -> None:
        rows = self.given.rows
        for rule, is_broken in zip(wrapping.rules.rules, wrapping.rules.broken(rows).T, strict=True):
            is_decided = self.given.known[:, np.isin(rows.names, rule.columns)].all(axis=1)
            if len(places := self.given.places[is_broken & is_decided]):
                raise InputError(f"{places[0]} is impossible, as it breaks a rule: {rule}")

    def _require_gaps(self, checkpoint: Checkpoint) -> None:
        rows = self.given.rows
        for column in np.flatnonzero(self._is_fixed & np.isnan(rows.values[0])):
            if not np.isnan(checkpoint.sample(GAP_PROBE_ROWS, seed=0).values[:, column]).any():
                name = rows.names[column]
                raise InputError(f"{self.fixed[name]} is impossible or too rare: {name} is hardly ever empty.")


def _read_file(
    reader: CellReader, schema: Schema, unpooled: Schema
) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    """The values of the modelled columns, and the cells to write verbatim; the other cells of those are empty."""
    values, verbatim = {}, {}
    for its_name, text in reader.text.items():
        name = find_column(its_name, schema.columns, "The table")
        column = schema.columns[name]
        if column.kind == "identifier":
            verbatim[name] = text.to_numpy()
            continue
        values[name] = _values(reader, its_name, schema, unpooled)
        if column.kind == "category" and RARE in column.labels:
            verbatim[name] = np.where(values[name] == column.labels.index(RARE), text, "")
    return values, verbatim


def _fix(cells: pd.DataFrame, values: Mapping[str, Any], schema: Schema, options: ReadOptions) -> dict[str, str]:
    """Sets whole columns of `cells`. Returns each condition in words, by its column."""
    fixed = {}
    for number, (its_name, value) in enumerate(values.items(), 1):
        name = find_column(its_name, schema.columns, "The table")
        if name in schema.identifiers:
            raise InputError(f"{name} is an identifier, which gets fresh values, so it cannot be given.")
        if name in fixed or cells[name].notna().any():
            raise InputError(f"{name} is given twice.")
        if pd.api.types.is_list_like(value):
            raise InputError(f"{name} can be given only one value. For several, give a file with a row for each.")
        text = as_text(pd.Series([value], dtype=object))[0]
        source = Source(pd.DataFrame({name: [text]}, pd.Index([number], name="condition")), "--given")
        cells[name] = _values(CellReader(source, options.decimal, options.date_order), name, schema, schema)[0]
        fixed[name] = f"{name}={text}"
    return fixed


def _values(reader: CellReader, its_name: str, schema: Schema, unpooled: Schema) -> np.ndarray:
    """`its_name` is the column's name as the reader has it."""
    name = find_column(its_name, schema.columns, "The table")
    column, real = schema.columns[name], unpooled.columns[name]
    if column.kind == "category" and real.kind == "category":
        return reader.values(its_name, _codes(reader, its_name, column, real))
    if column.kind == "time":
        order: DateOrder = "month-first" if column.date.startswith("%m") else "day-first"
        return reader.values(its_name, reader.times(its_name, order)[0])
    assert column.kind == "number"
    numbers, _ = reader.numbers(its_name, column.decimal)
    for cell, number in numbers.items():
        if column.whole and number % 1:
            reader.refuse(its_name, cell, "is impossible: the column holds whole numbers.")
    return reader.values(its_name, numbers)


def _codes(reader: CellReader, name: str, column: LabelSpelling, unpooled: LabelSpelling) -> Mapping[str, float]:
    cells = reader.counts[name]
    codes, real_codes = column.extended(cells).codes, unpooled.extended(cells).codes
    for cell in cells:
        if codes.get(cell, 0) < len(column.labels):
            continue
        if real_codes[cell] >= len(unpooled.labels):
            shown = first_few(column.labels, MOST_LABELS_SHOWN)
            reader.refuse(name, cell, f"is no label that five or more people have. The labels are: {shown}")
        codes[cell] = column.labels.index(RARE)
    return codes
