"""The typed table that splits, generators and metrics work on."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

DAY = 86_400
"""In seconds, as a table holds times."""


@dataclass(frozen=True)
class Table:
    values: np.ndarray
    """(rows, columns) float64: numbers, times in seconds, or category codes. NaN is a gap."""
    names: tuple[str, ...]
    labels: tuple[tuple[str, ...] | None, ...]
    """For each column, the text of each code, or None for a number or a time."""
    target: int | None = None
    times: tuple[int, ...] = ()
    """The columns that hold times."""
    people: np.ndarray | None = None
    """(rows,) whole numbers: who each row is about. None if every row is about someone else."""

    def __len__(self) -> int:
        return len(self.values)

    @property
    def categorical(self) -> np.ndarray:
        return np.array([labels is not None for labels in self.labels])

    @property
    def is_classification(self) -> bool:
        return self.target is not None and self.labels[self.target] is not None

    @property
    def person_of_row(self) -> np.ndarray:
        """(rows,) numbers from 0 with none left out."""
        return np.arange(len(self)) if self.people is None else np.unique(self.people, return_inverse=True)[1]

    def count_people(self, groups: np.ndarray) -> np.ndarray:
        """How many people each group has. `groups` gives each row's group, as a number from 0."""
        if self.people is None:
            return np.bincount(groups)
        return np.bincount(np.unique(groups.astype(np.int64) * len(self) + self.person_of_row) // len(self))

    def with_values(self, values: np.ndarray) -> "Table":
        """The same columns with other rows, which are about no one in particular."""
        return replace(self, values=values, people=None)

    def take(self, rows: np.ndarray | slice) -> "Table":
        return replace(self, values=self.values[rows], people=None if self.people is None else self.people[rows])

    def take_columns(self, columns: Sequence[int]) -> "Table":
        """These columns in this order. There is no target unless it is among them."""
        return replace(
            self,
            values=self.values[:, list(columns)],
            names=tuple(self.names[index] for index in columns),
            labels=tuple(self.labels[index] for index in columns),
            target=next((place for place, index in enumerate(columns) if index == self.target), None),
            times=tuple(place for place, index in enumerate(columns) if index in self.times),
        )

    def stack(self, other: "Table") -> "Table":
        return self.with_values(np.vstack([self.values, other.values]))

    def at_most(self, rows: int, rng: np.random.Generator) -> "Table":
        """A random subset in random order; every row if there are no more than `rows`."""
        return self.take(rng.permutation(len(self))[:rows])

    def row_keys(self) -> list[bytes]:
        """One key a row, equal exactly when the rows are equal."""
        return [row.tobytes() for row in self._canonical()]

    def digest(self) -> str:
        digest = hashlib.sha256(json.dumps([self.names, self.labels, self.target, self.times]).encode())
        digest.update(self._canonical().tobytes())
        if self.people is not None:
            digest.update(self.person_of_row.astype(np.int64).tobytes())
        return digest.hexdigest()

    def _canonical(self) -> np.ndarray:
        # Zero and NaN each have several bit patterns.
        return np.where(np.isnan(self.values), np.nan, self.values + 0.0)
