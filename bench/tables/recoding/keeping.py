"""Fits the recoding that keeps a table's rules. What it cannot keep, `RuleSet.broken` finds."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from tabfrontier.bench.tables.recoding.derived import Compute, LookUp, Merge
from tabfrontier.bench.tables.recoding.plan import Plan
from tabfrontier.bench.tables.recoding.recoding import Recoding
from tabfrontier.bench.tables.recoding.ways import new_offset, ways_to_compute, ways_to_order
from tabfrontier.bench.tables.rules.kinds import Comparison, Condition, Lookup, Never, OnCalendar, OneHot
from tabfrontier.bench.tables.rules.rule_set import RuleSet
from tabfrontier.bench.tables.rules.search.evidence import Evidence
from tabfrontier.bench.tables.table import Table

PLANS = 10


def keep_rules(table: Table, rules: RuleSet) -> Recoding:
    """The rules that drawing again is least likely to meet choose their columns first."""
    if not rules.rules:
        return Recoding(table)
    evidence = Evidence(table)
    lookups = [look_up(evidence, rule) for rule in sorted(rules.of_kind(Lookup), key=lambda rule: bool(rule.part))]
    equations = [ways_to_compute(evidence, rule) for rule in rules.of_kind(Comparison) if rule.relation == "="]
    plan, unplanned = _best_plan(table, lookups, sorted(filter(None, equations), key=len))
    pairs = rules.of_kind(Never) + [pair for step in unplanned for pair in _as_pairs(step.rule)]
    for group in rules.of_kind(OneHot):
        plan.claim(_merge(evidence, group))
    for dates in rules.of_kind(OnCalendar):
        plan.claim(new_offset(evidence, dates.column).model_copy(update={"calendar": dates.calendar}))
    for order in rules.of_kind(Comparison):
        if order.relation in (">=", ">"):
            any(map(plan.extend, ways_to_order(evidence, order)))
    for pair in pairs:
        plan.mend(pair)
    return Recoding(table, tuple(plan.steps())[::-1])


def _best_plan(table: Table, lookups: list[LookUp], equations: list[list[Compute]]) -> tuple[Plan, list[LookUp]]:
    """Also the lookups that it leaves out. An equation that finds its columns taken goes first in the next plan."""
    plans = []
    for _ in range(PLANS):
        plan = Plan(table.names)
        unplanned = [step for step in lookups if not plan.claim(step)]
        failed = [ways for ways in equations if not any(map(plan.claim, ways))]
        plans.append((len(failed), plan, unplanned))
        if not failed:
            break
        equations = failed + [ways for ways in equations if all(ways is not other for other in failed)]
    return min(plans, key=lambda each: each[0])[1:]


def look_up(evidence: Evidence, rule: Lookup) -> LookUp:
    positions = rule.positions(evidence.cells)
    rows = np.bincount(positions[positions >= 0], minlength=len(rule.keys)).clip(1)
    return LookUp(column=rule.column, rule=rule, rows=tuple(rows.tolist()), is_modelled=bool((positions < 0).any()))


def _as_pairs(rule: Lookup) -> Iterator[Never]:
    keys_of = defaultdict(list)
    for key, value in zip(rule.keys, rule.values, strict=True):
        keys_of[value].append(key)
    for value, keys in keys_of.items() if not rule.part else ():
        other = Condition(column=rule.column, values=(value,), negated=True)
        yield Never(when=other, never=Condition(column=rule.key, values=tuple(keys)))


def _merge(evidence: Evidence, rule: OneHot) -> Merge:
    rows = rule.on(evidence.cells).argmax(axis=0)
    on = [evidence.cells[name][row] for name, row in zip(rule.members, rows, strict=True)]
    name = evidence.cells.unused(f"{rule.members[0]} to {rule.members[-1]}")
    return Merge(column=name, rule=rule, on=tuple(None if np.isnan(cell) else cell for cell in on))
