"""Measures that ask which rows are alike in each column, and so treat numbers and labels in the same way."""

import numpy as np

from tabfrontier.bench.priors.structure.ranks import Ranks
from tabfrontier.bench.priors.structure.summaries import MARGIN, beyond_chance, mean, most, off_diagonal, ratio

NEAR, LEAST_EXPECTED_PAIRS = 1 / 16, 5
"""Cells are near if their ranks differ by at most that share of the column."""


def _completed(kernels: np.ndarray, present: np.ndarray) -> np.ndarray:
    """A gap is as far from a cell as cells are on average, and so tells nothing. A row is at 0 from itself."""
    for kernel, known in zip(kernels, present, strict=True):
        if not known.all():
            kernel[~known] = kernel[:, ~known] = 0
            np.fill_diagonal(kernel, 0)
            usual = kernel.sum(axis=1) / (known.sum() - 1)
            usual[~known] = usual[known].mean()
            kernel[~known], kernel[:, ~known] = usual, usual[:, None]
        np.fill_diagonal(kernel, 0)
    return kernels


def distances(ranks: Ranks) -> np.ndarray:
    """(columns, rows, rows): how far apart two rows' ranks are. Two different labels are a third of a column apart."""
    found = ranks.centred[:, :, None] - ranks.centred[:, None, :]
    np.abs(found, out=found)
    for column in np.flatnonzero(~ranks.is_ordered):
        found[column] = (found[column] > 0) * (2 * ranks.present[column].sum() // 3)
    # Whole numbers add up exactly, so that ties between neighbours are ties in any order of columns.
    return np.rint(_completed(found, ranks.present), out=found)


def association(kernels: np.ndarray) -> np.ndarray:
    """The unbiased squared distance correlation (Székely and Rizzo 2014) of each two columns."""
    rows, flat, sums = kernels.shape[1], kernels.reshape(len(kernels), -1), kernels.sum(axis=2)
    totals = sums.sum(axis=1)
    products = flat @ flat.T - 2 * sums @ sums.T / (rows - 2) + np.outer(totals, totals) / (rows - 1) / (rows - 2)
    # A column with one odd cell has no variance in this estimate, but for rounding.
    spreads = np.sqrt(np.where(products.diagonal() > 1e-9 * totals, products.diagonal(), 0))
    return ratio(products, np.outer(spreads, spreads))


def _significant(found: np.ndarray, ranks: Ranks) -> np.ndarray:
    """Under independence, rows times it is at worst chi-squared with one degree of freedom, less one."""
    rows = ranks.present.astype(float) @ ranks.present.T
    return beyond_chance(found + 1 / np.maximum(rows - 1, 1), 1, rows) * (1 - np.eye(len(rows)))


def dependence(ranks: Ranks, apart: np.ndarray) -> dict[str, float]:
    """Who depends on whom, and whether a third column accounts for it."""
    found = association(apart)
    strength = np.sqrt(_significant(found, ranks))
    pairs, partners, is_label = off_diagonal(strength), strength.max(axis=1), ~ranks.is_ordered
    factors = np.linalg.eigvalsh(strength + np.eye(len(strength))).clip(0)
    left = np.sqrt((1 - found**2).clip(0))
    given = ratio(found - found[:, :, None] * found[:, None, :], left[:, :, None] * left[:, None, :])
    # Neither a pair's own column nor a copy of it is a third column.
    given = np.where((left[:, :, None] > 1e-3) & (left[:, None, :] > 1e-3), given, found).min(axis=0)
    remaining = ratio(given, found)[strength > 0].clip(0, 1)
    return {
        "dependence_mean": mean(pairs),
        "dependence_spread": pairs.std(),
        "dependence_most": most(pairs),
        "dependent_pairs": mean(pairs > 0),
        "partner_median": np.median(partners),
        "partner_least": partners.min(),
        "partner_spread": partners.std(),
        "lone_columns": mean(partners == 0),
        "twin_columns": mean(partners > 0.95),
        "hubs": strength.mean(axis=1).std(),
        "first_factor": (factors[-1] - 1) / (len(factors) - 1),
        "second_factor": max(factors[-2] - 1, 0) / (len(factors) - 1),
        "mediation": mean(1 - remaining),
        "screened_pairs": mean(remaining < 0.25),
        "labels_with_labels": mean(off_diagonal(strength[np.ix_(is_label, is_label)])),
        "labels_with_numbers": mean(strength[np.ix_(is_label, ~is_label)]),
    }


def _agreement(alike: np.ndarray, ranks: Ranks) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Of the pairs of rows that are alike in one column: how many have both cells in another, how many are alike
    there too, and how many would be by chance."""
    flat, present = alike.reshape(len(alike), -1), ranks.present.astype(float)
    cells = present.sum(axis=1)
    both, pairs = flat @ flat.T, ((present @ alike) * present).sum(axis=2)
    expected = pairs * both.diagonal() / (cells * (cells - 1))
    return pairs, both, expected


def _alike(apart: np.ndarray, within: np.ndarray, ranks: Ranks) -> np.ndarray:
    known = ranks.present[:, :, None] & ranks.present[:, None, :] & ~np.eye(apart.shape[1], dtype=bool)
    return ((apart <= within[:, None, None]) & known).astype(float)


def lookups(ranks: Ranks, apart: np.ndarray) -> dict[str, float]:
    """Whether rows that are equal in one column are equal in another, or never are."""
    equal = _alike(apart, np.zeros(len(apart)), ranks)
    pairs, both, expected = _agreement(equal, ranks)
    is_sure = _significant(association(_completed(equal, ranks.present)), ranks) > 0
    is_sure &= pairs - expected >= 2 * LEAST_EXPECTED_PAIRS
    fixes = ratio(both - expected, pairs - expected).clip(0) * is_sure
    is_lookup = is_sure & (both == pairs)
    is_key = (both == 0) & (np.minimum(expected, expected.T) >= 2 * LEAST_EXPECTED_PAIRS)
    return {
        "shared_ties": mean(off_diagonal(fixes)),
        "lookup_strength": mean(fixes.max(axis=0)),
        "looked_up_columns": mean(is_lookup.any(axis=0)),
        "one_to_one_columns": mean((is_lookup & is_lookup.T).any(axis=0)),
        "crossed_columns": mean(is_key.any(axis=0)),
    }


def clumps(ranks: Ranks, apart: np.ndarray, correlations: np.ndarray) -> dict[str, float]:
    """How much more often rows are near in two columns at once than under a Gaussian copula."""
    near = _alike(apart, 2 * NEAR * ranks.present.sum(axis=1), ranks)
    _, both, expected = _agreement(near, ranks)
    is_sure = _significant(association(_completed(near, ranks.present)), ranks) > 0
    # A Gaussian copula makes it at most 1 / (1 - r²) times as often as chance.
    lift = ratio(both - MARGIN * np.sqrt(2 * both), (expected + expected.T) / 2) * (1 - correlations**2)
    excess = np.log(lift.clip(1)) * is_sure
    return {"clumping_mean": mean(off_diagonal(excess)), "clumping_most": most(excess)}


def neighbours(ranks: Ranks, apart: np.ndarray, linear: np.ndarray) -> dict[str, float]:
    """How well the row that is nearest in all other columns predicts each column. `linear` is a plane's R²."""
    total, gains = apart.sum(axis=0), np.zeros(len(apart))
    np.fill_diagonal(total, np.inf)
    for column, (own, known) in enumerate(zip(apart, ranks.present, strict=True)):
        if not known.all():
            own, others = own[np.ix_(known, known)], (total - own)[np.ix_(known, known)]
        else:
            others = total - own
        is_nearest = others == others.min(axis=1, keepdims=True)
        usual = own.sum(axis=1) / (len(own) - 1)
        saved = usual - own.sum(axis=1, where=is_nearest) / is_nearest.sum(axis=1)
        gains[column] = max(saved.mean() - MARGIN * saved.std() / np.sqrt(len(own)), 0) / usual.mean()
    beyond = (gains - (1 - np.sqrt(1 - linear))).clip(0)[ranks.is_ordered]
    return {
        "neighbour_mean": mean(gains),
        "neighbour_most": most(gains),
        "neighbour_beyond_plane": mean(beyond),
        "neighbour_on_labels": mean(gains[~ranks.is_ordered]),
    }


def repeats(ranks: Ranks) -> dict[str, float]:
    """Rows that equal another in every cell, or in many, beyond what the columns' own ties would bring about."""
    (columns, rows), cells = ranks.centred.shape, np.nan_to_num(ranks.centred, nan=np.inf)
    shared = (cells[:, :, None] == cells[:, None, :]).sum(axis=0, dtype=np.int8)
    np.fill_diagonal(shared, 0)
    # The chance that a row shares exactly 0, 1, ... cells with one other row, were the columns shuffled.
    exactly = np.eye(columns + 1, 1) * np.ones(rows)
    for chance in (ranks.ties - 1) / (rows - 1):
        exactly = exactly * (1 - chance) + np.roll(exactly, 1, axis=0) * chance
    more_than = 1 - exactly.cumsum(axis=0)[:-1].clip(0, 1) ** (rows - 1)

    def excess(surplus: np.ndarray) -> float:
        # Rows match in pairs, so there are half as many independent ones.
        return max(surplus.mean() - MARGIN * surplus.std() / np.sqrt(rows / 2), 0)

    closest = shared.max(axis=1)
    return {
        "repeated_rows": excess((closest == columns) - more_than[-1]),
        "repeated_cells": excess(closest - more_than.sum(axis=0)) / columns,
    }
