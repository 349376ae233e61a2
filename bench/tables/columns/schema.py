"""A table's columns with their types and spellings: turns typed rows back into rows like the input's."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field

from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.support.wording import first_few
from tabfrontier.bench.tables.columns.cells import labels_like, like
from tabfrontier.bench.tables.columns.identifiers import IdentifierSpelling, deal_keys
from tabfrontier.bench.tables.columns.labels import LabelSpelling, recoded
from tabfrontier.bench.tables.columns.numbers import NumberSpelling
from tabfrontier.bench.tables.columns.spelling import RARE
from tabfrontier.bench.tables.columns.times import TimeSpelling
from tabfrontier.bench.tables.table import Table

Column = Annotated[NumberSpelling | TimeSpelling | LabelSpelling | IdentifierSpelling, Field(discriminator="kind")]


def match_column(wanted: object, names: Iterable[str]) -> str | None:
    """The column with this name, or the only one that differs from it by letter case or outer spaces."""
    names, wanted = list(names), str(wanted)
    alike = [name for name in names if name.strip().casefold() == wanted.strip().casefold()]
    return wanted if wanted in names else alike[0] if len(alike) == 1 else None


def find_column(wanted: object, names: Iterable[str], what: str) -> str:
    names = list(names)
    if (name := match_column(wanted, names)) is None:
        raise InputError(f"{what} has no column {str(wanted)!r}. Its columns are: {first_few(names, 30)}")
    return name


class Schema(BaseModel):
    columns: dict[str, Column]
    target: str | None = None
    separator: str | None = None
    public: tuple[str, ...] = ()
    """The columns whose values the user has declared harmless."""

    @property
    def modelled(self) -> list[str]:
        return [name for name, column in self.columns.items() if column.kind != "identifier"]

    @property
    def kinds(self) -> dict[str, str]:
        return {name: column.kind for name, column in self.columns.items()}

    @property
    def identifiers(self) -> dict[str, IdentifierSpelling]:
        return {name: column for name, column in self.columns.items() if column.kind == "identifier"}

    def table(self, values: Mapping[str, np.ndarray]) -> Table:
        names = self.modelled
        columns = [self.columns[name] for name in names]
        return Table(
            np.column_stack([values[name] for name in names]),
            tuple(names),
            tuple(column.labels if column.kind == "category" else None for column in columns),
            None if self.target is None else names.index(self.target),
            tuple(index for index, column in enumerate(columns) if column.kind == "time"),
        )

    def pooled_table(self, table: Table, codes: Mapping[str, Collection[int]]) -> tuple["Schema", Table]:
        """With these codes of each named category as one label, `(rare)`; and the table in the new codes."""
        columns, values = dict(self.columns), dict(zip(table.names, table.values.T, strict=True))
        for name, its_codes in codes.items():
            column = columns[name]
            assert column.kind == "category"
            columns[name], recode = column.pooled(its_codes)
            values[name] = recoded(values[name], recode)
        schema = self.model_copy(update={"columns": columns})
        return schema, replace(schema.table(values), people=table.people)

    def as_text(self, table: Table, seed: int, start: int = 0) -> pd.DataFrame:
        """Every cell spelled as in the input. `table` may be a block of the output, which begins at row `start`."""
        rng = np.random.default_rng([seed, 2, start] if start else [seed, 2])
        values = dict(zip(table.names, table.values.T, strict=True))
        keys = deal_keys(self.identifiers, values, rng)
        return pd.DataFrame(
            {
                name: column.fresh(keys[name], start, rng)
                if column.kind == "identifier"
                else column.write(values[name], rng)
                for name, column in self.columns.items()
            }
        )

    def as_typed(self, table: Table, seed: int, original: pd.DataFrame | None = None) -> pd.DataFrame:
        """In the types of `original`; without one, in the plain types that Parquet and workbooks have."""
        return self.with_types(self.as_text(table, seed), table, original, len(table))

    def with_types(self, text: pd.DataFrame, table: Table, original: pd.DataFrame | None, total: int) -> pd.DataFrame:
        """`as_typed`, for a block that is already spelled. Its types can hold the identifiers of `total` rows."""
        if original is not None:
            pairs = zip(self.columns.items(), original, strict=True)
            typed = [_like(original[its], text[name], column, total) for (name, column), its in pairs]
            return pd.concat(typed, axis=1).set_axis(original.columns, axis=1)
        frame = text.where(text != "", None)
        for name, values in zip(table.names, table.values.T, strict=True):
            column = self.columns[name]
            if column.kind == "number":
                frame[name] = pd.array(values, "Int64") if column.whole else values
            elif column.kind == "time" and column.date:
                moments = pd.Series(np.round(values * 1e6).astype("datetime64[us]"))
                frame[name] = moments.dt.tz_localize("UTC") if any(column.zones) else moments
            elif column.kind == "category" and column.numbers:
                numbers = pd.Series(column.numbers).convert_dtypes().array
                if RARE in column.labels:
                    numbers = pd.array([*numbers.tolist(), RARE], object)
                frame[name] = pd.Series(numbers.take(np.nan_to_num(values, nan=-1).astype(int), allow_fill=True))
        return frame


def _like(original: pd.Series, text: pd.Series, column: Column, total: int) -> pd.Series:
    if column.kind == "category":
        return labels_like(original, text, column.codes)
    if column.kind == "identifier":
        return like(original, pd.Series([*text, column.spell(total - 1)]))[:-1]
    return like(original, text)
