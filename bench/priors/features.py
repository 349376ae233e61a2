"""A table as numbers that do not depend on the order of its rows or columns ("Mind the Gap?", appendix B.1)."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike
from pandas.util import hash_array

from tabfrontier.bench.priors.structure.catalogue import STRUCTURE
from tabfrontier.bench.tables.table import Table

REVISION = 2
"""Part of every cache key and record. Raise it with any change to a feature, and remake the shipped ones.

In revision 1, tables with no numeric column were one point of the paper's sets. Since then they are left out.
"""
MOST_ROWS = 512
NUMERIC_UNIQUENESS, STRONG_CORRELATION = 0.2, 0.7
BINS, FINE_BINS = 30, 50
EDGE = 1e-9
"""A value on a bin's edge goes above it, whichever way the division rounded."""

SCALARS = (
    *("categorical_ratio", "missing_rate", "skewness_mean", "skewness_spread", "kurtosis_mean", "kurtosis_spread"),
    *("correlation_mean", "correlation_spread", "strong_correlations"),
)
HISTOGRAMS = tuple(f"histogram_{kind}_{bin}" for kind in ("mean", "spread") for bin in range(1, BINS + 1))
CATEGORIES = ("cardinality_mean", "cardinality_max", "entropy_mean")
NAMES = (*SCALARS, *HISTOGRAMS, *CATEGORIES)


@dataclass(frozen=True)
class Signature:
    shape: tuple[int, int]
    vector: np.ndarray
    """As in `NAMES`. A summary of no columns, or of no pairs, is 0."""
    correlations: np.ndarray
    """(1, FINE_BINS): the share of numeric pairs in each bin of |r|. It has no rows if there are no pairs."""
    columns: np.ndarray
    """(numeric columns, FINE_BINS): cumulative histograms."""
    structure: np.ndarray = field(default_factory=lambda: np.empty((0, len(STRUCTURE))))
    """One row, as in `STRUCTURE`. It has none unless it was asked for, since it costs more than all the rest."""

    def without_structure(self) -> "Signature":
        return replace(self, structure=self.structure[:0])

    def to_bytes(self) -> bytes:
        parts: list[ArrayLike] = [
            self.shape,
            [len(self.correlations), len(self.structure)],
            self.vector,
            self.structure.ravel(),
            self.correlations.ravel(),
            self.columns.ravel(),
        ]
        return np.concatenate(parts).tobytes()

    @classmethod
    def from_bytes(cls, content: bytes) -> "Signature":
        (rows, columns, pairs, structures), vector, rest = np.split(np.frombuffer(content), [4, 4 + len(NAMES)])
        structure, rest = np.split(rest, [int(structures) * len(STRUCTURE)])
        of_pairs, of_columns = np.split(rest.reshape(-1, FINE_BINS), [int(pairs)])
        return cls((int(rows), int(columns)), vector, of_pairs, of_columns, structure.reshape(-1, len(STRUCTURE)))


def _mix(hashes: np.ndarray) -> np.ndarray:
    return hash_array(hashes.ravel()).reshape(hashes.shape)


def row_hashes(values: np.ndarray) -> np.ndarray:
    """They are the same in any order of columns."""
    cells = _mix(np.where(np.isnan(values), np.nan, values + 0.0))
    of_rows = np.zeros(len(values), np.uint64)
    # A column is known by its values, and then by the rows that hold them, so (0, 1) differs from (1, 0).
    for _ in range(2):
        of_rows = _mix(cells + _mix(cells + of_rows[:, None]).sum(axis=0)).sum(axis=1)
    return of_rows


def at_most(values: np.ndarray, rows: int) -> np.ndarray:
    """A subset that is chosen by the rows' content, and so is the same in any order of rows or columns."""
    return values[chosen_by_content(values, rows)]


def chosen_by_content(values: np.ndarray, rows: int) -> np.ndarray:
    if len(values) <= rows:
        return np.arange(len(values))
    of_rows = row_hashes(values)
    # Copies of a row are numbered, or they would all be kept or all be dropped.
    order = np.argsort(of_rows)
    copy = np.arange(len(order)) - np.searchsorted(of_rows[order], of_rows[order])
    return order[np.argsort(_mix(of_rows[order] + copy.astype(np.uint64)))[:rows]]


