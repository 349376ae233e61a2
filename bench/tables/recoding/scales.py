"""A number on a scale of its own: one for each category, such as a currency or a city, or one for a long tail."""

from typing import Literal, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from tabfrontier.bench.tables.limits import ENOUGH_PEOPLE
from tabfrontier.bench.tables.recoding.step import Bounds, PartialRows, Step
from tabfrontier.bench.tables.rules.cells import Cells
from tabfrontier.bench.tables.rules.precision import roughly, round_to, unit_of
from tabfrontier.bench.tables.rules.search.evidence import Evidence

Curve: TypeAlias = Literal["straight", "log", "asinh"]
CURVES = {"straight": (np.positive, np.positive), "log": (np.log, np.exp), "asinh": (np.arcsinh, np.sinh)}

TIMES_APART = 5
"""Groups are on different scales if their medians are this many times apart, and explain this much of the log."""
EXPLAINED_BY_SCALE = 0.8
EXPLAINED_BY_PLACE = 0.97
"""Groups that explain this much lie apart, as cities do, or heights in inches and in centimetres."""
HEAVY_TAIL = 10
"""In a heavy tail, a hundredth of the rows lie this many interquartile ranges from the median."""


class Scale(NamedTuple):
    centre: float
    spread: float
    unit: float


class Rescale(Step, frozen=True):
    """The inner value is (curve(value / size) - centre) / spread."""

    kind: Literal["rescale"] = "rescale"
    curve: Curve
    size: float = 1.0
    by: str | None = None
    scales: dict[int, Scale] = {}
    """For each code of `by` that enough people have. A gap is -1."""
    otherwise: Scale
    bounds: Bounds | None = None
    inner_bounds: Bounds | None = None

    @property
    def reads(self) -> tuple[str, ...]:
        return (self.column, self.by) if self.by else (self.column,)

    def _scales(self, cells: Cells) -> np.ndarray:
        group = np.nan_to_num(cells[self.by], nan=-1) if self.by else np.zeros(cells.rows)
        return np.array([*self.scales.values(), self.otherwise])[
            pd.Index(list(self.scales), float).get_indexer(group)
        ].T

    def _inner(self, cells: Cells) -> np.ndarray:
        centre, spread, _ = self._scales(cells)
        values = cells[self.column] / self.size
        curved = CURVES[self.curve][0](np.maximum(values, 1e-300) if self.curve == "log" else values)
        return (curved - centre) / np.where(spread, spread, 1)

    def forward(self, cells: Cells) -> None:
        cells[self.column] = self._inner(cells)

    def back(self, cells: Cells, rng: np.random.Generator) -> None:
        centre, spread, unit = self._scales(cells)
        values = self.size * CURVES[self.curve][1](centre + spread * cells[self.column])
        for each in np.unique(unit):
            values[unit == each] = round_to(values[unit == each], each)
        cells[self.column] = values

    def strays(self, cells: Cells, given: PartialRows | None) -> np.ndarray:
        outside = self.bounds.excludes(cells[self.column]) if self.bounds else np.zeros(cells.rows, bool)
        on_another_scale = self.inner_bounds.excludes(self._inner(cells)) if self.inner_bounds else False
        if given is None:
            return outside | on_another_scale
        return np.where(given.known[self.column], on_another_scale & ~given.all_known(*self.reads), outside)


def _moments(values: np.ndarray) -> np.ndarray:
    """(rows, 3 * columns): 1, the value and its square, or zeros at a gap."""
    present = ~np.isnan(values)
    centred = np.nan_to_num(values - np.nansum(values, axis=0) / present.sum(axis=0).clip(1))
    return np.hstack([present, centred, centred**2])


def _explained(moments: np.ndarray, rows: np.ndarray, level: np.ndarray) -> np.ndarray:
    """For each column, the share of its variance in these rows that lies between the levels, less what chance gives."""
    members = csr_array((np.ones(len(rows)), (level, rows)), (level.max() + 1, len(moments)))
    counts, sums, squares = np.split(members @ moments, 3, axis=1)
    within = (squares - sums**2 / counts.clip(1)).sum(axis=0) / (counts - 1).clip(0).sum(axis=0).clip(1)
    count = counts.sum(axis=0).clip(2)
    total = (squares.sum(axis=0) - sums.sum(axis=0) ** 2 / count) / (count - 1)
    is_testable = ((counts > 1).sum(axis=0) > 1) & (total > 0)
    return np.where(is_testable, 1 - within / np.where(is_testable, total, 1), 0)


