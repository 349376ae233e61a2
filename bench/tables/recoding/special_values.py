"""Codes such as -999 go to the generator as gaps, so that it draws nothing between them and real values."""

from typing import Literal

import numpy as np

from tabfrontier.bench.tables.recoding.step import Step
from tabfrontier.bench.tables.rules.cells import Cells, same

SEED = 0x5EED_C0DE
"""Not a common one: the table itself may have been drawn with that, and the two would be correlated."""


class HideCodes(Step, frozen=True):
    kind: Literal["hide codes"] = "hide codes"
    codes: tuple[float | None, ...]
    """A real gap is one of them, if the column has any."""
    shares: tuple[float, ...]
    which: str | None = None
    """A new category that tells several codes apart."""

    @property
    def writes(self) -> tuple[str, ...]:
        return (self.column, self.which) if self.which else (self.column,)

    def forward(self, cells: Cells) -> None:
        matches = same(cells[self.column][:, None], np.array(self.codes, float))
        is_code = matches.any(axis=1)
        cells[self.column] = np.where(is_code, np.nan, cells[self.column])
        if self.which:
            # Other rows get a code at random. With a gap there, a plain generator would skew the shares.
            spare = np.random.default_rng(SEED).choice(len(self.codes), cells.rows, p=self.shares)
            cells[self.which] = np.where(is_code, matches.argmax(axis=1), spare).astype(float)
            cells.labels[self.which] = tuple(f"code {index + 1}" for index in range(len(self.codes)))

    def back(self, cells: Cells, rng: np.random.Generator) -> None:
        which = cells.values.pop(self.which).astype(int) if self.which else 0
        column = cells[self.column]
        cells[self.column] = np.where(np.isnan(column), np.array(self.codes, float)[which], column)
