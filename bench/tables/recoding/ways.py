"""The steps that could keep an equation or an order, the least harmful first."""

import numpy as np

from tabfrontier.bench.tables.recoding.derived import Balance, Compute
from tabfrontier.bench.tables.recoding.offsets import Form, Offset
from tabfrontier.bench.tables.recoding.step import Bounds
from tabfrontier.bench.tables.recoding.trials import Trial
from tabfrontier.bench.tables.rules.kinds import Comparison
from tabfrontier.bench.tables.rules.precision import unit_of
from tabfrontier.bench.tables.rules.search.evidence import Evidence

SELDOM = 0.01
"""An order that drawn rows break less often than this is left to drawing again."""
PREFERENCE = 0.03
"""For the plain way, such as a total from its parts or an end from its start, over ways that do about as well."""
MOST_WAYS = 8
DWARFS = 30
"""The offset from an anchor with this many times its spread is all anchor, and any noise in it drowns the column."""


def _bounds(evidence: Evidence, *names: str) -> dict[str, Bounds]:
    return {name: Bounds.fit(evidence.cells[name], evidence.person, evidence.codes.get(name, ())) for name in names}


def new_offset(evidence: Evidence, name: str, form: Form = "above", *anchors: str) -> Offset:
    cells = evidence.cells
    units = {each: unit_of(cells[each], each in cells.times, most=True) for each in (name, *anchors)}
    return Offset(column=name, form=form, unit=units.pop(name), anchors=units, bounds=_bounds(evidence, name, *anchors))


def ways_to_order(evidence: Evidence, rule: Comparison) -> list[Offset]:
    """Only those that disturb the two columns less than drawing again would."""
    high, low, cells = rule.left.name, rule.right.name, evidence.cells
    are_numbers = (
        rule.left.op == rule.right.op == "column" and high != low and cells.labels.keys().isdisjoint((high, low))
    )
    if (
        not are_numbers
        or (high in cells.times) != (low in cells.times)
        or not (trial := Trial(evidence, rule)).is_possible
    ):
        return []
    again, distance = trial.run(None)
    if again < SELDOM:
        return []
    forms: list[tuple[str, Form, str]] = [(high, "above", low), (low, "below", high)]
    if high not in cells.times and np.nanmin(evidence.number(low)) >= 0:
        forms.append((low, "share", high))
    ways = []
    for name, form, anchor in forms:
        if form != "share" and np.nanstd(evidence.number(anchor)) > DWARFS * np.nanstd(evidence.number(name)):
            continue
        step = new_offset(evidence, name, form, anchor)
        harm = trial.harm(step) + PREFERENCE * (form != "above")
        # The column would be lost where its anchor is a gap, and a code of 0 would pass for an offset.
        if (np.isnan(evidence.number(anchor)) > np.isnan(evidence.number(name))).any() or 0 in step.bounds[name].codes:
            step = step.model_copy(update={"beside": cells.unused(f"{name} from {anchor}")})
            harm += PREFERENCE
        ways.append((harm, step))
    # An order of two times is seldom an accident, but one of two numbers often is.
    margin = 0 if high in cells.times else PREFERENCE
    return [step for harm, step in sorted(ways, key=lambda way: way[0]) if harm + margin < again + distance]


def ways_to_compute(evidence: Evidence, rule: Comparison) -> list[Compute]:
    """Not those that rounding defeats: a quantity computed from a drawn total and price is seldom whole."""
    cells, trial = evidence.cells, Trial(evidence, rule)
    if not trial.is_possible:
        return []
    solvable = [name for name in rule.columns if name not in cells.labels and rule.solved(name) is not None]
    spread = {name: np.nanstd(evidence.number(name)) or 1 for name in solvable}
    # Where the result is given, the column with the most room moves to meet it.
    solvable.sort(key=lambda name: evidence.unit(name) / spread[name] if rule.right.op == "product" else -spread[name])
    results = [side.name for side in (rule.left, rule.right) if side.op == "column" and side.name in solvable][:1]
    units = {name: unit_of(cells[name], name in cells.times) for name in solvable}
    bounds = _bounds(evidence, *solvable)
    ways: list[tuple[float, Compute]] = []
    if len(solvable) == len(rule.columns) and (whole := _whole(evidence, rule)):
        shares = Balance(column=rule.columns[0], rule=rule, units=units, bounds=bounds, is_modelled=True, whole=whole)
        ways.append((0, shares))
    for name in list(dict.fromkeys(results + solvable))[:MOST_WAYS]:
        step = Compute(column=name, rule=rule, units=units, bounds=bounds)
        again, distance = trial.run(step)
        computed, real = step.solve(name, cells), cells[name]
        is_modelled = (np.isnan(computed) != np.isnan(real)).any() or np.isin(real, rule.codes.get(name, ())).any()
        keeps_gaps = (np.isnan(real) & ~np.isnan(computed)).any()
        step = step.model_copy(update={"is_modelled": bool(is_modelled), "keeps_gaps": bool(keeps_gaps)})
        if name in results or again < 0.8:
            ways.append((again + distance + 3 * PREFERENCE * (name not in results), step))
    return [step for _, step in sorted(ways, key=lambda way: way[0])]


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
