"""Shape and Trend, as SDMetrics defines them, with every pair of columns counted."""

from itertools import combinations

import numpy as np
import pandas as pd

from tabfrontier.bench.tables.table import Table


def _total_variation(real: np.ndarray, synthetic: np.ndarray) -> float:
    codes, distinct = pd.factorize(np.concatenate([real, synthetic]))
    shares = [np.bincount(part, minlength=len(distinct)) / len(part) for part in np.split(codes, [len(real)])]
    return float(np.abs(shares[0] - shares[1]).sum() / 2)


def _kolmogorov_smirnov(real: np.ndarray, synthetic: np.ndarray) -> float:
    points = np.concatenate([real, synthetic])
    below = [np.searchsorted(np.sort(part), points, side="right") / len(part) for part in (real, synthetic)]
    return float(np.abs(below[0] - below[1]).max())


def shape(real: Table, synthetic: Table) -> float:
    """The mean over columns of 1 - KS for numbers and 1 - total variation for categories. Gaps are left out."""
    scores = []
    for ours, theirs, categorical in zip(real.values.T, synthetic.values.T, real.categorical, strict=True):
        ours, theirs = ours[~np.isnan(ours)], theirs[~np.isnan(theirs)]
        if len(ours):
            difference = _total_variation if categorical else _kolmogorov_smirnov
            scores.append(1 - difference(ours, theirs) if len(theirs) else 0.0)
    return float(np.mean(scores))


def _discrete(table: Table) -> list[np.ndarray]:
    """Categories as they are, and numbers in ten equal bins of the table's own range."""
    columns = []
    for column, categorical in zip(table.values.T, table.categorical, strict=True):
        if categorical:
            columns.append(np.nan_to_num(column + 1).astype(np.int64))
        else:
            present = column[~np.isnan(column)]
            low, high = (present.min(), present.max()) if len(present) else (0, 0)
            columns.append(np.digitize(column, np.linspace(low, high, 11)))
    return columns


def trend(real: Table, synthetic: Table) -> float:
    """The mean over pairs of 1 - |difference in r| / 2 for two numbers, else 1 - total variation."""
    real_r, synthetic_r = (pd.DataFrame(table.values).corr().to_numpy() for table in (real, synthetic))
    real_bins, synthetic_bins = _discrete(real), _discrete(synthetic)
    categorical, scores = real.categorical, []
    for a, b in combinations(np.flatnonzero(~np.isnan(real.values).all(axis=0)), 2):
        if categorical[a] or categorical[b]:
            pairs = ((bins[a] << 32) + bins[b] for bins in (real_bins, synthetic_bins))
            scores.append(1 - _total_variation(*pairs))
        elif not np.isnan(real_r[a, b]):
            # A column that has collapsed to a constant correlates with nothing.
            scores.append(1 - abs(real_r[a, b] - np.nan_to_num(synthetic_r[a, b])) / 2)
    return float(np.mean(scores)) if scores else np.nan
