"""A change of columns that is fitted to training rows, and wraps any generator."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any, TypeAlias

import numpy as np
from pydantic import Field, TypeAdapter

from tabfrontier.bench.tables.recoding.derived import Balance, Compute, LookUp, Merge
from tabfrontier.bench.tables.recoding.mending import Mend
from tabfrontier.bench.tables.recoding.offsets import Offset
from tabfrontier.bench.tables.recoding.places import Place
from tabfrontier.bench.tables.recoding.scales import Rescale
from tabfrontier.bench.tables.recoding.special_values import HideCodes
from tabfrontier.bench.tables.recoding.step import PartialRows
from tabfrontier.bench.tables.rules.cells import Cells
from tabfrontier.bench.tables.table import Table

AnyStep: TypeAlias = Annotated[
    Balance | Compute | LookUp | Merge | Mend | Offset | HideCodes | Place | Rescale, Field(discriminator="kind")
]
_STEPS: TypeAdapter[tuple[AnyStep, ...]] = TypeAdapter(tuple[AnyStep, ...])


@dataclass(frozen=True)
class Recoding:
    """The generator learns `forward(table)`, the inner table. `back` turns its rows into the outer columns."""

    outer: Table
    """The columns as the user has them. Its rows are dropped."""
    steps: tuple[AnyStep, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "outer", self.outer.with_values(self.outer.values[:0].copy()))

    @cached_property
    def inner(self) -> Table:
        """The columns as the generator has them, with no rows."""
        return self.forward(self.outer)

    def then(self, inner: "Recoding") -> "Recoding":
        """With another that was fitted to this one's inner table."""
        return replace(self, steps=self.steps + inner.steps)

    def forward(self, table: Table) -> Table:
        """The inner table has no target if the target is computed from other columns."""
        if not self.steps:
            return table
        cells = Cells.of(table)
        for step in self.steps:
            step.forward(cells)
        return cells.as_table(table.people)

    def forward_given(
        self, table: Table, known: np.ndarray, rng: np.random.Generator | None = None
    ) -> tuple[Table, np.ndarray]:
        """The inner cells that follow from the `known` cells of partial rows, and which those are.

        With `rng`, a key is drawn where only what it gives is known, such as a town for a given region.
        """
        inner = self._stages(_given(table, known), rng)[-1]
        return inner.cells.as_table(), np.column_stack([inner.known[name] for name in inner.cells.values])

    def back(self, table: Table, rng: np.random.Generator, given: tuple[Table, np.ndarray] | None = None) -> Table:
        """Rows in the outer columns. They keep every known cell of `given`, even where that breaks a rule."""
        if given is None:
            return self._as_outer(self._back(table, rng, None)) if self.steps else table
        wanted = self._stages(_given(*given), None)[0]
        moved = self._meet(self._back(table, rng, None), wanted, held=set())
        computed = {step.column for step in self.steps if type(step) is Compute}
        if len(computed) > 1:
            # A given total has moved the net, and so the quantity. What rounding that leaves, the postage takes up.
            inputs = moved.only(set(moved.known) - computed)
            for name, rows in inputs.known.items():
                wanted.learn(name, rows, inputs.cells[name])
            moved = self._meet(self._back(table, rng, self._stages(inputs, None)), wanted, held=computed)
        return self._as_outer(self._back(table, rng, self._stages(moved, None)))

    def strays(self, table: Table, known: np.ndarray | None = None) -> np.ndarray:
        """Outer rows to draw again, since a value that `back` computed is out of range. Given values never are."""
        strays = np.zeros(len(table), bool)
        if self.steps:
            cells = Cells.of(table)
            stages = None if known is None else self._stages(_given(table, known), None)
            for index, step in enumerate(self.steps):
                strays |= step.strays(cells, stages[index] if stages else None)
                step.forward(cells)
        return strays

    def to_plain(self) -> list[dict[str, Any]]:
        return [step.model_dump(mode="json") for step in self.steps]

    @classmethod
    def from_plain(cls, steps: list[dict[str, Any]], outer: Table) -> "Recoding":
        return cls(outer, _STEPS.validate_python(steps))

    def _stages(self, given: PartialRows, rng: np.random.Generator | None) -> list[PartialRows]:
        """What is known before each step, and after the last."""
        for step in (*reversed(self.steps), *self.steps, *reversed(self.steps)):
            if set(step.reads) <= set(given.known):
                step.infer(given, None)
        stages = []
        for step in self.steps:
            step.infer(given, rng)
            stages.append(given.copy())
            step.forward_given(given)
        return [*stages, given]

    def _meet(self, drawn: Cells, wanted: PartialRows, held: set[str]) -> PartialRows:
        """With more cells given, so that the rows can have the wanted ones. Columns in `held` do not move."""
        moved = wanted.copy()
        for step in self.steps:
            if set(step.reads) <= set(self.outer.names):
                step.meet(drawn, moved, held)
        return moved

    def _back(self, table: Table, rng: np.random.Generator, stages: list[PartialRows] | None) -> Cells:
        cells, outer = Cells.of(table), Cells.of(self.outer)
        cells.labels |= outer.labels
        cells.times |= outer.times
        if stages:
            stages[-1].impose(cells, *cells.values)
        for index, step in reversed(list(enumerate(self.steps))):
            step.back(cells, rng)
            if stages:
                stages[index].impose(cells, *step.reads)
        return cells

    def _as_outer(self, cells: Cells) -> Table:
        return self.outer.with_values(np.column_stack([cells[name] for name in self.outer.names]))


def _given(table: Table, known: np.ndarray) -> PartialRows:
    cells = Cells.of(table.with_values(np.where(known, table.values, np.nan)))
    return PartialRows(cells, dict(zip(table.names, known.T, strict=True)))
