"""People with several rows. Rows that look alike are a cluster, which a generator would learn."""

import numpy as np

from tabfrontier.bench.metrics.distance import Distance
from tabfrontier.bench.synthesis.protection.fine_values import FineValues
from tabfrontier.bench.tables.table import Table

PROBE_ROWS = 2_000
TELLING_SHARE = 0.25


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


def without_repeats(table: Table, seed: int) -> Table:
    """If a person's rows are alike: one row of each person, and one for each label that those lack."""
    if table.person_of_row.max() + 1 == len(table) or not _rows_give_people_away(table):
        return table
    order = np.random.default_rng(seed).permutation(len(table))
    kept = order[np.unique(table.person_of_row[order], return_index=True)[1]]
    for column in np.nan_to_num(table.values[:, table.categorical], nan=-1).T:
        codes, first = np.unique(column[order], return_index=True)
        kept = np.append(kept, order[first[~np.isin(codes, column[kept])]])
    return table.take(np.sort(kept))
