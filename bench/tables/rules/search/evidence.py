"""The rows that rules are sought in, and how much support a rule needs."""

from functools import cached_property

import numpy as np
import pandas as pd

from tabfrontier.bench.tables.columns.spelling import RARE
from tabfrontier.bench.tables.limits import ENOUGH_PEOPLE
from tabfrontier.bench.tables.rules.cells import Cells
from tabfrontier.bench.tables.rules.codes import find_codes
from tabfrontier.bench.tables.rules.precision import unit_of
from tabfrontier.bench.tables.table import DAY, Table

SAMPLE_ROWS = 2_000
LUCK = 1e-3
"""The chance of finding any rule of one kind among independent columns."""
RISK = 0.002
"""The share of new rows that may be expected to break the found rules of one kind."""
PEOPLE_FOR_A_LIMIT = 40
"""Fewer cannot tell a limit on a number from the place where its tail happens to end."""


def needed(candidates: float) -> float:
    """A rule's support is minus the log of the chance that independent columns keep it. This much is enough."""
    return float(np.log(max(candidates, 1) / LUCK))


def support_of_near_misses(support: np.ndarray, people: int) -> float:
    """The support that makes a rule safe, given that of each would-be rule which just one row breaks.

    Without that row each would have been found, and then broken. So they estimate how often new rows break rules.
    """
    allowed = int(RISK * people + 0.5)
    return float(np.sort(support)[-allowed - 1]) if len(support) > allowed else 0.0


class Evidence:
    """Candidates come from a sample of the rows, and must then hold in all of them."""

    def __init__(self, table: Table) -> None:
        self.table, self.names, self.cells = table, table.names, Cells.of(table)
        self.person = table.person_of_row
        order = np.random.default_rng(0).permutation(len(table))
        self.sample = order[:SAMPLE_ROWS]
        self.voters = order[np.sort(np.unique(self.person[order], return_index=True)[1])]
        """One row of each person, in random order: support is counted in these."""
        self._levels: dict[str, tuple[np.ndarray, np.ndarray]] = {}
        self._units: dict[str, float] = {}

    @cached_property
    def codes(self) -> dict[str, tuple[float, ...]]:
        numbers = np.flatnonzero(~self.table.categorical).tolist()
        return {self.names[index]: codes for index in numbers if (codes := find_codes(self.table, index))}

    def codes_of(self, *names: str) -> dict[str, tuple[float, ...]]:
        return {name: self.codes[name] for name in names if name in self.codes}

    def number(self, name: str) -> np.ndarray:
        return self.cells.number(name, self.codes.get(name, ()))

    def unit(self, name: str) -> float:
        """In the terms of `number`."""
        if name not in self._units:
            is_time = name in self.cells.times
            self._units[name] = unit_of(self.cells[name], True) / DAY if is_time else unit_of(self.number(name))
        return self._units[name]

    def levels(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """Each row's level from 0, and each level's cell. A gap is a level too."""
        if name not in self._levels:
            self._levels[name] = pd.factorize(self.cells[name], use_na_sentinel=False)
        return self._levels[name]

    def people(self, rows: np.ndarray) -> int:
        """How many people a mask covers."""
        return int(rows.sum()) if self.table.people is None else len(np.unique(self.person[rows]))

    def is_common(self, level: np.ndarray) -> np.ndarray:
        """For each level, whether a rule may name it."""
        return self.table.count_people(level) >= ENOUGH_PEOPLE

    def is_pooled(self, name: str, cells: np.ndarray) -> np.ndarray:
        """Whether each cell stands for several rare labels."""
        return (cells == self.cells.encode(name, [RARE])) & (name in self.cells.labels)
