"""Columns that are left out of the model, and worked out afterwards."""

from typing import Literal

import numpy as np

from tabfrontier.bench.tables.recoding.step import Bounds, PartialRows, Step, out_of_bounds
from tabfrontier.bench.tables.rules.cells import Cells, same
from tabfrontier.bench.tables.rules.kinds import Comparison, Lookup, OneHot
from tabfrontier.bench.tables.rules.precision import round_to
from tabfrontier.bench.tables.table import DAY


class Derived(Step, frozen=True):
    is_modelled: bool = False
    """Whether the rule leaves some rows open. Then the generator draws the column, and the rule overwrites it."""

    @property
    def writes(self) -> tuple[str, ...]:
        return ()

    def forward(self, cells: Cells) -> None:
        if not self.is_modelled:
            del cells.values[self.column]


class Compute(Derived, frozen=True):
    kind: Literal["compute"] = "compute"
    rule: Comparison
    units: dict[str, float]
    """Of each column that the rule can be solved for, the easiest to move first."""
    bounds: dict[str, Bounds]
    keeps_gaps: bool = False
    """Whether the column may be empty although it could be computed."""

    @property
    def reads(self) -> tuple[str, ...]:
        return self.rule.columns

    def solve(self, name: str, cells: Cells) -> np.ndarray:
        expression = self.rule.solved(name)
        assert expression is not None
        value = self.rule.evaluate(expression, cells).value * (DAY if name in cells.times else 1)
        return round_to(np.broadcast_to(value, cells.rows), self.units[name])

    def back(self, cells: Cells, rng: np.random.Generator) -> None:
        value = self.solve(self.column, cells)
        if self.is_modelled:
            drawn = cells[self.column]
            stays = np.isin(drawn, self.rule.codes.get(self.column, ())) | (np.isnan(drawn) & self.keeps_gaps)
            value = np.where(stays | np.isnan(value), drawn, value)
        cells[self.column] = value

    def strays(self, cells: Cells, given: PartialRows | None) -> np.ndarray:
        return out_of_bounds(self.column, self.bounds, cells, given)

    def infer(self, given: PartialRows, rng: np.random.Generator | None) -> None:
        for name in self.units:
            rows = given.all_known(*(other for other in self.reads if other != name)) & ~given.known[name]
            if rows.any():
                value = self.solve(name, given.cells)
                given.learn(name, rows & ~np.isnan(value), value)

    def meet(self, drawn: Cells, given: PartialRows, held: set[str]) -> None:
        cells = drawn.copy()
        given.impose(cells, *self.reads)
        rows = given.known[self.column] & self.rule.broken(cells)
        for name in self.units:
            if name not in held and (free := rows & ~given.known[name]).any():
                value = self.solve(name, cells)
                given.learn(name, free & ~np.isnan(value), value)
                rows &= ~free


class Balance(Compute, frozen=True):
    """Parts that add up to a constant. The generator draws them all, and each row is scaled to the whole.

    One part computed as the remainder would collect the errors of all the others.
    """

    kind: Literal["balance"] = "balance"  # type: ignore[assignment]
    whole: float

    @property
    def makes(self) -> tuple[str, ...]:
        return self.reads

    def back(self, cells: Cells, rng: np.random.Generator) -> None:
        drawn = np.column_stack([cells[name] for name in self.reads])
        total = drawn.sum(axis=1, keepdims=True)
        scaled = drawn * self.whole / np.where(total > 0, total, np.nan)
        parts = np.column_stack(
            [round_to(part, self.units[name]) for name, part in zip(self.reads, scaled.T, strict=True)]
        )
        is_largest = np.arange(len(self.reads)) == np.nan_to_num(parts).argmax(axis=1)[:, None]
        parts += is_largest * (self.whole - parts.sum(axis=1, keepdims=True))
        for name, part in zip(self.reads, parts.T, strict=True):
            cells[name] = np.where(np.isnan(part), cells[name], round_to(part, self.units[name]))

    def strays(self, cells: Cells, given: PartialRows | None) -> np.ndarray:
        known = given.known if given else dict.fromkeys(self.reads, np.False_)
        return np.any([(cells[name] < 0) & ~known[name] for name in self.reads], axis=0)

    def meet(self, drawn: Cells, given: PartialRows, held: set[str]) -> None:
        """The parts that are not given share what is left."""
        known = np.column_stack([given.known[name] for name in self.reads])
        parts = np.where(known, 0, np.column_stack([drawn[name] for name in self.reads]))
        left = self.whole - np.nansum([given.cells[name] for name in self.reads], axis=0)
        total, last = parts.sum(axis=1), np.where(known, -1, parts).argmax(axis=1)
        for index, name in enumerate(self.reads):
            part = round_to(parts[:, index] * left / np.where(total > 0, total, 1), self.units[name])
            given.learn(name, known.any(axis=1) & (last != index), part)