def _mean_and_spread(values: np.ndarray) -> np.ndarray:
    return np.stack([values.mean(axis=0), values.std(axis=0)]) if len(values) else np.zeros((2, *values.shape[1:]))


def _shares(unit: np.ndarray, present: np.ndarray, bins: int) -> np.ndarray:
    """A histogram of each row's present values, which are from 0 to 1."""
    slots = np.minimum((unit * bins + EDGE).astype(int), bins - 1) + bins * np.arange(len(unit))[:, None]
    counts = np.bincount(slots[present], minlength=bins * len(unit)).reshape(-1, bins)
    return counts / counts.sum(axis=1, keepdims=True)


def _correlations(centred: np.ndarray, present: np.ndarray) -> np.ndarray:
    """|r| of each pair, over the rows that have both. It is 0 where either is constant on those."""
    weights = present.astype(float)
    counts, sums = np.maximum(weights @ weights.T, 1), centred @ weights.T
    squares = (centred * centred) @ weights.T
    variances = squares - sums**2 / counts
    varies = variances > 1e-12 * squares
    scale = np.sqrt(np.where(varies & varies.T, variances * variances.T, np.inf))
    return np.abs((centred @ centred.T - sums * sums.T / counts) / scale)[np.triu_indices(len(centred), 1)].clip(0, 1)


def _entropies(ordered: np.ndarray, starts: np.ndarray) -> np.ndarray:
    present = ~np.isnan(ordered)
    column = np.nonzero(starts)[0]
    runs = np.diff(np.flatnonzero(starts[present]), append=present.sum())
    shares = runs / present.sum(axis=1)[column]
    return np.bincount(column, -shares * np.log(shares), minlength=len(ordered))


def signature(table: Table) -> Signature:
    """A column is numeric if it holds numbers, and at least a fifth as many distinct ones as there are rows."""
    cells = np.ascontiguousarray(at_most(table.values, MOST_ROWS).T)
    ordered = np.sort(cells, axis=1)
    starts = ~np.isnan(ordered)
    starts[:, 1:] &= ordered[:, 1:] != ordered[:, :-1]
    distinct = starts.sum(axis=1)
    # Halved, so that no range overflows.
    low = ordered[:, :1] / 2
    span = np.fmax.reduce(ordered, axis=1, keepdims=True) / 2 - low
    is_numeric = ~table.categorical & (distinct / cells.shape[1] >= NUMERIC_UNIQUENESS) & (span[:, 0] > 0)

    present = ~np.isnan(cells[is_numeric])
    counts = present.sum(axis=1)
    unit = np.where(present, (cells[is_numeric] / 2 - low[is_numeric]) / span[is_numeric], 0)
    centred = (unit - (unit.sum(axis=1) / counts)[:, None]) * present
    squares = centred * centred
    second, third, fourth = (power.sum(axis=1) / counts for power in (squares, squares * centred, squares * squares))
    pairs = _correlations(centred, present)
    cardinalities, entropies = distinct[~is_numeric], _entropies(ordered[~is_numeric], starts[~is_numeric])
    vector: list[ArrayLike] = [
        [1 - is_numeric.mean(), np.isnan(cells).mean()],
        _mean_and_spread(third / second**1.5),
        _mean_and_spread(fourth / second**2 - 3),
        _mean_and_spread(pairs),
        _mean_and_spread(pairs > STRONG_CORRELATION)[:1],
        _mean_and_spread(_shares(unit, present, BINS).cumsum(axis=1)).ravel(),
        [_mean_and_spread(cardinalities)[0], cardinalities.max(initial=0), _mean_and_spread(entropies)[0]],
    ]
    of_pairs = (
        _shares(pairs[None], np.ones((1, len(pairs)), bool), FINE_BINS) if len(pairs) else np.empty((0, FINE_BINS))
    )
    columns = _shares(unit, present, FINE_BINS).cumsum(axis=1)
    # The last bin is always 1, and rounding there would look like a difference once it is scaled.
    rounded = (part.round(10) + 0.0 for part in (np.concatenate(vector), of_pairs, columns[np.lexsort(columns.T)]))
    return Signature((len(table), len(table.names)), *rounded)
