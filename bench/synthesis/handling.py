"""What is done to a table before any generator sees it, and undone afterwards."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tabfrontier.bench.plugins.generator_spec import GeneratorSpec
from tabfrontier.bench.support.wording import counted
from tabfrontier.bench.synthesis.protection.numbers import protect_numbers, pull_in_loners
from tabfrontier.bench.synthesis.protection.repeats import rows_to_show
from tabfrontier.bench.tables.columns.inference import Loaded
from tabfrontier.bench.tables.recoding.keeping import keep_rules
from tabfrontier.bench.tables.recoding.recoding import Recoding
from tabfrontier.bench.tables.recoding.special_values import HideCodes
from tabfrontier.bench.tables.recoding.taming import tame_columns
from tabfrontier.bench.tables.rules.rule_set import RuleSet
from tabfrontier.bench.tables.table import Table


def _without_codes(rows: Table, recoding: Recoding) -> np.ndarray:
    """The values, with a gap for each code such as -999."""
    values = rows.values.copy()
    for step in recoding.steps:
        if isinstance(step, HideCodes) and step.column in rows.names:
            column = values[:, rows.names.index(step.column)]
            column[np.isin(column, np.array(step.codes, float))] = np.nan
    return values


class Wrapping(NamedTuple):
    """What stands between a generator's columns and the user's."""

    rules: RuleSet
    recoding: Recoding
    ranges: np.ndarray
    """(2, columns): the least and the greatest value, codes aside, that the generator was shown of each column."""
    notes: tuple[str, ...] = ()

    @classmethod
    def plain(cls, layout: Table) -> "Wrapping":
        return cls(RuleSet(), Recoding(layout), np.outer([-np.inf, np.inf], np.ones(len(layout.names))))

    def out_of_range(self, rows: Table, slack: np.ndarray | float) -> np.ndarray:
        """(rows, columns): the numbers that lie beyond their range by more than this share of its width."""
        values, (low, high) = _without_codes(rows, self.recoding), self.ranges
        margin = slack * (high - low)
        return ((values < low - margin) | (values > high + margin)) & ~rows.categorical

    def to_plain(self) -> dict[str, Any]:
        return {
            "rules": self.rules.model_dump(mode="json"),
            "recoding": self.recoding.to_plain(),
            "ranges": self.ranges,
        }

    @classmethod
    def from_plain(cls, saved: dict[str, Any], layout: Table) -> "Wrapping":
        return cls(
            RuleSet.model_validate(saved["rules"]), Recoding.from_plain(saved["recoding"], layout), saved["ranges"]
        )


@dataclass(frozen=True)
class Handling:
    """The default does nothing, which is the paper's protocol."""

    protects: bool = False
    finds_rules: bool = False
    declared_rules: tuple[str, ...] = ()
    public: tuple[str, ...] = ()
    has_head: bool = False

    @classmethod
    def of_own_table(cls, loaded: Loaded, rules: Sequence[str] | str, no_rules: bool) -> "Handling":
        """Refuses a declared rule that the rows break, before any training."""
        declared = (rules,) if isinstance(rules, str) else tuple(rules)
        RuleSet.find(loaded.table, declared, find=False, lines=loaded.source.frame.index)
        return cls(protects=True, finds_rules=not no_rules, declared_rules=declared, public=loaded.schema.public)

    def round(self, spec: GeneratorSpec) -> "Handling":
        """Controls are left as bad as they are."""
        handling = Handling() if spec.control else self
        return replace(handling, finds_rules=handling.finds_rules or spec.keeps_rules, has_head=spec.has_head)

    @property
    def recodes(self) -> bool:
        return self.protects or self.finds_rules or bool(self.declared_rules)

    def configuration(self) -> dict[str, Any]:
        return {} if self == Handling() else {"handling": asdict(self)}

    def prepare(self, table: Table, seed: int) -> tuple[Wrapping, Table]:
        """Also returns the rows for the generator."""
        if not self.recodes:
            return Wrapping.plain(table), table
        rules = RuleSet.find(table, self.declared_rules, self.finds_rules)
        notes = []
        if rules.rules:
            notes.append(f"Keeping {counted(len(rules), 'rule')} between columns. `tabfrontier rules` lists them.")
        shown: np.ndarray | slice = slice(None)
        if self.protects:
            # A loner between the real values and a code would hide the code from the recoding.
            table = pull_in_loners(table, self.public)
            if len(chosen := rows_to_show(table, seed)) < len(table):
                shown = chosen
                notes.append("A person's rows are so alike that the generator sees one row of each person.")
        few = table.take(shown)
        kept = keep_rules(few, rules)
        recoding = kept.then(tame_columns(kept.forward(few)))
        rows = recoding.forward(table)
        if self.protects:
            # Whether a value is common is settled on all rows, or most would look like one person's.
            rows = protect_numbers(rows, self.public, seed, len(few)).take(shown)
        outer = pd.DataFrame(_without_codes(recoding.back(rows, np.random.default_rng(seed)), recoding))
        return Wrapping(rules, recoding, np.array([outer.min(), outer.max()]), tuple(notes)), rows
