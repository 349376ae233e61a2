"""A table while it is being made."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from tabfrontier.adapters.priors.almanac.luck import Luck

Quantity = Callable[[], np.ndarray]
"""Each call gives a standardised value for every row."""


@dataclass(eq=False)
class Column:
    cells: np.ndarray
    is_text: bool = False
    quantity: np.ndarray | None = None
    """What a number measures, before it was given its scale and was rounded."""
    another: Callable[[], "Column"] | None = None
    """Makes the next column of its family, such as the next question of a questionnaire."""
    empty: np.ndarray | None = None
    """The rows in which it has a gap."""

    @cached_property
    def codes(self) -> np.ndarray:
        return np.unique(self.cells, return_inverse=True)[1]

    @cached_property
    def levels(self) -> int:
        return int(self.codes.max()) + 1

    @property
    def is_grouping(self) -> bool:
        return 1 < self.levels <= len(self.cells) / (1.5 if self.is_text else 4)


@dataclass
class Sheet:
    luck: Luck
    rows: int
    vary: Quantity
    """A new source of variation, which follows the groups, times or treatments that the rows have."""
    columns: list[Column]
    hidden: list[np.ndarray] = field(default_factory=list)
    """Causes that nobody recorded, the strongest first."""
    layout: str = ""
    noise: float = 1.0
    """The usual size of what a column's causes leave unexplained, beside what they explain."""

    @property
    def informative(self) -> list[Column]:
        """The columns that something could depend on: not constants, and not names."""
        return [each for each in self.columns if each.is_grouping or (each.levels > 1 and not each.is_text)]

    def any_of(self, columns: list[Column]) -> Column:
        return columns[self.luck.rng.integers(len(columns))]