class LookUp(Derived, frozen=True):
    kind: Literal["look up"] = "look up"
    rule: Lookup
    rows: tuple[int, ...]
    """How many training rows have each key."""

    @property
    def reads(self) -> tuple[str, ...]:
        return self.rule.columns

    def back(self, cells: Cells, rng: np.random.Generator) -> None:
        positions = self.rule.positions(cells)
        if not self.is_modelled and self.rule.key not in cells.labels:
            # A number that no training row has takes after the next one that does.
            keys, drawn = cells.encode(self.rule.key, self.rule.keys), self.rule.key_cells(cells)
            following = np.searchsorted(keys, drawn).clip(max=(~np.isnan(keys)).sum() - 1)
            positions = np.where((positions < 0) & ~np.isnan(drawn), following, positions)
        otherwise = cells[self.column] if self.is_modelled else np.nan
        cells[self.column] = np.where(positions < 0, otherwise, cells.encode(self.column, self.rule.values)[positions])

    def infer(self, given: PartialRows, rng: np.random.Generator | None) -> None:
        cells, key = given.cells, self.rule.key
        values, positions = cells.encode(self.column, self.rule.values), self.rule.positions(cells)
        given.learn(self.column, given.known[key] & (positions >= 0), values[positions])
        if self.rule.part or self.is_modelled:
            return
        keys, open_rows = cells.encode(key, self.rule.keys), given.known[self.column] & ~given.known[key]
        for value in np.unique(cells[self.column][open_rows]):
            options, rows = np.flatnonzero(same(values, value)), open_rows & same(cells[self.column], value)
            if len(options) == 1:
                given.learn(key, rows, keys[options])
            elif len(options) and rng:
                weights = np.array(self.rows)[options]
                column = np.full(cells.rows, np.nan)
                column[rows] = rng.choice(keys[options], rows.sum(), p=weights / weights.sum())
                given.learn(key, rows, column)


class Merge(Step, frozen=True):
    """A one-hot group as the one category `column`, whose last label is for rows with no member on."""

    kind: Literal["merge"] = "merge"
    rule: OneHot
    on: tuple[float | None, ...]
    """Each member's cell when it is on."""

    @property
    def reads(self) -> tuple[str, ...]:
        return self.rule.members

    @property
    def makes(self) -> tuple[str, ...]:
        return self.reads

    def forward(self, cells: Cells) -> None:
        on = self.rule.on(cells)
        # It takes the first member's place, since some generators go by the order of columns.
        names = {self.reads[0]: self.column}
        cells.values = {
            names.get(name, name): column for name, column in cells.values.items() if name not in self.reads[1:]
        }
        cells[self.column] = np.where(on.any(axis=1), on.argmax(axis=1), len(self.reads)).astype(float)
        cells.labels[self.column] = (*self.reads, "")
        if cells.target in self.reads:
            cells.target = self.column

    def back(self, cells: Cells, rng: np.random.Generator) -> None:
        which = cells.values.pop(self.column)
        for index, (name, on) in enumerate(zip(self.reads, np.array(self.on, float), strict=True)):
            cells[name] = np.where(which == index, on, cells.encode(name, [self.rule.off]))

    def infer(self, given: PartialRows, rng: np.random.Generator | None) -> None:
        known = np.column_stack([given.known[name] for name in self.reads])
        one_is_on = (self.rule.on(given.cells) & known).any(axis=1)
        one_is_left = ~one_is_on & ((~known).sum(axis=1) == 1) & self.rule.exactly
        for name, on in zip(self.reads, np.array(self.on, float), strict=True):
            given.learn(
                name, one_is_on | one_is_left, np.where(one_is_on, given.cells.encode(name, [self.rule.off]), on)
            )

    def inner_known(self, given: PartialRows) -> np.ndarray:
        return given.all_known(*self.reads)
