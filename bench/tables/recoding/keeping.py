"""Fits the recoding that keeps a table's rules. What it cannot keep, `RuleSet.broken` finds."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from graphlib import TopologicalSorter

import numpy as np

from tabfrontier.bench.tables.recoding.derived import Compute, LookUp, Merge
from tabfrontier.bench.tables.recoding.mending import Mend
from tabfrontier.bench.tables.recoding.offsets import Offset
from tabfrontier.bench.tables.recoding.orders import bounds_of, new_offset, ways_to_keep
from tabfrontier.bench.tables.recoding.recoding import AnyStep, Recoding
from tabfrontier.bench.tables.rules.kinds import Comparison, Condition, Lookup, Never, OneHot, Rule, Weekdays
from tabfrontier.bench.tables.rules.precision import unit_of
from tabfrontier.bench.tables.rules.rule_set import RuleSet
from tabfrontier.bench.tables.rules.search.evidence import Evidence
from tabfrontier.bench.tables.table import Table


def keep_rules(table: Table, rules: RuleSet) -> Recoding:
    if not rules.rules:
        return Recoding(table)
    plan = _Plan(Evidence(table))
    pairs = [rule for rule in rules.rules if isinstance(rule, Never)]
    for rule in sorted(rules.rules, key=_priority):
        match rule:
            case Lookup() if not plan.claim(look_up(plan.evidence, rule)):
                pairs += _as_pairs(rule)
            case Comparison(relation="="):
                any(map(plan.claim, _ways_to_compute(plan.evidence, rule)))
            case OneHot():
                plan.claim(_merge(plan.evidence, rule))
            case Weekdays():
                plan.claim(new_offset(plan.evidence, rule.column).model_copy(update={"days": rule.days}))
            case Comparison(relation=">=" | ">"):
                any(map(plan.extend, ways_to_keep(plan.evidence, rule)))
    return Recoding(table, tuple(plan.steps(pairs))[::-1])


def _priority(rule: Rule) -> int:
    """The rules that drawing again is least likely to meet choose their columns first."""
    if isinstance(rule, Lookup):
        return 1 if rule.part else 0
    if isinstance(rule, Comparison) and rule.relation == "=":
        # A sum can be solved for any term, but a product only for its result.
        return 2 if rule.right.op != "sum" else 3
    return 5 if isinstance(rule, Comparison) else 4


class _Plan:
    """Which step makes each column. No column is made twice, or from itself by way of others."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self.makers: dict[str, AnyStep] = {}
        self.needs: dict[str, set[str]] = {name: set() for name in evidence.names}

    def _depends(self, names: Iterable[str], on: str) -> bool:
        seen, open_names = set(), set(names)
        while open_names and on not in open_names:
            seen |= open_names
            open_names = set().union(*(self.needs[name] for name in open_names)) - seen
        return bool(open_names)

    def _wait(self, name: str, others: Iterable[str]) -> bool:
        """Makes the column come after the others, unless that closes a cycle."""
        others = set(others) - {name}
        if self._depends(others - self.needs[name], name):
            return False
        self.needs[name] |= others
        return True

    def claim(self, step: AnyStep) -> bool:
        made = step.reads if isinstance(step, Merge) else (step.column,)
        if not self.makers.keys().isdisjoint(made) or not (
            isinstance(step, Merge) or self._wait(step.column, step.reads)
        ):
            return False
        for name in made[1:]:
            self._wait(name, made[:1])
        self.makers |= dict.fromkeys(made, step)
        return True

    def extend(self, step: Offset) -> bool:
        """A column may keep to working days, and lie above several others, all in one step."""
        earlier = self.makers.get(step.column)
        if earlier is None:
            return self.claim(step)
        fits = isinstance(earlier, Offset) and (earlier.form == step.form or not earlier.anchors)
        if not (isinstance(earlier, Offset) and fits and self._wait(step.column, step.anchors)):
            return False
        joint = {
            "anchors": earlier.anchors | step.anchors,
            "bounds": earlier.bounds | step.bounds,
            "days": earlier.days,
        }
        self.makers[step.column] = step.model_copy(update=joint)
        return True

    def _may_mend(self, condition: Condition) -> bool:
        """Mending comes before the column's own step, where only gaps mean what they will mean afterwards."""
        maker = self.makers.get(condition.column)
        if isinstance(maker, Offset):
            return set(condition.values) <= ({None, 0.0} if maker.form == "share" else {None})
        return maker is None or (isinstance(maker, Compute) and maker.keeps_gaps and condition.values == (None,))

    def steps(self, pairs: list[Never]) -> Iterator[AnyStep]:
        """In the order in which `back` takes them."""
        mends = defaultdict(list)
        for rule in pairs:
            if rule.when:
                for when, never in ((rule.when, rule.never), (rule.never, rule.when)):
                    if self._may_mend(never) and self._wait(never.column, [when.column]):
                        mends[never.column].append((when, never))
                        break
        for name in TopologicalSorter({name: sorted(needs) for name, needs in self.needs.items()}).static_order():
            if name in mends:
                yield Mend(column=name, pairs=tuple(mends[name]))
            if (maker := self.makers.get(name)) and (not isinstance(maker, Merge) or name == maker.reads[0]):
                yield maker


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


def _ways_to_compute(evidence: Evidence, rule: Comparison) -> Iterator[Compute]:
    """First for the rule's own result, and then for the columns that have the most room to move."""
    cells = evidence.cells
    solvable = [name for name in rule.columns if name not in cells.labels and rule.solved(name) is not None]
    units = {name: unit_of(cells[name], name in cells.times) for name in solvable}
    solvable.sort(key=lambda name: -np.nanstd(evidence.number(name)))
    results = [side.name for side in (rule.left, rule.right) if side.op == "column" and side.name in solvable][:1]
    if rule.right.op == "product":
        solvable.sort(key=lambda name: evidence.unit(name) / (np.nanstd(evidence.number(name)) or 1))
    bounds = bounds_of(evidence, *solvable)
    for name in dict.fromkeys(results + solvable):
        step = Compute(column=name, rule=rule, units={each: units[each] for each in solvable}, bounds=bounds)
        computed, real = step.solve(name, cells), cells[name]
        is_code = np.isin(real, rule.codes.get(name, ()))
        is_modelled = (np.isnan(computed) != np.isnan(real)).any() or is_code.any()
        keeps_gaps = (np.isnan(real) & ~np.isnan(computed)).any()
        yield step.model_copy(update={"is_modelled": bool(is_modelled), "keeps_gaps": bool(keeps_gaps)})
