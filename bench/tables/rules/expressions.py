"""Arithmetic on columns, as a tree of plain data. Times count in days."""

from collections.abc import Callable, Iterable, Mapping
from typing import Literal, NamedTuple

import numpy as np
from pydantic import BaseModel

from tabfrontier.bench.tables.rules.dates import part_of
from tabfrontier.bench.tables.rules.words import spell
from tabfrontier.bench.tables.table import DAY

FLOAT_ERROR = 1e-13


class Estimate(NamedTuple):
    value: np.ndarray
    error: np.ndarray
    """How far rounding may have moved the value."""


class Expression(BaseModel, frozen=True):
    op: Literal["column", "number", "sum", "negative", "product", "inverse", "power", "part"]
    args: tuple["Expression", ...] = ()
    name: str = ""
    """Of the column, or of the part of a date."""
    number: float = 0.0
    """The number itself, or the exponent."""

    @property
    def columns(self) -> tuple[str, ...]:
        """Each as often as it occurs."""
        return (self.name,) if self.op == "column" else tuple(name for arg in self.args for name in arg.columns)

    def evaluate(self, read: Callable[[str], np.ndarray], rounding: Mapping[str, float] = {}) -> Estimate:
        """`rounding` says how far each column's cells may be from the values that were computed with."""
        if self.op in ("column", "number"):
            value = read(self.name) if self.op == "column" else np.array(self.number)
            return Estimate(value, rounding.get(self.name, 0.0) + FLOAT_ERROR * np.abs(value))
        value, error = self.args[0].evaluate(read, rounding)
        with np.errstate(all="ignore"):
            for other, its_error in (arg.evaluate(read, rounding) for arg in self.args[1:]):
                if self.op == "sum":
                    value, error = value + other, error + its_error
                else:
                    value, error = value * other, error * (np.abs(other) + its_error) + its_error * np.abs(value)
            if self.op in ("inverse", "power"):
                exponent = -1.0 if self.op == "inverse" else self.number
                ends = np.maximum(np.abs(value) - error, 0) ** exponent, (np.abs(value) + error) ** exponent
                value, error = value**exponent, np.abs(ends[1] - ends[0]) / 2
        if self.op == "part":
            value, error = part_of(np.round(value * DAY, 3), self.name), np.zeros_like(error)
        return Estimate(np.where(np.isinf(value), np.nan, -value if self.op == "negative" else value), error)

    def solved(self, name: str, result: "Expression") -> "Expression | None":
        """The column, if this expression equals `result`. None unless it occurs once, where that can be undone."""
        if self.columns.count(name) != 1 or self.op == "part":
            return None
        if self.op == "column":
            return result
        inside = next(arg for arg in self.args if name in arg.columns)
        others = [arg for arg in self.args if arg is not inside]
        match self.op:
            case "sum":
                result = total([result, *map(negative, others)])
            case "product":
                result = product([result, *map(inverse, others)])
            case "negative":
                result = negative(result)
            case _:
                result = power(result, -1 if self.op == "inverse" else 1 / self.number)
        return inside.solved(name, result)

    def __str__(self) -> str:
        match self.op:
            case "column":
                return self.name if self.name.isidentifier() else f'"{self.name}"'
            case "number":
                return spell(self.number)
            case "part":
                return f"the {self.name} of {self.args[0]}"
            case "power":
                return f"{self.args[0]._as_factor()} ^ {spell(self.number)}"
            case "negative":
                return f"-{self.args[0]._as_term()}"
            case "inverse":
                return f"1 / {self.args[0]._as_factor()}"
            case "sum":
                rest = (f" - {a.args[0]._as_term()}" if a.op == "negative" else f" + {a}" for a in self.args[1:])
            case "product":
                rest = (
                    f" / {a.args[0]._as_factor()}" if a.op == "inverse" else f" * {a._as_term()}" for a in self.args[1:]
                )
        return self.args[0]._as_term() + "".join(rest)

    def _as_term(self) -> str:
        return f"({self})" if self.op == "sum" else str(self)

    def _as_factor(self) -> str:
        return f"({self})" if self.op in ("sum", "product", "inverse", "negative") else str(self)


def column(name: str) -> Expression:
    return Expression(op="column", name=name)


def number(value: float) -> Expression:
    return Expression(op="number", number=value)


def negative(term: Expression) -> Expression:
    return term.args[0] if term.op == "negative" else Expression(op="negative", args=(term,))


def inverse(factor: Expression) -> Expression:
    return factor.args[0] if factor.op == "inverse" else Expression(op="inverse", args=(factor,))


def power(base: Expression, exponent: float) -> Expression:
    raised = base if abs(exponent) == 1 else Expression(op="power", args=(base,), number=abs(exponent))
    return inverse(raised) if exponent < 0 else raised


def total(terms: Iterable[Expression]) -> Expression:
    args = tuple(sorted(terms, key=lambda term: term.op == "negative"))
    return args[0] if len(args) == 1 else Expression(op="sum", args=args)


def product(factors: Iterable[Expression]) -> Expression:
    args = tuple(sorted(factors, key=lambda factor: factor.op == "inverse"))
    return args[0] if len(args) == 1 else Expression(op="product", args=args)
