"""Rows on demand: the cells that the user fixes."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tabfrontier.bench.tables.table import Table


def _keys(values: np.ndarray) -> np.ndarray:
    """A hash of each row. Adding zero makes -0.0 equal 0.0."""
    return pd.util.hash_pandas_object(pd.DataFrame(values + 0.0), index=False).to_numpy()


@dataclass(frozen=True)
class Given:
    rows: Table
    known: np.ndarray
    """(rows, columns): the cells that are fixed. A fixed NaN is a gap."""
    filled: np.ndarray
    """(rows, columns): the empty cells of the user's file, which should get a value rather than a gap."""
    places: np.ndarray
    """(rows,): each row's condition in words, or where it stands in the file."""
    is_from_file: bool = False

    @classmethod
    def nothing(cls, layout: Table, rows: int) -> "Given":
        shape = rows, len(layout.names)
        none = np.broadcast_to(False, shape)
        return cls(layout.with_values(np.broadcast_to(np.nan, shape)), none, none, np.broadcast_to("", rows))

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, rows: np.ndarray | slice) -> "Given":
        parts = {name: getattr(self, name)[rows] for name in ("known", "filled", "places")}
        return replace(self, rows=self.rows.take(rows), **parts)

    def conditions(self) -> np.ndarray:
        """(rows,): equal where two rows ask for the same."""
        return _keys(np.where(self.known, self.rows.values, np.inf))

    def conditions_met(self, rows: Table) -> list[np.ndarray]:
        """For each set of fixed columns, the condition that each of `rows` meets."""
        return [_keys(np.where(known, rows.values, np.inf)) for known in np.unique(self.known, axis=0)]
