"""Which rules can be kept by drawing again. Keeping them all may leave only odd rows, such as rows of zeros."""

from itertools import compress

import numpy as np

from tabfrontier.bench.tables.rules.rule_set import RuleSet
from tabfrontier.bench.tables.table import Table

LEAST_KEEPING = 0.01
MOST_SHIFT = 0.25


def _shift(column: np.ndarray, is_kept: np.ndarray) -> float:
    """The Kolmogorov-Smirnov distance between the kept rows and all rows."""
    _, level = np.unique(column, return_inverse=True)
    shares = np.bincount(level) / len(level) - np.bincount(level, is_kept) / is_kept.sum()
    return float(np.abs(shares.cumsum()).max())


def _stand_for_all(rows: Table, is_kept: np.ndarray) -> bool:
    if is_kept.mean() >= 0.5:
        return True
    if is_kept.mean() < LEAST_KEEPING:
        return False
    noise = 2 / np.sqrt(is_kept.sum())
    return all(_shift(column, is_kept) < MOST_SHIFT + noise for column in rows.values.T)


def keepable(rules: RuleSet, rows: Table) -> RuleSet:
    """Gives up found rules, the most broken first, until the drawn rows that keep the rest are like all of them."""
    if _stand_for_all(rows, ~rules.breaks_any(rows)):
        return rules
    broken, is_kept = rules.broken(rows), np.ones(len(rules), bool)
    breaches = broken.sum(axis=0) * np.array([rule.declared is None for rule in rules.rules])
    for worst in np.argsort(-breaches, kind="stable")[: np.count_nonzero(breaches)]:
        is_kept[worst] = False
        if _stand_for_all(rows, broken[:, is_kept].sum(axis=1) == 0):
            break
    return RuleSet(rules=tuple(compress(rules.rules, is_kept)))
