"""People with several rows. Rows that look alike are a cluster, which a generator would learn."""

import numpy as np
import pandas as pd

from tabfrontier.bench.metrics.distance import Distance
from tabfrontier.bench.synthesis.protection.fine_values import FineValues
from tabfrontier.bench.tables.table import Table

PROBE_ROWS = 2_000
TELLING_SHARE = 0.25
MOST_BALANCED_PEOPLE, MOST_BALANCED_ROWS = 3_000, 100_000
"""With more people, a random choice has little noise."""
MOST_LABELS, MOST_FEATURES, SWEEPS = 10, 150, 3


def _repeats_fine_values(table: Table, column: int) -> bool:
    """As a birth date does on each visit."""
    is_fine = np.isin(table.values[:, column], FineValues.of(table, column).private)
    pairs = np.column_stack([table.person_of_row, table.values[:, column]])[is_fine]
    later_rows = len(table) - table.person_of_row.max() - 1
    return bool(len(pairs) - len(np.unique(pairs, axis=0)) > TELLING_SHARE * later_rows)


def _rows_give_people_away(table: Table) -> bool:
    people = table.person_of_row
    repeating = np.flatnonzero(np.bincount(people)[people] > 1)
    probe = table.take(repeating[np.argsort(people[repeating], kind="stable")[:PROBE_ROWS]])
    neighbour, people = Distance(table).nearest(probe, probe, skip_self=True)[1], probe.person_of_row
    by_chance = np.mean(np.bincount(people)[people] - 1) / (len(probe) - 1)
    if np.mean(people[neighbour] == people) >= by_chance + TELLING_SHARE * (1 - by_chance):
        return True
    return any(_repeats_fine_values(table, int(column)) for column in np.flatnonzero(~table.categorical))


def _features(table: Table) -> np.ndarray:
    """(rows, features): a constant, each number's rank, and flags for its two ends, for gaps and for common labels."""
    features = []
    for column, is_label in zip(table.values.T, table.categorical, strict=True):
        cells = pd.Series(column)
        if is_label or cells.nunique() <= MOST_LABELS:
            features += [cells == code for code in cells.value_counts().index[:MOST_LABELS]]
        if not is_label:
            rank = cells.rank(pct=True).fillna(0.5)
            features += [rank, rank < 0.15, rank > 0.85]
        features.append(cells.isna())
    varying = [(each - each.mean()) / each.std() for each in features if each.nunique() > 1]
    return np.column_stack([np.ones(len(table)), *varying[:MOST_FEATURES]])


def _balanced(table: Table, chosen: np.ndarray) -> np.ndarray:
    """Swaps each person's row for another of theirs, where that brings the chosen rows' moments nearer to all rows'.

    So a hundred rows have the shares and the correlations of two thousand visits, without a random choice's noise.
    """
    features, people = _features(table), table.person_of_row
    rows_of = pd.Series(people).groupby(people).indices
    wanted = features.T @ (features / np.bincount(people)[people, None])
    error, chosen = features[chosen].T @ features[chosen] - wanted, chosen.copy()
    for person in np.tile(np.arange(len(chosen)), SWEEPS):
        own = features[rows_of[person]]
        error -= np.outer(features[chosen[person]], features[chosen[person]])
        best = np.argmin(2 * ((own @ error) * own).sum(axis=1) + (own**2).sum(axis=1) ** 2)
        chosen[person] = rows_of[person][best]
        error += np.outer(own[best], own[best])
    return chosen


def rows_to_show(table: Table, seed: int) -> np.ndarray:
    """All rows or, if a person's rows are alike, one of each person and one for each label that those lack."""
    if table.person_of_row.max() + 1 == len(table) or not _rows_give_people_away(table):
        return np.arange(len(table))
    order = np.random.default_rng(seed).permutation(len(table))
    kept = order[np.unique(table.person_of_row[order], return_index=True)[1]]
    if len(kept) <= MOST_BALANCED_PEOPLE and len(table) <= MOST_BALANCED_ROWS:
        kept = _balanced(table, kept)
    for column in np.nan_to_num(table.values[:, table.categorical], nan=-1).T:
        codes, first = np.unique(column[order], return_index=True)
        kept = np.append(kept, order[first[~np.isin(codes, column[kept])]])
    return np.sort(kept)
