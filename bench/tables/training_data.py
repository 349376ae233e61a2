"""Rows as generators take them and priors give them."""

from dataclasses import dataclass

import numpy as np

from tabfrontier.bench.tables.table import Table


@dataclass(frozen=True)
class TrainingData:
    """Training rows as a generator sees them: numbers and categories, with no gaps or constant columns."""

    values: np.ndarray
    """(rows, columns) float64. Numbers keep their own units; a category is a code from 0."""
    levels: tuple[int, ...]
    """For each column, its number of categories, or 0 for a number. Every code occurs in `values`."""
    target: int | None = None
    names: tuple[str, ...] = ()
    labels: tuple[tuple[str, ...], ...] = ()
    """For each column, the text of each code. Only generators that read words need it."""
    people: np.ndarray | None = None
    """Who each row is about, if some have several. A fold that is held out must take a person whole."""

    @property
    def categorical(self) -> np.ndarray:
        return np.array(self.levels) > 0

    def as_table(self) -> Table:
        labels = tuple(tuple(map(str, range(levels))) if levels else None for levels in self.levels)
        names = self.names or tuple(f"c{index}" for index in range(len(labels)))
        return Table(self.values, names, labels, self.target, people=self.people)


def has_stray_codes(values: np.ndarray, levels: np.ndarray) -> bool:
    """Whether a category's cell is anything but a gap or a whole number from 0 to its levels - 1."""
    codes = np.nan_to_num(values[:, levels > 0])
    return bool(((codes % 1 != 0) | (codes < 0) | (codes >= levels[levels > 0])).any())
