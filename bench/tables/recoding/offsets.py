"""A column as its distance from others, such as an end as a duration, or as a count of working days."""

from typing import Literal, TypeAlias

import numpy as np

from tabfrontier.bench.tables.recoding.step import Bounds, PartialRows, Step, out_of_bounds
from tabfrontier.bench.tables.rules.calendars import Calendar
from tabfrontier.bench.tables.rules.cells import Cells
from tabfrontier.bench.tables.rules.precision import round_to

Form: TypeAlias = Literal["above", "below", "share"]


class Offset(Step, frozen=True):
    kind: Literal["offset"] = "offset"
    form: Form = "above"
    """How far the column lies above the highest anchor or below the lowest, or what share of the lowest it is."""
    anchors: dict[str, float] = {}
    """Each with its unit."""
    calendar: Calendar | None = None
    """Only its dates count."""
    unit: float
    bounds: dict[str, Bounds]
    beside: str | None = None
    """Where an anchor has gaps, the offset goes into this new column, and `column` stays to stand in for it."""

    @property
    def reads(self) -> tuple[str, ...]:
        return (self.column, *self.anchors)

    @property
    def writes(self) -> tuple[str, ...]:
        return (self.beside or self.column,)

    def _measured(self, cells: Cells, name: str) -> np.ndarray:
        return np.where(np.isin(cells[name], self.bounds[name].codes), np.nan, cells[name])

    def _clock(self, values: np.ndarray) -> np.ndarray:
        return self.calendar.clock(values) if self.calendar else values

    def _base(self, cells: Cells) -> np.ndarray:
        """The nearest value that the column can hold without passing an anchor."""
        if not self.anchors:
            return np.zeros(cells.rows)
        sign = 1 if self.form == "above" else -1
        anchor = sign * np.fmax.reduce([sign * self._measured(cells, name) for name in self.anchors])
        base = self._clock(anchor)
        if self.calendar and sign < 0:
            # The clock takes a day off for the next working day, which is too late.
            base = base - self.unit * ~self.calendar.has(anchor)
        rounded = round_to(base, self.unit)
        return rounded + sign * self.unit * (sign * (base - rounded) > 1e-6 * self.unit)

    def forward(self, cells: Cells) -> None:
        outer, base = self._measured(cells, self.column), self._base(cells)
        if self.form == "share":
            offset = outer / np.where(base == 0, 1, base)
        else:
            offset = round_to((self._clock(outer) - base) * (1 if self.form == "above" else -1), self.unit)
        if self.beside:
            cells[self.beside] = offset
            cells.times |= {self.beside} if self.column in cells.times else set()
        else:
            cells[self.column] = np.where(np.isnan(outer), cells[self.column], offset)

    def back(self, cells: Cells, rng: np.random.Generator) -> None:
        drawn, base = self._measured(cells, self.column), self._base(cells)
        offset = cells.values.pop(self.beside) if self.beside else drawn
        if self.beside and len(others := offset[~np.isnan(offset)]):
            offset = np.where(np.isnan(offset), rng.choice(others, cells.rows), offset)
        moved = base * offset if self.form == "share" else base + offset if self.form == "above" else base - offset
        outer = round_to(moved, self.unit)
        outer = self.calendar.time(outer) if self.calendar else outer
        # Gaps and codes pass unchanged.
        stays = np.isnan(drawn) | (np.isnan(outer) & bool(self.beside))
        cells[self.column] = np.where(stays, cells[self.column], outer)

    def strays(self, cells: Cells, given: PartialRows | None) -> np.ndarray:
        return out_of_bounds(self.column, self.bounds, cells, given) & bool(self.anchors)

    def meet(self, drawn: Cells, given: PartialRows, held: set[str]) -> None:
        """An end that is given, and a start that is not: the start moves, so that the drawn duration stays."""
        wanted, end = self._measured(given.cells, self.column), self._measured(drawn, self.column)
        for name, unit in self.anchors.items():
            start = self._measured(drawn, name)
            moved = start * wanted / np.where(end, end, np.nan) if self.form == "share" else start + wanted - end
            given.learn(name, ~np.isnan(moved) & (wanted != end), round_to(moved, unit))
