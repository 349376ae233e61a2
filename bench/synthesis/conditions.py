"""Reads `--given` and `--given-file`, and refuses by name what no row could meet."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.synthesis.given import Given
from tabfrontier.bench.synthesis.handling import Wrapping
from tabfrontier.bench.tables.columns.cells import as_text
from tabfrontier.bench.tables.columns.inference import Data, Loaded, ReadOptions, open_cells
from tabfrontier.bench.tables.columns.labels import LabelSpelling
from tabfrontier.bench.tables.columns.reader import CellReader
from tabfrontier.bench.tables.columns.schema import Schema, find_column
from tabfrontier.bench.tables.columns.spelling import RARE
from tabfrontier.bench.tables.files.reading import Source
from tabfrontier.bench.tables.limits import ENOUGH_PEOPLE
from tabfrontier.bench.tables.table import Table


def _codes(reader: CellReader, name: str, column: LabelSpelling, unpooled: LabelSpelling) -> Mapping[str, float]:
    cells = reader.counts[name]
    codes, real_codes = column.extended(cells).codes, unpooled.extended(cells).codes
    for cell in cells:
        if codes.get(cell, 0) >= len(column.labels):
            if real_codes[cell] >= len(unpooled.labels):
                known = ", ".join(column.labels[:12]) + ", ..." * (len(column.labels) > 12)
                reader.refuse(name, cell, f"is no label that five or more people have. The labels are: {known}")
            codes[cell] = column.labels.index(RARE)
    return codes


def _values(reader: CellReader, name: str, schema: Schema, unpooled: Schema) -> np.ndarray:
    its_name = find_column(name, schema.columns, "The table")
    column, real = schema.columns[its_name], unpooled.columns[its_name]
    if column.kind == "category" and real.kind == "category":
        return reader.values(name, _codes(reader, name, column, real))
    if column.kind == "number":
        return reader.values(name, reader.numbers(name, column.decimal)[0])
    assert column.kind == "time"
    return reader.values(name, reader.times(name, "month-first" if column.date.startswith("%m") else "day-first")[0])


@dataclass(frozen=True)
class Conditions:
    given: Given
    identifiers: pd.DataFrame
    """The file's own identifiers, which go back out beside their rows."""
    ranged: np.ndarray
    """(columns,): those that `--given` fixes."""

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
        """`rows` goes round the file again. With `unpooled`, a rare label in the file is read as `(rare)`."""
        partial = None if file is None else open_cells(file, replace(options, sheet=None))
        length = len(partial.source.frame) if partial else 1
        if rows is not None and rows < length:
            raise InputError(f"The given file has {length:,} rows, so --rows cannot be {rows:,}. Leave --rows out.")
        cells = pd.DataFrame(np.nan, range(length), schema.modelled)
        in_file, identifiers = [], pd.DataFrame(index=range(length))
        for name in partial.text if partial else ():
            assert partial
            if (its_name := find_column(name, schema.columns, "The table")) in schema.identifiers:
                identifiers[its_name] = partial.text[name].to_numpy()
            else:
                cells[its_name] = _values(partial, name, schema, unpooled or schema)
                in_file.append(its_name)
        fixed = _fix(cells, values, schema, options)
        is_fixed, places = cells.columns.isin(fixed), np.array([", ".join(fixed.values())] * length, object)
        if partial:
            index = partial.source.frame.index
            places = np.array([f"{partial.source.name}, {index.name} {line}" for line in index], object)
        known = cells.notna().to_numpy() | is_fixed
        given = Given(schema.table(dict(cells.items())), known, cells.columns.isin(in_file) & ~known, places)
        order = np.resize(np.arange(length), rows or length)
        return cls(given.take(order), identifiers.iloc[order].reset_index(drop=True), is_fixed)

    def require_people(self, real: Loaded) -> None:
        """Rows for a combination of labels that few people have would be a portrait of those people."""
        table = real.table
        if (labelled := self.ranged & table.categorical).any():
            wanted, found = (np.nan_to_num(each.values[:, labelled], nan=-1) for each in (self.given.rows, table))
            if len(np.unique(table.person_of_row[(found == wanted[0]).all(axis=1)])) < ENOUGH_PEOPLE:
                raise InputError(f"{self._name(labelled)} is impossible or too rare: fewer than five people have it.")

    def _name(self, columns: np.ndarray) -> str:
        rows = self.given.rows
        cells = zip(rows.names, rows.labels, rows.values[0], columns, strict=True)
        return ", ".join(
            f"{name}={(*labels, '')[int(np.nan_to_num(code, nan=-1))]}"
            for name, labels, code, used in cells
            if used and labels
        )

    def require_possible(self, wrapping: Wrapping, real: Table | None = None) -> None:
        """A file's cells may go a little beyond what the generator saw, and as far as any real row does."""
        rows, known, places = self.given.rows, self.given.known, self.given.places
        low, high = wrapping.ranges
        slack = np.where(self.ranged, 0.05, 1) * (high - low)
        low, high = low - slack, high + slack
        if real is not None:
            frame = pd.DataFrame(real.values)
            low, high = np.fmin(low, frame.min().where(~self.ranged)), np.fmax(high, frame.max().where(~self.ranged))
        outside = ((rows.values < np.asarray(low)) | (rows.values > np.asarray(high))) & ~rows.categorical
        for row, column in np.argwhere(outside)[:1]:
            raise InputError(f"{places[row]} is impossible: {rows.names[column]} lies outside the table's range.")
        for rule, is_broken in zip(wrapping.rules.rules, wrapping.rules.broken(rows).T, strict=True):
            for row in np.flatnonzero(is_broken & known[:, np.isin(rows.names, rule.columns)].all(axis=1))[:1]:
                raise InputError(f"{places[row]} is impossible, as it breaks a rule: {rule}")


def _fix(cells: pd.DataFrame, values: Mapping[str, Any], schema: Schema, options: ReadOptions) -> dict[str, str]:
    """Sets whole columns of `cells`. Returns each condition in words, by its column."""
    fixed = {}
    for name, value in values.items():
        its_name, text = find_column(name, schema.columns, "The table"), as_text(pd.Series([value], dtype=object))[0]
        if its_name in schema.identifiers:
            raise InputError(f"{its_name} is an identifier, which gets fresh values, so it cannot be given.")
        if cells[its_name].notna().any():
            raise InputError(f"{its_name} is given twice.")
        fixed[its_name] = f"{its_name}={text}"
        source = Source(pd.DataFrame({its_name: [text]}, pd.Index([len(fixed)], name="condition")), "--given")
        cells[its_name] = _values(CellReader(source, options.decimal, options.date_order), its_name, schema, schema)[0]
    return fixed
