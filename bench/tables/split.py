"""The protocol's split: half for training, a quarter each for validation and test."""

from typing import NamedTuple

import numpy as np

from tabfrontier.bench.tables.table import Table

TURNS = (0, 1, 0, 2)


class Split(NamedTuple):
    train: Table
    validation: Table
    test: Table


def split(table: Table, seed: int, train_rows: int | None = None) -> Split:
    """Stratified for classification, with each person in one part. `train_rows` shrinks the training part alone."""
    rng = np.random.default_rng(seed)
    order = rng.permutation(len(table))
    part = np.empty(len(table), int)
    strata = np.zeros(len(table))
    if table.target is not None:
        target = table.values[order, table.target]
        strata = np.nan_to_num(target, nan=-1) if table.is_classification else np.isnan(target)
    if table.people is None:
        # Dealing each class round the parts in turn works for any class size, even one row.
        part[order[np.argsort(strata, kind="stable")]] = np.resize(TURNS, len(table))
    else:
        part[order] = _deal_people(table.person_of_row[order], strata, rng)
    train, validation, test = (table.take(order[part[order] == index]) for index in range(3))
    return Split(train.take(slice(train_rows)), validation, test)


def _deal_people(person: np.ndarray, strata: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each row's part. People are lined up by their rarest class and their rows in it, so that neighbours are alike."""
    _, stratum, sizes = np.unique(strata, return_inverse=True, return_counts=True)
    rarity = np.argsort(np.argsort(sizes, kind="stable"))[stratum]
    rows = np.bincount(person)
    rarest = np.full(len(rows), len(sizes))
    np.minimum.at(rarest, person, rarity)
    line = np.lexsort((rng.permutation(len(rows)), rows, np.bincount(person, rarity == rarest[person]), rarest))
    # Each round is shuffled, or the training part would always get the smaller of two neighbours.
    rounds = rng.permuted(np.tile(TURNS, (len(rows) // len(TURNS) + 1, 1)), axis=1)
    part = np.empty(len(rows), int)
    part[line] = rounds.ravel()[: len(rows)]
    return part[person]
