"""A table's rules."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

import numpy as np
import pandas as pd
from pydantic import BaseModel

from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.support.wording import counted
from tabfrontier.bench.tables.rules.cells import Cells
from tabfrontier.bench.tables.rules.kinds import BaseRule, Comparison, Rule
from tabfrontier.bench.tables.rules.parsing import parse_rule
from tabfrontier.bench.tables.rules.search.equations import tightest
from tabfrontier.bench.tables.rules.search.every_kind import find_rules
from tabfrontier.bench.tables.rules.search.evidence import Evidence
from tabfrontier.bench.tables.table import Table

Kind = TypeVar("Kind", bound=BaseRule)


class RuleSet(BaseModel, frozen=True):
    rules: tuple[Rule, ...] = ()

    @classmethod
    def find(
        cls,
        table: Table,
        declared: Sequence[str] = (),
        find: bool = True,
        lines: pd.Index | Sequence[int] | None = None,
    ) -> "RuleSet":
        """The declared rules and, with `find`, those that the rows show. `lines` numbers the rows for a refusal."""
        evidence = Evidence(table)
        texts = [declared] if isinstance(declared, str) else declared
        rules = [
            _checked(rule, evidence, lines)
            for text in dict.fromkeys(texts)
            for rule in parse_rule(text, evidence.cells)
        ]
        said = set(map(_subject, rules)) - {None}
        found = find_rules(evidence) if find and len(table) else []
        return cls(rules=(*rules, *(rule for rule in found if _subject(rule) not in said)))

    def __len__(self) -> int:
        return len(self.rules)

    @property
    def sentences(self) -> list[str]:
        return list(map(str, self.rules))

    def of_kind(self, kind: type[Kind]) -> list[Kind]:
        return [rule for rule in self.rules if isinstance(rule, kind)]

    def broken(self, table: Table) -> np.ndarray:
        """(rows, rules). Columns are matched by name, and labels by their text."""
        return np.array(list(self._each(table)), bool).reshape(len(self), len(table)).T

    def breaks_any(self, table: Table) -> np.ndarray:
        breaks = np.zeros(len(table), bool)
        for broken in self._each(table):
            breaks |= broken
        return breaks

    def _each(self, table: Table) -> Iterator[np.ndarray]:
        if self.rules:
            cells = Cells.of(table)
            yield from (rule.broken(cells) for rule in self.rules)


def _subject(rule: Rule) -> object:
    """Equal for a found rule and a declared one that says the same."""
    if not isinstance(rule, Comparison) or rule.relation == "!=":
        return None
    return frozenset(rule.columns) if rule.relation == "=" else (rule.left, rule.right)


def _checked(rule: Rule, evidence: Evidence, lines: pd.Index | Sequence[int] | None) -> Rule:
    if isinstance(rule, Comparison) and rule.relation == "=":
        rule, _ = tightest(evidence, [rule])
    broken = np.flatnonzero(rule.broken(evidence.cells))
    if len(broken):
        first = (
            f"row {broken[0] + 1}" if lines is None else f"{getattr(lines, 'name', None) or 'line'} {lines[broken[0]]}"
        )
        raise InputError(
            f"The data breaks the rule {rule.declared!r} in {counted(len(broken), 'row')}, first on {first}. "
            "Correct the data, or leave the rule out."
        )
    return rule
