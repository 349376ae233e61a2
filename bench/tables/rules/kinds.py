"""The kinds of rule. Each names its columns, says itself in words, and marks the rows that break it."""

from abc import abstractmethod
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field

from tabfrontier.bench.tables.rules.calendars import Calendar
from tabfrontier.bench.tables.rules.cells import Cells, Value, same
from tabfrontier.bench.tables.rules.dates import part_of
from tabfrontier.bench.tables.rules.expressions import Estimate, Expression
from tabfrontier.bench.tables.rules.words import listed_briefly, spell

Relation = Literal["=", "!=", ">=", ">"]
_IN_WORDS = {"=": "=", "!=": "never equals", ">=": "is at least", ">": "is more than"}
_OF_TIMES = _IN_WORDS | {">=": "is never before", ">": "is after"}


class BaseRule(BaseModel, frozen=True):
    declared: str | None = None
    """The rule as the user wrote it, or None if it was found."""

    @property
    @abstractmethod
    def columns(self) -> tuple[str, ...]: ...

    @abstractmethod
    def broken(self, cells: Cells) -> np.ndarray: ...

    @abstractmethod
    def words(self) -> str: ...

    def __str__(self) -> str:
        return self.declared or self.words()


class Comparison(BaseRule, frozen=True):
    """An equation or an order. It says nothing of a row with a gap or a code in one of its columns."""

    kind: Literal["comparison"] = "comparison"
    left: Expression
    relation: Relation
    right: Expression
    rounding: dict[str, float] = {}
    """For each column that is rounded, by how much at most."""
    codes: dict[str, tuple[float, ...]] = {}
    of_times: bool = False

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.left.columns + self.right.columns))

    def evaluate(self, expression: Expression, cells: Cells) -> Estimate:
        return expression.evaluate(lambda name: cells.number(name, self.codes.get(name, ())), self.rounding)

    def excess(self, cells: Cells) -> Estimate:
        """Of the left side over the right."""
        left, right = self.evaluate(self.left, cells), self.evaluate(self.right, cells)
        return Estimate(left.value - right.value, left.error + right.error)

    def solved(self, name: str) -> Expression | None:
        if (self.left.columns + self.right.columns).count(name) != 1:
            return None
        return self.left.solved(name, self.right) or self.right.solved(name, self.left)

    def broken(self, cells: Cells) -> np.ndarray:
        excess, error = self.excess(cells)
        if self.relation in ("=", "!="):
            return np.abs(excess) > error if self.relation == "=" else np.abs(excess) <= error
        return excess < -error if self.relation == ">=" else excess <= error

    def words(self) -> str:
        note = ", counting in days" if self.of_times and self.right.op in ("sum", "product") else ""
        note += ", but for rounding" if len(self.rounding) > 1 else ""
        return f"{self.left} {(_OF_TIMES if self.of_times else _IN_WORDS)[self.relation]} {self.right}{note}"


class LabelComparison(BaseRule, frozen=True):
    """Two categories always, or never, have the same label."""

    kind: Literal["labels"] = "labels"
    pair: tuple[str, str]
    equal: bool

    @property
    def columns(self) -> tuple[str, ...]:
        return self.pair

    def broken(self, cells: Cells) -> np.ndarray:
        one, other = self.pair
        translated = np.append(cells.encode(one, cells.labels[other]), np.nan)
        difference = np.abs(cells[one] - translated[np.nan_to_num(cells[other], nan=-1).astype(int)])
        return difference > 0 if self.equal else difference == 0

    def words(self) -> str:
        return f" {_IN_WORDS['=' if self.equal else '!=']} ".join(self.pair)


