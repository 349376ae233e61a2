"""Fits the recoding that keeps a table's rules. What it cannot keep, `RuleSet.broken` finds."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from tabfrontier.bench.tables.recoding.derived import Balance, Compute, LookUp, Merge
from tabfrontier.bench.tables.recoding.orders import bounds_of, new_offset, ways_to_keep
from tabfrontier.bench.tables.recoding.plan import Plan
from tabfrontier.bench.tables.recoding.recoding import Recoding
from tabfrontier.bench.tables.rules.kinds import Comparison, Condition, Lookup, Never, OnCalendar, OneHot
from tabfrontier.bench.tables.rules.precision import unit_of
from tabfrontier.bench.tables.rules.rule_set import RuleSet
from tabfrontier.bench.tables.rules.search.evidence import Evidence
from tabfrontier.bench.tables.table import Table

TRIAL_ROWS = 500
MOST_WAYS = 10


def keep_rules(table: Table, rules: RuleSet) -> Recoding:
    """The rules that drawing again is least likely to meet choose their columns first."""
    if not rules.rules:
        return Recoding(table)
    evidence, plan = Evidence(table), Plan(table.names)
    pairs = rules.of_kind(Never)
    for lookup in sorted(rules.of_kind(Lookup), key=lambda rule: rule.part is not None):
        if not plan.claim(look_up(evidence, lookup)):
            pairs += _as_pairs(lookup)
    equations = [rule for rule in rules.of_kind(Comparison) if rule.relation == "="]
    for ways in sorted((_ways_to_compute(evidence, rule) for rule in equations), key=len):
        any(map(plan.claim, ways))
    for group in rules.of_kind(OneHot):
        plan.claim(_merge(evidence, group))
    for dates in rules.of_kind(OnCalendar):
        plan.claim(new_offset(evidence, dates.column).model_copy(update={"calendar": dates.calendar}))
    for order in rules.of_kind(Comparison):
        if order.relation in (">=", ">"):
            any(map(plan.extend, ways_to_keep(evidence, order)))
    for pair in pairs:
        plan.mend(pair)
    return Recoding(table, tuple(plan.steps())[::-1])


def look_up(evidence: Evidence, rule: Lookup) -> LookUp:
    positions = rule.positions(evidence.cells)
    rows = np.bincount(positions[positions >= 0], minlength=len(rule.keys))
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


def _ways_to_compute(evidence: Evidence, rule: Comparison) -> list[Compute]:
    """First for the rule's own result, and then for the columns that have the most room to move."""
    cells = evidence.cells
    solvable = [name for name in rule.columns if name not in cells.labels and rule.solved(name) is not None]
    solvable = [name for name in solvable if not np.isnan(evidence.number(name)).all()]
    spread = {name: np.nanstd(evidence.number(name)) or 1 for name in solvable}
    solvable.sort(key=lambda name: evidence.unit(name) / spread[name] if rule.right.op == "product" else -spread[name])
    results = [side.name for side in (rule.left, rule.right) if side.op == "column" and side.name in solvable][:1]
    units = {name: unit_of(cells[name], name in cells.times) for name in solvable}
    bounds = bounds_of(evidence, *solvable)
    ways: list[Compute] = []
    if len(solvable) == len(rule.columns) and (whole := _whole(evidence, rule)):
        ways.append(
            Balance(column=rule.columns[0], rule=rule, units=units, bounds=bounds, is_modelled=True, whole=whole)
        )
    for name in list(dict.fromkeys(results + solvable))[:MOST_WAYS]:
        step = Compute(column=name, rule=rule, units=units, bounds=bounds)
        computed, real = step.solve(name, cells), cells[name]
        is_modelled = (np.isnan(computed) != np.isnan(real)).any() or np.isin(real, rule.codes.get(name, ())).any()
        keeps_gaps = (np.isnan(real) & ~np.isnan(computed)).any()
        if name in results or _survives_rounding(evidence, step):
            ways.append(step.model_copy(update={"is_modelled": bool(is_modelled), "keeps_gaps": bool(keeps_gaps)}))
    return ways


def _survives_rounding(evidence: Evidence, step: Compute) -> bool:
    """A quantity computed from a total and a price that were drawn is seldom whole."""
    rng, cells = np.random.default_rng(0), evidence.cells.copy()
    cells.values, cells.rows = {name: rng.choice(cells[name], TRIAL_ROWS) for name in step.reads}, TRIAL_ROWS
    step.back(cells, rng)
    return bool(step.rule.broken(cells).mean() < 0.5)


def _whole(evidence: Evidence, rule: Comparison) -> float | None:
    """The constant that the rule's columns add up to, if they are three or more and never negative."""
    parts = np.column_stack([evidence.number(name)[evidence.sample] for name in rule.columns])
    if len(rule.columns) < 3 or rule.codes or (parts < 0).any() or evidence.cells.times & set(rule.columns):
        return None
    # With one part at 1 and the others at 0 in turn, and then with all at 0.
    probes = evidence.cells.copy()
    probes.values = dict(zip(rule.columns, np.eye(len(rule.columns), len(rule.columns) + 1), strict=True))
    *each, none = rule.excess(probes).value
    return abs(none) if np.allclose(np.array(each) - none, -np.sign(none)) else None
