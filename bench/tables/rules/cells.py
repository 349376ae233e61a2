"""A table's columns by name, and its cells by what they say, so that a rule fits any tool's rows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from tabfrontier.bench.tables.columns.numbers import parse_numbers
from tabfrontier.bench.tables.table import DAY, Table

Value: TypeAlias = str | float | None
"""A label, a number, a time in seconds, or a gap."""


def same(one: np.ndarray, other: np.ndarray | float) -> np.ndarray:
    return (one == other) | (np.isnan(one) & np.isnan(other))


@dataclass
class Cells:
    """Columns are replaced and never written into, so copies may share their arrays."""

    values: dict[str, np.ndarray]
    labels: dict[str, tuple[str, ...]]
    times: set[str]
    target: str | None
    rows: int

    @classmethod
    def of(cls, table: Table) -> "Cells":
        return cls(
            dict(zip(table.names, np.ascontiguousarray(table.values.T), strict=True)),
            {name: labels for name, labels in zip(table.names, table.labels, strict=True) if labels is not None},
            {table.names[index] for index in table.times},
            None if table.target is None else table.names[table.target],
            len(table),
        )

    def as_table(self, people: np.ndarray | None = None) -> Table:
        names = tuple(self.values)
        return Table(
            np.column_stack(list(self.values.values())).astype(float, copy=False),
            names,
            tuple(map(self.labels.get, names)),
            names.index(self.target) if self.target in names else None,
            tuple(index for index, name in enumerate(names) if name in self.times),
            people,
        )

    def __getitem__(self, name: str) -> np.ndarray:
        return self.values[name]

    def __setitem__(self, name: str, column: np.ndarray) -> None:
        self.values[name] = column

    def copy(self) -> "Cells":
        return replace(self, values=dict(self.values), labels=dict(self.labels), times=set(self.times))

    def part(self, names: Iterable[str], rows: np.ndarray) -> "Cells":
        """Some rows of some columns."""
        return replace(self.copy(), values={name: self[name][rows] for name in names}, rows=len(rows))

    def unused(self, name: str) -> str:
        """A name for a new column."""
        return self.unused(f"{name}_") if name in self.values or name in self.labels else name

    def number(self, name: str, codes: Sequence[float] = ()) -> np.ndarray:
        """For arithmetic: times in days, labels such as 0 and 1 by their value, and `codes` as gaps."""
        column = self[name]
        if name in self.labels:
            numbers = parse_numbers(dict.fromkeys(self.labels[name], 1), ".")
            by_code = np.array([*(numbers.get(label, np.nan) for label in self.labels[name]), np.nan])
            return by_code[np.nan_to_num(column, nan=-1).astype(int)]
        if codes:
            column = np.where(np.isin(column, codes), np.nan, column)
        return column / DAY if name in self.times else column

    def encode(self, name: str, values: Iterable[Value]) -> np.ndarray:
        """As the column holds them. A label that it lacks is -1, which equals no cell."""
        codes = {label: code for code, label in enumerate(self.labels.get(name, ()))}
        return np.array([codes.get(value, -1) if isinstance(value, str) else value for value in values], float)

    def decode(self, name: str, cells: Iterable[float]) -> tuple[Value, ...]:
        labels = self.labels.get(name)
        return tuple(None if np.isnan(cell) else labels[int(cell)] if labels else float(cell) for cell in cells)
