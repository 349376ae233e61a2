"""Rules as users write them, such as `end >= start`. The text is parsed, and never run as code."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple, NoReturn

import numpy as np

from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.tables.columns.schema import find_column, match_column
from tabfrontier.bench.tables.columns.times import parse_times
from tabfrontier.bench.tables.rules import expressions
from tabfrontier.bench.tables.rules.cells import Cells
from tabfrontier.bench.tables.rules.expressions import Expression
from tabfrontier.bench.tables.rules.kinds import Comparison, Condition, LabelComparison, Never, Relation, Rule
from tabfrontier.bench.tables.table import DAY

MAX_CHARACTERS = 20_000
MAX_DEPTH = 30
_TOKEN = re.compile(
    r"""\s*(?:
    (?P<quoted>"[^"]*"|'[^']*'|`[^`]*`)
    |(?P<date>\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d)?)?|\d\d?:\d\d(?::\d\d)?)
    |(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?(?![\w.]))
    |(?P<word>\w[\w.]*(?:[ ]+\w[\w.]*)*)
    |(?P<sign>[<>=!]=|<>|\*\*|\S)
    )""",
    re.VERBOSE,
)
_RELATIONS: dict[str, tuple[Relation, bool]] = {
    **dict.fromkeys(("=", "=="), ("=", False)),
    **dict.fromkeys(("!=", "<>", "≠"), ("!=", False)),
    **dict.fromkeys((">=", "≥"), (">=", False)),
    **dict.fromkeys(("<=", "≤"), (">=", True)),
    ">": (">", False),
    "<": (">", True),
}
"""Each sign's relation, and whether its sides change places."""


class Token(NamedTuple):
    kind: str
    text: str

    @property
    def bare(self) -> str:
        return self.text[1:-1] if self.kind == "quoted" else self.text


def parse_rule(text: str, cells: Cells) -> Iterator[Rule]:
    """One rule for each comparison: `0 <= share <= 1` is two."""
    text = text.strip()
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"A rule may have at most {MAX_CHARACTERS:,} characters.")
    sides: list[list[Token]] = [[]]
    signs = []
    for match in _TOKEN.finditer(text):
        token = Token(match.lastgroup or "", match[0].strip())
        if token.text in _RELATIONS:
            signs.append(token.text)
            sides.append([])
        else:
            sides[-1].append(token)
    parser = _Parser(text, cells)
    if not signs:
        parser.refuse('it compares nothing. Write it like "end >= start" or "total = price * quantity"')
    for sign, (left, right) in zip(signs, pairwise(sides), strict=True):
        relation, is_mirrored = _RELATIONS[sign]
        yield parser.rule(*((right, left) if is_mirrored else (left, right)), relation)


class _Parser:
    def __init__(self, text: str, cells: Cells) -> None:
        self.text, self.cells = text, cells
        self.tokens: list[Token] = []

    def refuse(self, reason: str) -> NoReturn:
        raise InputError(f"Cannot use the rule {self.text!r}: {reason}.")

    def rule(self, left: list[Token], right: list[Token], relation: Relation) -> Rule:
        if relation in ("=", "!=") and len(left) == len(right) == 1:
            for one, other in ((left[0], right[0]), (right[0], left[0])):
                if (name := self._column_named(one)) in self.cells.labels:
                    return self._of_labels(name, other, relation == "=")
        rule = Comparison(declared=self.text, left=self._side(left), relation=relation, right=self._side(right))
        if not rule.columns:
            self.refuse("it names no column")
        return rule

    def _column_named(self, token: Token) -> str | None:
        return match_column(token.bare, self.cells.values) if token.kind in ("word", "quoted") else None

    def _of_labels(self, name: str, other: Token, equal: bool) -> Rule:
        labels = self.cells.labels[name]
        is_label = other.text.startswith("'") and other.bare in labels
        if not is_label and (second := self._column_named(other)) is not None:
            if second in self.cells.labels:
                return LabelComparison(declared=self.text, pair=(name, second), equal=equal)
            left, right = (self._side([Token("word", each)]) for each in (name, second))
            return Comparison(declared=self.text, left=left, relation="=" if equal else "!=", right=right)
        alike = tuple(label for label in labels if label.casefold() == other.bare.casefold())
        if not alike and other.kind in ("word", "sign"):
            self.refuse(f"{other.text} is neither a column nor a label of {name}. Put quotes round a label")
        values = (other.bare,) if other.bare in labels or not alike else alike
        return Never(declared=self.text, never=Condition(column=name, values=values + (None,) * equal, negated=equal))

    def _side(self, tokens: list[Token]) -> Expression:
        self.tokens = tokens[::-1]
        expression = self._sum(0)
        if self.tokens:
            self.refuse(f"{self.tokens[-1].text} is out of place. Put double quotes round a name that holds signs")
        return expression

    def _accept(self, *signs: str) -> str | None:
        return self.tokens.pop().text if self.tokens and self.tokens[-1].text in signs else None

    def _sum(self, depth: int) -> Expression:
        terms = [self._product(depth)]
        while sign := self._accept("+", "-"):
            term = self._product(depth)
            terms.append(term if sign == "+" else expressions.negative(term))
        return expressions.total(terms)

    def _product(self, depth: int) -> Expression:
        factors = [self._factor(depth)]
        while sign := self._accept("*", "/"):
            factor = self._factor(depth)
            factors.append(factor if sign == "*" else expressions.inverse(factor))
        return expressions.product(factors)

    def _factor(self, depth: int) -> Expression:
        if depth > MAX_DEPTH:
            self.refuse("it is nested too deeply")
        if self._accept("-"):
            return expressions.negative(self._factor(depth + 1))
        if self._accept("("):
            base = self._sum(depth + 1)
            if not self._accept(")"):
                self.refuse("a bracket is never closed")
        else:
            base = self._atom()
        if not self._accept("^", "**"):
            return base
        exponent = self._factor(depth + 1)
        if exponent.op != "number" or not 0 < exponent.number <= 100:
            self.refuse("an exponent must be a number above 0 and at most 100")
        return expressions.power(base, exponent.number)

    def _atom(self) -> Expression:
        if not self.tokens or self.tokens[-1].kind == "sign":
            self.refuse(f"a column or a number is missing{f' before {self.tokens[-1].text}' if self.tokens else ''}")
        token = self.tokens.pop()
        if token.kind == "number":
            return expressions.number(float(token.text))
        if self._column_named(token) is None and (times := parse_times({token.bare: 1}, "day-first")):
            if parse_times({token.bare: 1}, "month-first") not in (times, {}):
                self.refuse(f"write the date {token.bare} as year-month-day")
            return expressions.number(times[token.bare] / DAY)
        name = find_column(token.bare, self.cells.values, f"Cannot use the rule {self.text!r}: the modelled table")
        if name in self.cells.labels and np.isnan(self.cells.number(name)).all():
            self.refuse(f"{name} holds labels, which can only be compared with = or !=")
        return expressions.column(name)
