"""The typed table that splits, generators and metrics work on."""

import hashlib
import json
from dataclasses import dataclass, replace

import numpy as np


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

    def __len__(self) -> int:
        return len(self.values)

    @property
    def categorical(self) -> np.ndarray:
        return np.array([labels is not None for labels in self.labels])

    @property
    def is_classification(self) -> bool:
        return self.target is not None and self.labels[self.target] is not None

    def with_values(self, values: np.ndarray) -> "Table":
        return replace(self, values=values)

    def take(self, rows: np.ndarray | slice) -> "Table":
        return self.with_values(self.values[rows])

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
        return digest.hexdigest()

    def _canonical(self) -> np.ndarray:
        # Zero and NaN each have several bit patterns.
        return np.where(np.isnan(self.values), np.nan, self.values + 0.0)
