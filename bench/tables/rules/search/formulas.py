"""The formulas that could tie a set of dependent columns together, with weights as round as the rows allow."""

from collections.abc import Iterator
from itertools import permutations

import numpy as np

from tabfrontier.bench.tables.rules.expressions import Expression, column, negative, number, power, product, total
from tabfrontier.bench.tables.rules.kinds import Comparison
from tabfrontier.bench.tables.rules.precision import roughly
from tabfrontier.bench.tables.rules.search.dependence import SPARE_ROWS
from tabfrontier.bench.tables.rules.search.evidence import Evidence

SINGLE_PRECISION = 2e-7
MOST_FACTORS = 5
MOST_WEIGHTED_TERMS = 6
"""A longer sum must have round weights, or it may be a mere fit."""
FINE = 10
"""A column whose standard deviation is this many units is fine enough to prove any weights."""
YEAR = 365.25


def _equation(evidence: Evidence, left: Expression, right: Expression) -> Comparison:
    names = left.columns + right.columns
    of_times = any(name in evidence.cells.times for name in names)
    return Comparison(left=left, relation="=", right=right, codes=evidence.codes_of(*names), of_times=of_times)


def _round_weight(weight: float, within: float) -> float:
    """Whichever is shorter to write: a round number, or one over a round number such as 3 or 60."""
    direct = roughly(weight, within)
    if not direct:
        return 0.0
    divisor = roughly(1 / weight, within / weight**2)
    return 1 / divisor if _digits(divisor) < _digits(direct) else direct


def _digits(value: float) -> int:
    return len(f"{abs(value):.11e}".partition("e")[0].replace(".", "").rstrip("0"))


def _times(weight: float, term: Expression) -> Expression:
    size = abs(weight)
    if size != 1:
        is_divisor = _digits(1 / size) < _digits(size) or (_digits(1 / size) == _digits(size) and size < 1)
        term = product([term, power(number(float(f"{1 / size:.12g}")), -1)] if is_divisor else [number(size), term])
    return negative(term) if weight < 0 else term


def _round_fit(terms: np.ndarray, result: np.ndarray, errors: float) -> np.ndarray:
    """The weights of the terms and then a constant, each the roundest within this many standard errors."""
    design = np.column_stack([terms, np.ones(len(terms))])
    weights, free = np.zeros(design.shape[1]), list(range(design.shape[1]))
    while free:
        scale = np.linalg.norm(design[:, free], axis=0)
        inverse = np.linalg.pinv(design[:, free] / scale) / scale[:, None]
        fitted = inverse @ result
        residuals = result - design[:, free] @ fitted
        noise = np.sqrt(residuals @ residuals / max(len(result) - len(free), 1)) + 1e-12 * np.abs(result).max()
        within = errors * noise * np.linalg.norm(inverse, axis=1) + 1e-9 * np.abs(fitted) + 1e-300
        rounded = np.array([_round_weight(*pair) for pair in zip(fitted, within, strict=True)])
        digits = np.array([min(_digits(weight), _digits(1 / weight)) if weight else 0 for weight in rounded])
        settled = digits == digits.min() if digits.min() <= 1 else np.arange(len(free)) == digits.argmin()
        # The constant takes up what rounding the weights leaves over.
        if len(free) > 1 and free[-1] == len(weights) - 1 and rounded[-1]:
            settled[-1] = False
            settled[digits[:-1].argmin()] = True
        columns = np.array(free)[settled]
        weights[columns] = rounded[settled]
        result = result - design[:, columns] @ rounded[settled]
        free = [each for each in free if each not in columns]
    return weights