class Lookup(BaseRule, frozen=True):
    """It says nothing of a key that it does not list."""

    kind: Literal["lookup"] = "lookup"
    key: str
    part: str | None = None
    """The part of a date that decides, if the key is a time."""
    column: str
    keys: tuple[Value, ...]
    values: tuple[Value, ...]

    @property
    def columns(self) -> tuple[str, ...]:
        return self.key, self.column

    def key_cells(self, cells: Cells) -> np.ndarray:
        return part_of(cells[self.key], self.part) if self.part else cells[self.key]

    def positions(self, cells: Cells) -> np.ndarray:
        """Of each row's key among `keys`, or -1."""
        keys = cells.encode(self.key, self.keys)
        known = np.flatnonzero(keys != -1) if self.key in cells.labels else np.arange(len(keys))
        return np.append(known, -1)[pd.Index(keys[known]).get_indexer(self.key_cells(cells))]

    def broken(self, cells: Cells) -> np.ndarray:
        positions = self.positions(cells)
        return (positions >= 0) & ~same(cells[self.column], cells.encode(self.column, self.values)[positions])

    def words(self) -> str:
        return f"{f'the {self.part} of ' if self.part else ''}{self.key} gives {self.column}"


class Condition(BaseModel, frozen=True):
    """A cell is one of `values`, or lies beyond a limit; or, if `negated`, it does not."""

    column: str
    values: tuple[Value, ...] = ()
    below: float | None = None
    above: float | None = None
    negated: bool = False
    is_time: bool = False

    def holds(self, cells: Cells, column: np.ndarray | None = None) -> np.ndarray:
        """Of the rows in `cells`, or of other cells of the same column."""
        column = cells[self.column] if column is None else column
        holds = np.isin(column, cells.encode(self.column, self.values)) | (np.isnan(column) & (None in self.values))
        if self.below is not None:
            holds |= column < self.below
        if self.above is not None:
            holds |= column > self.above
        return holds != self.negated

    def what(self) -> str:
        below, above = ("before", "after") if self.is_time else ("below", "above")
        limits = [
            f"{word} {spell(at, self.is_time)}"
            for word, at in ((below, self.below), (above, self.above))
            if at is not None
        ]
        return listed_briefly([spell(value, self.is_time) for value in self.values] + limits, "or")


class Never(BaseRule, frozen=True):
    """Values that never occur together. A gap or zero that another column decides is such a pair too."""

    kind: Literal["never"] = "never"
    never: Condition
    when: Condition | None = None

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.when.column, self.never.column) if self.when else (self.never.column,)

    def broken(self, cells: Cells) -> np.ndarray:
        return self.never.holds(cells) & (self.when.holds(cells) if self.when else True)

    def words(self) -> str:
        when = f" when {self.when.column} is {'not ' * self.when.negated}{self.when.what()}" if self.when else ""
        return f"{self.never.column} is {'always' if self.never.negated else 'never'} {self.never.what()}{when}"


class OneHot(BaseRule, frozen=True):
    kind: Literal["one-hot"] = "one-hot"
    members: tuple[str, ...]
    off: Value
    """What the other members hold."""
    exactly: bool
    """Whether one member is always on."""

    @property
    def columns(self) -> tuple[str, ...]:
        return self.members

    def on(self, cells: Cells) -> np.ndarray:
        """(rows, members)"""
        return np.column_stack([~same(cells[name], cells.encode(name, [self.off])) for name in self.members])

    def broken(self, cells: Cells) -> np.ndarray:
        count = self.on(cells).sum(axis=1)
        return count != 1 if self.exactly else count > 1

    def words(self) -> str:
        amount = "exactly" if self.exactly else "at most"
        return f"{amount} one of {listed_briefly(self.members, 'and')} is not {spell(self.off)}"


class OnCalendar(BaseRule, frozen=True):
    kind: Literal["calendar"] = "calendar"
    column: str
    calendar: Calendar
    codes: tuple[float, ...] = ()

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column,)

    def broken(self, cells: Cells) -> np.ndarray:
        times = cells[self.column]
        return ~(self.calendar.has(times) | np.isnan(times) | np.isin(times, self.codes))

    def words(self) -> str:
        return f"{self.column} is {self.calendar}"


Rule = Annotated[Comparison | LabelComparison | Lookup | Never | OneHot | OnCalendar, Field(discriminator="kind")]
