"""One change of columns. A recoding is a list of these."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import BaseModel

from tabfrontier.bench.tables.limits import ENOUGH_PEOPLE
from tabfrontier.bench.tables.rules.cells import Cells
from tabfrontier.bench.tables.rules.precision import roundest


@dataclass
class PartialRows:
    """An unknown cell is NaN, and so is a cell that is known to be a gap."""

    cells: Cells
    known: dict[str, np.ndarray]

    def copy(self) -> "PartialRows":
        return PartialRows(self.cells.copy(), dict(self.known))

    def only(self, names: set[str]) -> "PartialRows":
        fewer = self.copy()
        for name in set(self.known) - names:
            fewer.cells[name], fewer.known[name] = np.full(self.cells.rows, np.nan), np.zeros(self.cells.rows, bool)
        return fewer

    def all_known(self, *names: str) -> np.ndarray:
        return np.all([np.ones(self.cells.rows, bool), *(self.known[name] for name in names)], axis=0)

    def learn(self, name: str, rows: np.ndarray, column: np.ndarray) -> None:
        """Takes the column's cells in those of `rows` that are still unknown."""
        self.cells[name] = np.where(rows & ~self.known[name], column, self.cells[name])
        self.known[name] = self.known[name] | rows

    def impose(self, cells: Cells, *names: str) -> None:
        for name in names:
            cells[name] = np.where(self.known[name], self.cells[name], cells[name])


class Step(BaseModel, frozen=True):
    """Its methods change their arguments. Outer columns are those before `forward`, and inner ones those after."""

    column: str

    @property
    def reads(self) -> tuple[str, ...]:
        """The outer columns that it needs."""
        return (self.column,)

    @property
    def makes(self) -> tuple[str, ...]:
        """The outer columns that `back` fills."""
        return (self.column,)

    @property
    def writes(self) -> tuple[str, ...]:
        """The inner columns that it changes or adds."""
        return (self.column,)

    def forward(self, cells: Cells) -> None:
        """From outer columns to inner ones."""

    def back(self, cells: Cells, rng: np.random.Generator) -> None:
        """From inner columns to outer ones."""

    def strays(self, cells: Cells, given: PartialRows | None) -> np.ndarray:
        """Outer rows that real ones make hard to believe, and that drawing again can change."""
        return np.zeros(cells.rows, bool)

    def infer(self, given: PartialRows, rng: np.random.Generator | None) -> None:
        """Adds the outer cells that follow from the given ones."""

    def meet(self, drawn: Cells, given: PartialRows, held: set[str]) -> None:
        """Where `drawn` does not fit the given cell of `column`, gives another cell the value that makes it fit."""

    def inner_known(self, given: PartialRows) -> np.ndarray:
        return given.all_known(*self.reads) | (given.known[self.column] & np.isnan(given.cells[self.column]))

    def forward_given(self, given: PartialRows) -> None:
        known = self.inner_known(given) if self.writes else np.zeros(0, bool)
        self.forward(given.cells)
        for name in self.writes:
            given.cells[name], given.known[name] = np.where(known, given.cells[name], np.nan), known


class Bounds(BaseModel, frozen=True):
    """A column's range, told without any one person's value."""

    low: float
    high: float
    codes: tuple[float, ...] = ()
    """These may lie outside."""

    @classmethod
    def fit(cls, column: np.ndarray, person: np.ndarray, codes: tuple[float, ...] = ()) -> Self:
        present = ~np.isnan(column) & ~np.isin(column, codes)
        low, high = (sign * _upper_end(sign * column[present], person[present]) + 0.0 for sign in (-1, 1))
        return cls(low=min(low, high), high=max(low, high), codes=codes)

    def excludes(self, column: np.ndarray) -> np.ndarray:
        return ((column < self.low) | (column > self.high)) & ~np.isin(column, self.codes)


def out_of_bounds(name: str, bounds: dict[str, Bounds], cells: Cells, given: PartialRows | None) -> np.ndarray:
    """Rows in which the computed column is out of range or, where it was given, a column that moved to meet it."""
    strays = bounds[name].excludes(cells[name])
    if given is None:
        return strays
    moved = [its.excludes(cells[other]) & ~given.known[other] for other, its in bounds.items()]
    return np.where(given.known[name], np.any(moved, axis=0), strays)


def _upper_end(values: np.ndarray, person: np.ndarray) -> float:
    """A round number just short of the highest value, or of where the tail leads if that value is an outlier."""
    order = np.argsort(-values, kind="stable")
    highest = values[order[np.sort(np.unique(person[order], return_index=True)[1])]]
    if len(highest) < 2 * ENOUGH_PEOPLE:
        return float(np.finfo(float).max)
    shared, further = highest[ENOUGH_PEOPLE - 1], highest[min(3 * ENOUGH_PEOPLE, len(highest)) - 1]
    reach = min(highest[0] - shared, 3 * (shared - further))
    return roundest(shared + 0.6 * reach, shared + 0.99 * reach) if reach else float(shared)
