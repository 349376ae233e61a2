"""Recognises the benchmark's tables by content, from hashes that ship with the package.

Names and the order of rows and columns play no part. scripts/make_fingerprints.py makes the hashes.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from tabfrontier.bench.support import plain_data
from tabfrontier.bench.tables.table import Table

STORE = Path(__file__).with_name("fingerprints.npz")
VALUES_A_KEY = 4
LEAST_ROWS, LEAST_COLUMNS = 5, 3
NO_VALUE = np.uint64(2**64 - 1)


def _cell_hashes(table: Table) -> np.ndarray:
    """The same for 1, 1.0 and the label "1", and for a number stored in single precision."""

    def of_numbers(numbers: np.ndarray) -> np.ndarray:
        return pd.util.hash_array(numbers.astype(np.float32).astype(float) + 0.5**40)

    hashes = np.full(table.values.shape, NO_VALUE)
    for index, (column, labels) in enumerate(zip(table.values.T, table.labels, strict=True)):
        present = ~np.isnan(column)
        if labels is None:
            hashes[present, index] = of_numbers(column[present].clip(-1e38, 1e38))
        elif labels:
            words = pd.Series(labels).str.strip().str.casefold()
            numbers = pd.to_numeric(words, errors="coerce").to_numpy(float).clip(-1e38, 1e38)
            of_labels = np.where(np.isnan(numbers), pd.util.hash_array(words.to_numpy(object)), of_numbers(numbers))
            hashes[present, index] = of_labels[column[present].astype(int)]
    return hashes


def _row_keys(hashes: np.ndarray) -> np.ndarray:
    """Each row's few values with the lowest hashes (MinHash), which survive adding or dropping columns."""
    ordered = np.sort(hashes, axis=1)
    ordered[:, 1:][ordered[:, 1:] == ordered[:, :-1]] = NO_VALUE
    lowest = np.sort(ordered, axis=1)[:, :VALUES_A_KEY]
    is_full = (lowest != NO_VALUE).sum(axis=1) == VALUES_A_KEY
    return np.unique(lowest[is_full].sum(axis=1).astype(np.uint32))


def _chance_keys(hashes: np.ndarray, shuffles: int) -> np.ndarray:
    return _row_keys(np.random.default_rng(0).permuted(np.tile(hashes, (shuffles, 1)), axis=0))


def _counts(table: Table) -> list[np.ndarray]:
    return [np.sort(np.unique(column, return_counts=True)[1]) for column in table.values.T]


def _column_keys(table: Table) -> np.ndarray:
    """How often a column's values occur, which survives rescaling and new labels."""
    uneven = [counts for counts in _counts(table) if counts[-1] > counts[0] + 2]
    return np.unique(np.array([pd.util.hash_array(counts).sum() for counts in uneven], np.uint64))


def _flag_shares(table: Table) -> np.ndarray:
    return np.sort([counts[-1] / len(table) for counts in _counts(table) if len(counts) <= 3])


@dataclass(frozen=True)
class Fingerprint:
    rows: np.ndarray
    columns: np.ndarray
    flag_shares: np.ndarray
    """Of the commonest value in each column of flags: rows of flags have no telling values."""

    @classmethod
    def of(cls, table: Table) -> "Fingerprint":
        hashes = _cell_hashes(table)
        rows = np.setdiff1d(_row_keys(hashes), _chance_keys(hashes, 10))
        return cls(rows, _column_keys(table), _flag_shares(table))

    def shares_flags(self, shares: np.ndarray, rows: int) -> bool:
        if len(self.flag_shares) < 20 or abs(len(shares) - len(self.flag_shares)) > 2:
            return False
        ours, theirs = (np.quantile(each, np.linspace(0, 1, 20)) for each in (self.flag_shares, shares))
        return bool(np.abs(ours - theirs).mean() < 0.01 + 0.25 / np.sqrt(rows))


def find_copy(table: Table, known: dict[str, Fingerprint]) -> str | None:
    """The name of the known table that `table` shares rows with, if any."""
    if not table.values.size:
        return None
    hashes = _cell_hashes(table)
    rows, by_chance = _row_keys(hashes), _chance_keys(hashes, 1)
    columns, shares = _column_keys(table), _flag_shares(table)
    for name, fingerprint in known.items():
        found, expected = (
            len(np.intersect1d(keys, fingerprint.rows, assume_unique=True)) for keys in (rows, by_chance)
        )
        same_columns = len(np.intersect1d(columns, fingerprint.columns, assume_unique=True))
        if (
            found >= LEAST_ROWS + 3 * expected
            or same_columns >= LEAST_COLUMNS
            or fingerprint.shares_flags(shares, len(table))
        ):
            return name
    return None


@cache
def evaluation_fingerprints() -> dict[str, Fingerprint]:
    return {name: Fingerprint(**fields) for name, fields in plain_data.load(STORE).items()}
