"""The protocol's split: half for training, a quarter each for validation and test."""

from typing import NamedTuple

import numpy as np

from tabfrontier.bench.tables.table import Table


class Split(NamedTuple):
    train: Table
    validation: Table
    test: Table


def split(table: Table, seed: int, train_rows: int | None = None) -> Split:
    """Stratified for classification. `train_rows` shrinks the training part and leaves the others alone."""
    rng = np.random.default_rng(seed)
    order = rng.permutation(len(table))
    part = np.empty(len(table), int)
    strata = np.zeros(len(table))
    if table.target is not None:
        target = table.values[order, table.target]
        strata = np.nan_to_num(target, nan=-1) if table.is_classification else np.isnan(target)
    # Dealing each class round the parts in turn works for any class size, even one row.
    dealt = order[np.argsort(strata, kind="stable")]
    part[dealt] = np.resize([0, 1, 0, 2], len(table))
    train, validation, test = (table.take(order[part[order] == index]) for index in range(3))
    return Split(train.take(slice(train_rows)), validation, test)
