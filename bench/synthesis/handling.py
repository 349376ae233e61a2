"""What is done to a table before any generator sees it, and undone afterwards."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tabfrontier.bench.plugins.generator_spec import GeneratorSpec
from tabfrontier.bench.support.wording import counted
from tabfrontier.bench.synthesis.protection.numbers import protect_numbers
from tabfrontier.bench.synthesis.protection.repeats import without_repeats
from tabfrontier.bench.tables.columns.inference import Loaded
from tabfrontier.bench.tables.recoding.keeping import keep_rules
from tabfrontier.bench.tables.recoding.recoding import Recoding
from tabfrontier.bench.tables.recoding.shaping import tame_columns
from tabfrontier.bench.tables.rules.rule_set import RuleSet
from tabfrontier.bench.tables.table import Table


class Wrapping(NamedTuple):
    """What stands between a generator's columns and the user's."""

    rules: RuleSet
    recoding: Recoding
    ranges: np.ndarray
    """(2, columns): the least and the greatest value that the generator was shown, in the user's columns."""
    notes: tuple[str, ...] = ()

    @classmethod
    def plain(cls, layout: Table) -> "Wrapping":
        return cls(RuleSet(), Recoding(layout), np.outer([-np.inf, np.inf], np.ones(len(layout.names))))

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

    @classmethod
    def of_own_table(cls, loaded: Loaded, rules: Sequence[str] | str, no_rules: bool) -> "Handling":
        """Refuses a declared rule that the rows break, before any training."""
        declared = (rules,) if isinstance(rules, str) else tuple(rules)
        RuleSet.find(loaded.table, declared, find=False, lines=loaded.source.frame.index)
        return cls(protects=True, finds_rules=not no_rules, declared_rules=declared, public=loaded.schema.public)

    def round(self, spec: GeneratorSpec) -> "Handling":
        """Controls are left as bad as they are."""
        handling = Handling() if spec.control else self
        return replace(handling, finds_rules=handling.finds_rules or spec.keeps_rules)

    def configuration(self) -> dict[str, Any]:
        return {} if self == Handling() else {"handling": asdict(self)}

    def prepare(self, table: Table, seed: int) -> tuple[Wrapping, Table]:
        """Also returns the rows for the generator."""
        if self == Handling():
            return Wrapping.plain(table), table
        rules = RuleSet.find(table, self.declared_rules, self.finds_rules)
        notes = []
        if rules.rules:
            notes.append(f"Keeping {counted(len(rules), 'rule')} between columns. `tabfrontier rules` lists them.")
        if self.protects and len(fewer := without_repeats(table, seed)) < len(table):
            table = fewer
            notes.append("A person's rows are so alike that the generator sees one row of each person.")
        kept = keep_rules(table, rules)
        recoding = kept.then(tame_columns(kept.forward(table)))
        rows = recoding.forward(table)
        if self.protects:
            rows = protect_numbers(rows, self.public, seed)
        shown = pd.DataFrame(recoding.back(rows, np.random.default_rng(seed)).values)
        return Wrapping(rules, recoding, np.array([shown.min(), shown.max()]), tuple(notes)), rows
