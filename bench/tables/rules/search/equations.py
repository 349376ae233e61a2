"""Sums, differences, products and ratios that hold to the columns' precision."""

import math
from collections.abc import Sequence

import numpy as np

from tabfrontier.bench.tables.limits import ENOUGH_PEOPLE
from tabfrontier.bench.tables.rules.kinds import Comparison
from tabfrontier.bench.tables.rules.search.dependence import dependent_sets
from tabfrontier.bench.tables.rules.search.evidence import Evidence, needed
from tabfrontier.bench.tables.rules.search.formulas import SINGLE_PRECISION, as_ages, as_products, as_sums


def find_equations(evidence: Evidence, skipped: Sequence[str]) -> list[Comparison]:
    numbers = {name: evidence.number(name)[evidence.sample] for name in evidence.names if name not in skipped}
    found: dict[frozenset[str], Comparison] = {}
    for is_product in (False, True):
        names = [
            name
            for name, values in numbers.items()
            if np.fmin.reduce(values) < np.fmax.reduce(values)
            and not (is_product and (name in evidence.cells.times or name in evidence.cells.labels))
        ]
        if len(names) < 2:
            continue
        values = np.column_stack([numbers[name] for name in names])
        errors = np.array([evidence.unit(name) / 2 for name in names]) + SINGLE_PRECISION * np.abs(values)
        if is_product:
            values = np.where(values == 0, np.nan, np.abs(values))
            values, errors = np.log(values), errors / values
        for members in dependent_sets(values, errors):
            its_names = [names[each] for each in members]
            if frozenset(its_names) not in found:
                rows = ~np.isnan(values[:, members]).any(axis=1)
                fit = as_products if is_product else as_sums
                candidates = [*fit(evidence, its_names, values[np.ix_(rows, members)]), *as_ages(evidence, its_names)]
                if candidates:
                    rule, holds = tightest(evidence, candidates)
                    if holds and _is_supported(evidence, rule, len(names)):
                        found.setdefault(frozenset(rule.columns), rule)
    implied = _implied_products(list(found.values()))
    return [rule for rule in found.values() if rule not in implied]


def _implied_products(equations: list[Comparison]) -> list[Comparison]:
    """Those that follow from shorter ones, as when several rates share a denominator."""
    products = sorted((rule for rule in equations if rule.right.op == "product"), key=lambda rule: len(rule.columns))
    names = sorted({name for rule in products for name in rule.columns})
    # Doubling each column in turn, and then none, shows its exponent.
    probes = dict(zip(names, 1 + np.eye(len(names), len(names) + 1), strict=True))
    basis, implied = np.zeros((0, len(names))), []
    for rule in products:
        ratios = rule.left.evaluate(probes.__getitem__).value / rule.right.evaluate(probes.__getitem__).value
        exponents = np.log2(ratios[:-1] / ratios[-1])
        rest = exponents - basis.T @ (basis @ exponents)
        if np.linalg.norm(rest) < 1e-6:
            implied.append(rule)
        else:
            basis = np.vstack([basis, rest / np.linalg.norm(rest)])
    return implied


def tightest(evidence: Evidence, equations: Sequence[Comparison]) -> tuple[Comparison, bool]:
    """The first that holds with only its result rounded, or else with its other columns rounded too.

    If none holds, it gives the one that comes closest, and False.
    """
    cells = evidence.cells
    sample = cells.part({name for rule in equations for name in rule.columns}, evidence.sample[:200])
    closest, fewest = equations[0], np.inf
    for looseness in range(3):
        for equation in equations:
            rule = equation.model_copy(update={"rounding": _rounding(evidence, equation, looseness)})
            share = rule.broken(sample).mean()
            broken = rule.broken(cells).sum() if share < 0.1 else share * cells.rows
            if not broken:
                return rule, True
            if broken < fewest:
                closest, fewest = rule, broken
        # A few rows that need more room are mistakes in the data. Rounding would touch many.
        if fewest < max(ENOUGH_PEOPLE, 0.01 * cells.rows):
            break
    return closest, False


def _rounding(evidence: Evidence, rule: Comparison, looseness: int) -> dict[str, float]:
    """At looseness 1 the columns with decimals are rounded, and at 2 large whole numbers too."""
    results = [side.name for side in (rule.left, rule.right) if side.op == "column"][:1]
    rounding = dict(rule.rounding)
    for name in (name for name in rule.columns if name not in evidence.cells.labels):
        unit = evidence.unit(name)
        if name in results:
            rounding[name] = unit / 2
        # A ratio with many decimals was often stored in single precision.
        is_fine_ratio = name in results and rule.right.op == "product" and unit < 1e-4
        if (looseness or is_fine_ratio) and name not in evidence.cells.times:
            largest = float(np.nanmax(np.abs(evidence.number(name)), initial=1e-300))
            if unit < 1:
                rounding[name] = unit / 2 + 10 ** math.ceil(math.log10(largest)) * SINGLE_PRECISION
            elif looseness == 2 and largest >= 20:
                rounding[name] = unit / 2
    return rounding


def _is_supported(evidence: Evidence, rule: Comparison, columns: int) -> bool:
    """Every column must matter: shuffling it breaks the rule for enough people, and for most in the best column."""
    judged = ~np.isnan(rule.excess(evidence.cells).value)
    rows = evidence.voters[judged[evidence.voters]][: len(evidence.sample)]
    cells = evidence.cells.part(rule.columns, rows)
    broken = []
    for name in rule.columns:
        shuffled = cells.copy()
        shuffled[name] = np.roll(cells[name], 1)
        broken.append(int(rule.broken(shuffled).sum()))
    if min(broken) < ENOUGH_PEOPLE:
        return False
    support = -(len(rows) - len(rule.columns)) * np.log(1 - max(broken) / (len(rows) + 1))
    is_sharp = len(rule.rounding) < 2 or sorted(broken)[-2] >= 0.7 * len(rows)
    return is_sharp and support >= needed(float(columns) ** min(len(rule.columns), 4))
