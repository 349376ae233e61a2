"""A table reduced to what no monotone map or relabelling of a column can change: ranks, ties and gaps."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata

from tabfrontier.bench.priors.features import chosen_by_content, row_hashes
from tabfrontier.bench.tables.table import Table

MOST_ROWS, MOST_COLUMNS = 256, 24


@dataclass(frozen=True)
class Ranks:
    """Each array has a row for each column of the table."""

    centred: np.ndarray
    """Twice the distance of a cell's rank from the middle one: whole numbers, equal for equal cells. NaN is a gap."""
    ties: np.ndarray
    """How many cells of its column equal each cell, with itself. Gaps equal each other."""
    is_ordered: np.ndarray
    """Numbers, and labels of two values, which are the same column in either order."""

    @classmethod
    def _of_cells(cls, cells: np.ndarray, is_label: np.ndarray) -> "Ranks":
        is_gap = np.isnan(cells)
        low, high = (rankdata(np.where(is_gap, np.inf, cells), method, axis=1) for method in ("min", "max"))
        present = (~is_gap).sum(axis=1, keepdims=True)
        has_middle = ((low > 1) & (high < present)).any(axis=1)
        return cls(np.where(is_gap, np.nan, low + high - present - 1), high - low + 1, ~is_label | ~has_middle)

    @classmethod
    def of(cls, table: Table) -> "Ranks":
        """Columns that can depend on nothing are dropped. The rest are cut to size by a hash of what stays."""
        ranks = cls._of_cells(table.values.T, table.categorical)._useful()
        if len(table) <= MOST_ROWS and len(ranks.centred) <= MOST_COLUMNS:
            return ranks
        keys = ranks._keys()
        rows, columns = chosen_by_content(keys.T, MOST_ROWS), chosen_by_content(keys, MOST_COLUMNS)
        return cls._of_cells(ranks.centred[np.ix_(columns, rows)], ~ranks.is_ordered[columns])._useful()

    @property
    def present(self) -> np.ndarray:
        return ~np.isnan(self.centred)

    @property
    def commonest(self) -> np.ndarray:
        """The share of a column's present cells that hold its commonest value."""
        return (self.ties * self.present).max(axis=1) / np.maximum(self.present.sum(axis=1), 1)

    def _useful(self) -> "Ranks":
        """Not constant, not nearly empty, and not labels that never repeat."""
        repeats = (self.ties * self.present).max(axis=1) > 1
        kept = (self.present.sum(axis=1) > 3) & (self.commonest < 1) & (self.is_ordered | repeats)
        return Ranks(self.centred[kept], self.ties[kept], self.is_ordered[kept])

    def _keys(self) -> np.ndarray:
        """The cells, in a form that is the same in either direction of an order, and under any names of labels."""
        whole = np.nan_to_num(self.centred).astype(np.int64)
        plain = np.where(self.present, np.where(self.is_ordered[:, None], np.abs(whole), self.ties), np.nan)
        weights = (row_hashes(plain.T) >> 44).astype(np.int64)
        # A hash of the rows gives each order a direction, and each label a name.
        keys = self.centred * np.where(whole @ weights < 0, -1, 1)[:, None]
        for column in np.flatnonzero(~self.is_ordered):
            codes = np.unique(self.centred[column], return_inverse=True)[1]
            keys[column] = np.bincount(codes, weights)[codes]
        return keys
