"""A column as its distance from others, such as an end as a duration, or as a count of working days."""

from typing import Literal, TypeAlias

import numpy as np

from tabfrontier.bench.tables.recoding.step import Bounds, Given, Step, out_of_bounds
from tabfrontier.bench.tables.rules.cells import Cells
from tabfrontier.bench.tables.rules.dates import calendar_time, part_of, working_time
from tabfrontier.bench.tables.rules.precision import round_to

Form: TypeAlias = Literal["above", "below", "share"]


class Offset(Step, frozen=True):
    kind: Literal["offset"] = "offset"
    form: Form = "above"
    """How far the column lies above the highest anchor or below the lowest, or what share of the lowest it is."""
    anchors: dict[str, float] = {}
    """Each with its unit."""
    days: tuple[int, ...] | None = None
    """The weekdays that count."""
    unit: float
    codes: tuple[float, ...] = ()
    """These pass unchanged."""
    bounds: dict[str, Bounds]

    @property
    def reads(self) -> tuple[str, ...]:
        return (self.column, *self.anchors)

    def _clock(self, values: np.ndarray) -> np.ndarray:
        return values if self.days is None else working_time(values, self.days)

    def _base(self, cells: Cells) -> np.ndarray:
        """The nearest value that the column can hold without passing an anchor."""
        if not self.anchors:
            return np.zeros(cells.rows)
        sign = 1 if self.form == "above" else -1
        anchor = sign * np.fmax.reduce([sign * cells[name] for name in self.anchors])
        base = self._clock(anchor)
        if self.days is not None and sign < 0:
            # The clock takes a day off for the next working day, which is too late.
            base = base - self.unit * ~np.isin(part_of(anchor, "weekday"), self.days)
        rounded = round_to(base, self.unit)
        return rounded + sign * self.unit * (sign * (base - rounded) > 1e-6 * self.unit)

    def forward(self, cells: Cells) -> None:
        outer, base = cells[self.column], self._base(cells)
        if self.form == "share":
            inner = outer / np.where(base == 0, 1, base)
        else:
            inner = round_to((self._clock(outer) - base) * (1 if self.form == "above" else -1), self.unit)
        cells[self.column] = np.where(np.isin(outer, self.codes), outer, inner)

    def back(self, cells: Cells, rng: np.random.Generator) -> None:
        inner, base = cells[self.column], self._base(cells)
        is_code = np.isin(inner, self.codes)
        moved = base * inner if self.form == "share" else base + inner if self.form == "above" else base - inner
        outer = round_to(np.where(is_code, np.nan, moved), self.unit)
        cells[self.column] = np.where(is_code, inner, outer if self.days is None else calendar_time(outer, self.days))

    def strays(self, cells: Cells, given: Given | None) -> np.ndarray:
        return out_of_bounds(self.column, self.bounds, cells, given) & bool(self.anchors)

    def meet(self, drawn: Cells, given: Given) -> None:
        """An end that is given, and a start that is not: the start moves, so that the drawn duration stays."""
        wanted, end = given.cells[self.column], drawn[self.column]
        rows = ~np.isnan(wanted + end) & (wanted != end) & ~np.isin(wanted, self.codes) & ~np.isin(end, self.codes)
        for name, unit in self.anchors.items():
            moved = (
                drawn[name] * wanted / np.where(end, end, np.nan)
                if self.form == "share"
                else drawn[name] + wanted - end
            )
            given.learn(name, rows & ~np.isnan(moved), round_to(moved, unit))
