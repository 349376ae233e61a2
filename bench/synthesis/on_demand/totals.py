"""Rows for a given value that is computed from several open ones, such as a total without its parts."""

import numpy as np

from tabfrontier.bench.synthesis.checkpoints import Checkpoint
from tabfrontier.bench.synthesis.on_demand.given import Given
from tabfrontier.bench.tables.recoding.derived import Compute
from tabfrontier.bench.tables.recoding.recoding import Recoding
from tabfrontier.bench.tables.table import Table

CANDIDATES = 24
CANDIDATES_AT_ONCE = 12_000


def _open_totals(recoding: Recoding, given: Given) -> np.ndarray:
    """(rows, columns): the given cells that are computed from two or more that are not."""
    names, is_total = given.rows.names, np.zeros_like(given.known)
    for step in recoding.steps:
        if type(step) is Compute and step.column in names:
            open_parts = (~given.known[:, np.isin(names, step.reads)]).sum(axis=1)
            is_total[:, names.index(step.column)] = open_parts >= 2
    return is_total & given.known & ~np.isnan(given.rows.values)


def _nearest_candidates(checkpoint: Checkpoint, given: Given, is_total: np.ndarray, seed: int) -> np.ndarray:
    free = Given(given.rows, given.known & ~is_total, given.filled | is_total, given.places)
    candidates = checkpoint.fill(free.take(np.repeat(np.arange(len(given)), CANDIDATES)), seed).values
    candidates = candidates.reshape(len(given), CANDIDATES, -1)
    low, high = checkpoint.wrapping.ranges
    misses = np.abs(candidates - given.rows.values[:, None]) / np.where(high > low, high - low, 1)
    best = np.where(is_total[:, None], np.nan_to_num(misses, nan=np.inf), 0).sum(axis=2).argmin(axis=1)
    return candidates[np.arange(len(given)), best]


def fill(checkpoint: Checkpoint, given: Given, seed: int) -> Table:
    """Like `Checkpoint.fill`, in which one part alone makes up a total, so that the others ignore it.

    Here each such row starts from the best of many whose totals were left free, and a part makes up only the rest.
    """
    rows, recoding = checkpoint.fill(given, seed), checkpoint.wrapping.recoding
    is_total, rng = _open_totals(recoding, given), np.random.default_rng([seed, 8])
    concerned, size = np.flatnonzero(is_total.any(axis=1)), CANDIDATES_AT_ONCE // CANDIDATES
    if not len(concerned):
        return rows
    values = rows.values.copy()
    for start in range(0, len(concerned), size):
        some = concerned[start : start + size]
        values[some] = _nearest_candidates(checkpoint, given.take(some), is_total[some], int(rng.integers(2**31)))
    return recoding.back(recoding.forward(rows.with_values(values)), rng, (given.rows, given.known))