def as_sums(evidence: Evidence, names: list[str], values: np.ndarray) -> Iterator[Comparison]:
    """Solved for each of a few columns, the likeliest result first: a sum of positive terms, with round weights."""
    centred = values - values.mean(axis=0)
    spread = centred.std(axis=0)
    signs = np.sign(np.linalg.svd(centred / spread, full_matrices=False)[2][-1])
    is_alone = np.array([(signs == sign).sum() == 1 for sign in signs])
    order = np.lexsort((-np.arange(len(names)) * is_alone, -values.mean(axis=0) * ~is_alone, ~is_alone))
    for each in [each for each in order if names[each] not in evidence.cells.labels][:3]:
        others = [name for name in names if name != names[each]]
        terms, result = np.delete(values, each, axis=1), values[:, each]
        # Weights that are round are likelier than the best fit, even some way off it.
        for *weights, constant in dict.fromkeys(tuple(_round_fit(terms, result, errors)) for errors in (20, 4)):
            is_exact = np.abs(terms @ weights + constant - result).max() < 1e-6 * spread[each]
            # Almost any trend fits a coarse column to within its rounding.
            if _are_likely(
                weights, constant, len(values), is_exact or spread[each] >= FINE * evidence.unit(names[each])
            ):
                parts = [_times(weight, column(name)) for weight, name in zip(weights, others, strict=True) if weight]
                parts += [number(constant) if constant > 0 else negative(number(-constant))] if constant else []
                yield _equation(evidence, column(names[each]), total(parts))


def as_ages(evidence: Evidence, names: list[str]) -> Iterator[Comparison]:
    """Years from one date to another, exact or completed."""
    times = [name for name in names if name in evidence.cells.times]
    if len(times) == 2 and len(names) == 3:
        (age,) = set(names) - set(times)
        for later, earlier in permutations(times):
            years = product([total([column(later), negative(column(earlier))]), power(number(YEAR), -1)])
            for right in (years, total([years, negative(number(0.5))])):
                # Leap days put a birthday up to a day off.
                yield _equation(evidence, column(age), right).model_copy(update={"rounding": dict.fromkeys(times, 0.5)})


def _are_likely(weights: list[float], constant: float, rows: int, is_precise: bool) -> bool:
    is_mean = np.allclose(weights, 1 / len(weights)) and not constant
    if is_mean or set(np.abs(weights)) == {1}:
        return True
    odd = sum(min(_digits(weight), _digits(1 / weight)) > 2 for weight in weights if weight)
    is_mere_fit = odd and (len(weights) > MOST_WEIGHTED_TERMS or rows < SPARE_ROWS * (odd + 1))
    return is_precise and any(weights) and not is_mere_fit


def as_products(evidence: Evidence, names: list[str], logs: np.ndarray) -> Iterator[Comparison]:
    if len(names) > MOST_FACTORS:
        return
    solutions = []
    for each, name in enumerate(names):
        others = np.delete(logs, each, axis=1)
        fitted = np.linalg.lstsq(others - others.mean(axis=0), logs[:, each] - logs[:, each].mean())[0]
        exponents = np.round(2 * fitted) / 2
        if not exponents.all() or np.abs(exponents - fitted).max() > 0.15 or np.abs(exponents).max() > 3:
            continue
        factors = [power(column(other), a) for other, a in zip([n for n in names if n != name], exponents, strict=True)]
        unscaled = product(factors).evaluate(evidence.number).value
        with np.errstate(all="ignore"):
            ratios = evidence.number(name) / unscaled
        rows = np.flatnonzero(np.isfinite(ratios) & (ratios != 0))
        if len(rows) < SPARE_ROWS:
            continue
        # The largest results are the least disturbed by rounding.
        ratios = ratios[rows[np.argsort(np.abs(unscaled[rows]))[len(rows) // 2 :]]]
        scale = _round_weight(ratios.mean(), 4 * ratios.std() / np.sqrt(len(ratios)) + 1e-9 * abs(ratios.mean()))
        if scale:
            right = product(factors if abs(scale) == 1 else [number(abs(scale)), *factors])
            # Computing the finest column keeps the rule whichever way round it is checked.
            coarseness = max(evidence.unit(name) / np.exp(np.median(logs[:, each])), SINGLE_PRECISION)
            oddness = (exponents % 1 != 0).sum(), coarseness, (exponents < 0).sum(), -each
            solutions.append((oddness, _equation(evidence, column(name), negative(right) if scale < 0 else right)))
    yield from (equation for _, equation in sorted(solutions, key=lambda solution: solution[0]))
