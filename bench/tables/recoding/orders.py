"""Chooses how to keep an order between two columns, by trying each way on the plainest generator."""

from collections.abc import Iterator

import numpy as np
from scipy.special import ndtri
from scipy.stats import rankdata

from tabfrontier.bench.tables.recoding.offsets import Form, Offset
from tabfrontier.bench.tables.recoding.step import Bounds
from tabfrontier.bench.tables.rules.cells import Cells
from tabfrontier.bench.tables.rules.kinds import Comparison
from tabfrontier.bench.tables.rules.precision import unit_of
from tabfrontier.bench.tables.rules.search.evidence import Evidence

TRIAL_ROWS = 2_000
SELDOM = 0.01
"""An order that drawn rows break less often than this is left to drawing again."""
PREFERENCE = 0.02
"""For an end as a start plus a duration, over ways that do about as well."""


def bounds_of(evidence: Evidence, *names: str) -> dict[str, Bounds]:
    return {name: Bounds.fit(evidence.cells[name], evidence.person, evidence.codes.get(name, ())) for name in names}


def new_offset(evidence: Evidence, name: str, form: Form = "above", *anchors: str) -> Offset:
    cells = evidence.cells
    units = {each: unit_of(cells[each], each in cells.times, most=True) for each in (name, *anchors)}
    bounds = bounds_of(evidence, name, *anchors)
    return Offset(column=name, form=form, unit=units.pop(name), anchors=units, bounds=bounds)


def ways_to_keep(evidence: Evidence, rule: Comparison) -> Iterator[Offset]:
    """Those that disturb the two columns less than drawing again would, the best first."""
    high, low, cells = rule.left.name, rule.right.name, evidence.cells
    if rule.left.op != "column" or rule.right.op != "column" or high == low or {high, low} & set(cells.labels):
        return
    if (high in cells.times) != (low in cells.times):
        return
    present = {name: ~np.isnan(evidence.number(name)) for name in (high, low)}
    rows = np.flatnonzero(present[high] & present[low])
    rows = rows[:: 1 + len(rows) // TRIAL_ROWS]
    if len(rows) < 10:
        return
    real = Cells({name: cells[name][rows] for name in (high, low)}, {}, cells.times, None, len(rows))
    drawn = _copula(real)
    broken = rule.broken(drawn)
    if broken.mean() < SELDOM:
        return
    ways: list[tuple[str, Form, str]] = [(high, "above", low), (low, "below", high)]
    if high not in cells.times and real[low].min() >= 0:
        ways.append((low, "share", high))
    trials = []
    for name, form, anchor in ways:
        step = new_offset(evidence, name, form, anchor)
        harm = _harm(step, real) + PREFERENCE * (form != "above")
        # The column would be lost where its anchor is a gap, and a code of 0 would pass for an offset.
        if (present[name] & ~present[anchor]).any() or 0 in step.bounds[name].codes:
            step = step.model_copy(update={"beside": cells.unused(f"{name} from {anchor}")})
            harm += 2 * PREFERENCE
        trials.append((harm, len(trials), step))
    harm_of_redrawing = _distance(real, drawn, ~broken) + broken.mean()
    yield from (step for harm, _, step in sorted(trials) if harm < harm_of_redrawing)


def _harm(step: Offset, real: Cells) -> float:
    inner = real.copy()
    step.forward(inner)
    drawn = _copula(inner)
    step.back(drawn, np.random.default_rng(0))
    return _distance(real, drawn, ~step.strays(drawn, None))


def _copula(real: Cells) -> Cells:
    """Rows from a Gaussian copula of two columns."""
    scores = ndtri((rankdata(list(real.values.values()), axis=1) - 0.5) / real.rows)
    scores -= scores.mean(axis=1, keepdims=True)
    correlation = np.clip(scores[0] @ scores[1] / (np.linalg.norm(scores, axis=1).prod() or 1), -1, 1)
    first, second = np.random.default_rng(0).standard_normal((2, TRIAL_ROWS))
    normals = first, correlation * first + np.sqrt(1 - correlation**2) * second
    columns = [
        np.sort(column)[normal.argsort().argsort() * real.rows // TRIAL_ROWS]
        for column, normal in zip(real.values.values(), normals, strict=True)
    ]
    return Cells(dict(zip(real.values, columns, strict=True)), {}, real.times, None, TRIAL_ROWS)


def _distance(real: Cells, drawn: Cells, kept: np.ndarray) -> float:
    """The sum of the Kolmogorov-Smirnov distances of the two columns and of their difference."""
    if not kept.any():
        return np.inf
    distance = 0.0
    views = ([*cells.values.values(), np.subtract(*cells.values.values()).round(9)] for cells in (real, drawn))
    for one, other in zip(*views, strict=True):
        one, other = np.sort(one), np.sort(other[kept])
        shares = [
            np.searchsorted(values, one, side) / len(values) for side in ("left", "right") for values in (one, other)
        ]
        distance += max(np.abs(shares[0] - shares[1]).max(), np.abs(shares[2] - shares[3]).max())
    return distance