def scales_by_category(evidence: Evidence, numbers: list[str]) -> dict[str, Rescale]:
    rows = evidence.voters[: len(evidence.sample)]
    values = np.column_stack([evidence.cells[name][rows] for name in numbers])
    both = np.hstack([values, np.log(np.where(values == 0, np.nan, np.abs(values)))])
    moments = _moments(both)
    best: dict[str, tuple[float, str, bool]] = {}
    for by in (name for name in evidence.names if name in evidence.cells.labels):
        level, cells = evidence.levels(by)
        named = (evidence.is_common(level) & ~evidence.is_pooled(by, cells) & ~np.isnan(cells))[level[rows]]
        if named.mean() < 0.5 or len(np.unique(level[rows][named])) < 2:
            continue
        straight, logs = _explained(moments, np.flatnonzero(named), level[rows][named]).reshape(2, -1)
        for index in np.flatnonzero((straight >= EXPLAINED_BY_PLACE) | (logs >= EXPLAINED_BY_SCALE)):
            medians = pd.Series(both[named, len(numbers) + index]).groupby(level[rows][named]).median()
            by_ratio = logs[index] >= EXPLAINED_BY_SCALE and medians.max() - medians.min() >= np.log(TIMES_APART)
            if by_ratio or straight[index] >= EXPLAINED_BY_PLACE:
                fit = (max(straight[index], logs[index]), by, bool(by_ratio and logs[index] >= straight[index]))
                best[numbers[index]] = max(fit, best.get(numbers[index], fit))
    return {name: scale_by(evidence, name, by, by_ratio) for name, (_, by, by_ratio) in best.items()}


def scale_by(evidence: Evidence, name: str, by: str, by_ratio: bool) -> Rescale:
    column = evidence.cells[name]
    present = ~np.isnan(column)
    values, person = column[present], evidence.person[present]
    group = np.nan_to_num(evidence.cells[by][present], nan=-1).astype(int) + 1
    curve: Curve = "log" if by_ratio and values.min() > 0 else "straight"
    curved = CURVES[curve][0](values)
    members = pd.Series(group).groupby(group).indices
    common = {
        code: members[code]
        for code in np.flatnonzero(evidence.table.take(present).count_people(group) >= ENOUGH_PEOPLE)
    }
    usual = np.median([_spread(curved[rows]) for rows in common.values()] or [0])

    def scale(rows: np.ndarray) -> Scale:
        its, unit = curved[rows], unit_of(values[rows] if len(rows) >= 30 else values, most=True)
        if its.min() == its.max() and (its[0] or not by_ratio):
            return Scale(float(its[0]), 0, unit)
        if by_ratio and curve == "straight":
            # Dividing alone keeps zeros and signs as they are.
            size = np.median(np.abs(its[its != 0])) if its.any() else 0
            return Scale(0, roughly(size, size / 10), unit)
        # A small group's own spread is noisy, so it leans on the others'.
        spread = (len(its) * _spread(its) + 5 * usual) / (len(its) + 5) or its.std()
        return Scale(roughly(np.median(its), spread / 10), roughly(spread, spread / 10), unit)

    scales = {int(code) - 1: scale(rows) for code, rows in common.items()}
    step = Rescale(column=name, curve=curve, by=by, scales=scales, otherwise=scale(np.arange(len(values))))
    cells = evidence.cells.copy()
    step.forward(cells)
    inner = Bounds.fit(cells[name][present], person)
    # Only a value that was given, or moved by a rule, can lie this far out.
    margin = (inner.high - inner.low) / 2 if inner.high - inner.low < 1e300 else 0
    wide = Bounds(low=inner.low - margin, high=inner.high + margin)
    return step.model_copy(update={"bounds": Bounds.fit(values, person), "inner_bounds": wide})


def _spread(values: np.ndarray) -> float:
    return float(np.subtract(*np.quantile(values, [0.8, 0.2]))) / 1.7


def straighten_tail(evidence: Evidence, name: str) -> Rescale | None:
    column = evidence.cells[name][evidence.voters]
    values = np.sort(column[~np.isnan(column) & (column != 0)])
    if len(values) < 4 * ENOUGH_PEOPLE:
        return None
    # A few outliers are no tail.
    tail = max(len(values) // 100, ENOUGH_PEOPLE)
    low, median, high = np.quantile(values, [0.25, 0.5, 0.75])
    if high == low or max(values[-tail] - median, median - values[tail - 1]) < HEAVY_TAIL * (high - low):
        return None
    size, column = float(np.quantile(np.abs(values), 0.25)), evidence.cells[name]
    return Rescale(
        column=name,
        curve="log" if np.nanmin(column) > 0 else "asinh",
        size=roughly(size, size / 2),
        otherwise=Scale(0, 1, unit_of(column, most=True)),
        bounds=Bounds.fit(column, evidence.person),
    )
