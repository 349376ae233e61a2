"""A table's numbers and times as a generator may see them."""

import hashlib
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from tabfrontier.bench.synthesis.protection.extremes import ordinary_range, without_loners
from tabfrontier.bench.synthesis.protection.fine_values import FineValues, safe_to_avoid
from tabfrontier.bench.tables.table import Table

MOST_CHANCE_HITS = 0.1


def protected_numbers(table: Table, public: Collection[str]) -> list[int]:
    return [index for index, name in enumerate(table.names) if table.labels[index] is None and name not in public]


def pull_in_loners(table: Table, public: Collection[str]) -> Table:
    values, people = table.values.copy(), table.person_of_row
    for index in protected_numbers(table, public):
        values[:, index] = without_loners(values[:, index], people)
    return replace(table, values=values)


def protect_numbers(table: Table, public: Collection[str], seed: int, shown_rows: int | None = None) -> Table:
    """Extremes are pulled in to the end of everyone else's values, and fine values are blurred.

    `shown_rows` is how many of the rows a generator will see, if not all.
    """
    columns, people = protected_numbers(table, public), table.person_of_row
    ordinary = replace(table, values=table.values.copy())
    for index in columns:
        low, high = ordinary_range(column := ordinary.values[:, index], people)
        column[~((low <= column) & (column <= high))] = np.nan
    found = [FineValues.of(ordinary, index) for index in columns]
    avoided = safe_to_avoid([each.chance for each in found], shown_rows or len(table), MOST_CHANCE_HITS)
    # The rows are part of the seed: whoever could repeat the blur could undo it.
    rng = np.random.default_rng([seed, int(hashlib.sha256(np.nan_to_num(table.values).tobytes()).hexdigest(), 16)])
    for place, (index, fine) in enumerate(zip(columns, found, strict=True)):
        if len(fine.distinct):
            real, moved = table.values[:, index], fine.blurred(place in avoided, rng)
            position = np.searchsorted(fine.distinct, real).clip(max=len(moved) - 1)
            ordinary.values[:, index] = np.where(np.isnan(real), np.nan, moved[position])
    return ordinary
