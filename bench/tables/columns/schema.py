"""A table's columns with their types and spellings: turns typed rows back into rows like the input's."""

from collections.abc import Iterable, Mapping
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field

from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.tables.columns.cells import like
from tabfrontier.bench.tables.columns.identifiers import IdentifierSpelling
from tabfrontier.bench.tables.columns.labels import LabelSpelling
from tabfrontier.bench.tables.columns.numbers import NumberSpelling
from tabfrontier.bench.tables.columns.times import TimeSpelling
from tabfrontier.bench.tables.table import Table

Column = Annotated[NumberSpelling | TimeSpelling | LabelSpelling | IdentifierSpelling, Field(discriminator="kind")]


def find_column(wanted: object, names: Iterable[str], what: str) -> str:
    """The column with this name, or the only one that differs from it by letter case or outer spaces."""
    names, wanted = list(names), str(wanted)
    alike = [name for name in names if name.strip().casefold() == wanted.strip().casefold()]
    if wanted in names or len(alike) == 1:
        return wanted if wanted in names else alike[0]
    listed = ", ".join(names[:30]) + (", ..." if len(names) > 30 else "")
    raise InputError(f"{what} has no column {wanted!r}. Its columns are: {listed}")


class Schema(BaseModel):
    columns: dict[str, Column]
    target: str | None = None
    separator: str | None = None

    @property
    def modelled(self) -> list[str]:
        return [name for name, column in self.columns.items() if column.kind != "identifier"]

    @property
    def kinds(self) -> dict[str, str]:
        return {name: column.kind for name, column in self.columns.items()}

    def notes(self) -> list[str]:
        notes = []
        if identifiers := [name for name in self.columns if name not in self.modelled]:
            notes.append(
                f"Identifiers ({', '.join(name or 'the unnamed first column' for name in identifiers)}) are left "
                "out of the models and the metrics; synthetic rows get fresh, unique values."
            )
        for name, column in self.columns.items():
            if column.kind == "category" and not column.numbers and any(len(w) > 1 for w in column.spellings):
                notes.append(
                    f"In {name}, labels that differ only in letter case count as one. "
                    "List the column in --categorical to keep them apart."
                )
        return notes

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

    def as_text(self, table: Table, seed: int) -> pd.DataFrame:
        """Every cell spelled as in the input."""
        rng = np.random.default_rng([seed, 2])
        values = dict(zip(table.names, table.values.T, strict=True))
        return pd.DataFrame(
            {
                name: column.fresh(len(table), rng) if column.kind == "identifier" else column.write(values[name], rng)
                for name, column in self.columns.items()
            }
        )

    def as_typed(self, table: Table, seed: int, original: pd.DataFrame | None = None) -> pd.DataFrame:
        """In the types of `original`; without one, in the plain types that Parquet and workbooks have."""
        text = self.as_text(table, seed)
        if original is not None:
            pairs = zip(self.columns.items(), original, strict=True)
            typed = [like(original[its], text[name], column.kind == "category") for (name, column), its in pairs]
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
                frame[name] = pd.Series(values).map(dict(enumerate(column.numbers))).convert_dtypes()
        return frame
