"""Reads the three tables of `score` into one set of types, codes and people."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.tables.columns.inference import (
    Data,
    Loaded,
    ReadOptions,
    check_categories,
    load_from,
    open_cells,
)
from tabfrontier.bench.tables.columns.labels import LabelSpelling
from tabfrontier.bench.tables.columns.reader import CellReader
from tabfrontier.bench.tables.columns.schema import find_column, match_column
from tabfrontier.bench.tables.columns.spelling import RARE, Counts
from tabfrontier.bench.tables.limits import ENOUGH_PEOPLE
from tabfrontier.bench.tables.people.evidence import Holds
from tabfrontier.bench.tables.people.keys import key_codes
from tabfrontier.bench.tables.people.relations import Relations, count_distinct
from tabfrontier.bench.tables.people.repeated_records import find_repeated_records, on_their_own
from tabfrontier.bench.tables.people.survey import Survey
from tabfrontier.bench.tables.table import Table

_ANSWERS = {
    **dict.fromkeys(("1", "1.0", "1,0", "true", "t", "yes", "y"), True),
    **dict.fromkeys(("0", "0.0", "0,0", "false", "f", "no", "n"), False),
}


class Alike(NamedTuple):
    """Equal numbers in the training and the holdout table's `people` are one person."""

    train: Loaded
    holdout: Loaded
    synthetic: Loaded
    people_by_key: bool
    """Whether a key says so. Otherwise the people come from records that repeat, or there are none."""


def load_alike(train: Data, holdout: Data, synthetic: Data, target: str, options: ReadOptions) -> Alike:
    """Types come from `train`. The others may differ in format, spelling and column order."""
    lead, *readers = (open_cells(data, options) for data in (train, holdout, synthetic))
    (source, schema, table), found = load_from(lead, target, options)
    columns = dict(schema.columns)
    values: list[dict[str, np.ndarray]] = [{} for _ in readers]
    for name, real_labels, real in zip(table.names, table.labels, table.values.T, strict=True):
        for reader, its_values in zip(readers, values, strict=True):
            its_name, column = find_column(name, reader.text, reader.source.name), columns[name]
            if column.kind == "category":
                column, meaning = _matched(
                    column, reader.counts[its_name], lead.counts[name], RARE in (real_labels or ())
                )
                columns[name] = column
                its_values[name] = reader.values(its_name, meaning)
                _check_labels_match(name, column.labels, real, its_values[name], reader.source.name)
                check_categories(name, column, is_target=False)
            elif column.kind == "number":
                its_values[name] = reader.values(its_name, reader.numbers(its_name, lead.decimal)[0])
            else:
                its_values[name] = reader.values(its_name, reader.times(its_name, lead.date_order)[0])
    schema = schema.model_copy(update={"columns": columns})
    held_out, made = (schema.table(its_values) for its_values in values)
    table = replace(table, labels=made.labels)

    keys = _shared_keys(found, lead, readers[0], options.person is not None)
    people = _by_records(table, held_out, schema.public) if keys is None else on_their_own(keys)
    if keys is not None and count_distinct(people) == len(people) and options.person is None:
        keys, people = None, _by_records(table, held_out, schema.public)
    if count_distinct(people) < len(people):
        table, held_out = replace(table, people=people[: len(table)]), replace(held_out, people=people[len(table) :])
    others = (Loaded(reader.source, schema, its) for reader, its in zip(readers, (held_out, made), strict=True))
    return Alike(Loaded(source, schema, table), next(others), next(others), keys is not None)


def _matched(
    column: LabelSpelling, cells: Counts, real: Counts, has_pool: bool
) -> tuple[LabelSpelling, Mapping[str, float]]:
    """The column with any new labels of another file, and the code of each of that file's cells."""
    answers = {_ANSWERS.get(label.casefold()): code for code, label in enumerate(column.labels) if label in real}
    if answers.keys() == {True, False} and sum(label in real for label in column.labels) == 2:
        known = {cell: answers[_ANSWERS[cell.casefold()]] for cell in cells if cell.casefold() in _ANSWERS}
        wider = column.extended({cell: count for cell, count in cells.items() if cell not in known})
        return wider, wider.codes | known
    wider = column.extended(cells)
    if has_pool:
        # The real table's own free text has no labels either.
        pool, size = column.labels.index(RARE), len(column.labels)
        return column, {cell: code if code < size else pool for cell, code in wider.codes.items()}
    return wider, wider.codes


def _check_labels_match(name: str, labels: tuple[str, ...], real: np.ndarray, other: np.ndarray, what: str) -> None:
    """Renamed labels would make a copy look like new rows. A few new labels, or a few lost ones, are no mismatch."""
    real, other = real[~np.isnan(real)].astype(int), other[~np.isnan(other)].astype(int)
    if not len(real) or not len(other):
        return
    size = max(real.max(), other.max()) + 1
    ours, theirs = np.bincount(real, minlength=size), np.bincount(other, minlength=size)
    if RARE in labels and (pool := labels.index(RARE)) < size:
        theirs[pool] = 0
    lost = ours[(theirs == 0) & (ours >= ENOUGH_PEOPLE)].sum() / len(real)
    # New rows bring new labels about as often as the real rows have labels of their own.
    new, by_chance = theirs[ours == 0].sum(), len(other) * (ours == 1).sum() / len(real)
    is_replaced = lost * len(other) >= 2 * ENOUGH_PEOPLE and new >= max(
        lost * len(other) / 2, 2 * by_chance + ENOUGH_PEOPLE
    )
    if is_replaced or (lost > 0.9 and new == len(other) > 1):
        raise InputError(
            f"{what}, column {name!r}: the labels do not match the training table's. {new / len(other):.0%} of its "
            f"rows have labels that no training row has, and it lacks those of {lost:.0%} of the training rows. "
            "Spell the labels alike in both tables."
        )


def _shared_keys(found: Survey, train: CellReader, holdout: CellReader, is_declared: bool) -> np.ndarray | None:
    """The codes of the training rows and then the holdout's, in a key that means the same in both."""

    def is_counter(name: str) -> bool:
        numbers = train.as_numbers[name].values.values()
        return bool(numbers) and max(numbers) - min(numbers) < 1.1 * len(numbers)

    if found.people is not None:
        keys = [found.key] if found.key is not None else []
    else:
        # A counter starts again in each file, and a name has namesakes.
        unique = [name for name in found.identifiers if found.relations.distinct[name] > 0.9 * found.relations.rows]
        keys = [name for name in unique if found.identifiers[name].holds == Holds.CONTACTS]
        keys += [name for name in unique if found.identifiers[name].holds == Holds.KEYS and not is_counter(name)]
    for name in keys:
        its_name = (
            find_column(name, holdout.text, holdout.source.name) if is_declared else match_column(name, holdout.text)
        )
        if its_name is not None:
            codes, cells = pd.factorize(np.concatenate([train.text[name], holdout.text[its_name]]))
            return key_codes(dict(zip(cells, np.bincount(codes).tolist(), strict=True)))[codes]
    return None


def _by_records(train: Table, holdout: Table, public: tuple[str, ...]) -> np.ndarray:
    values = dict(zip(train.names, train.stack(holdout).values.T, strict=True))
    labels = [name for name, is_label in zip(train.names, train.categorical, strict=True) if is_label]
    relations = Relations(
        {name: pd.factorize(column)[0] for name, column in values.items()},
        {name: column for name, column in values.items() if name not in labels},
        [train.names[index] for index in train.times],
    )
    found = find_repeated_records(relations, [name for name in train.names if name not in public], labels)
    apart = np.concatenate([train.person_of_row, len(train) + np.arange(len(holdout))])
    if found is None or count_distinct(found.of_row[: len(train)]) > 1.1 * count_distinct(train.person_of_row):
        return apart
    return found.of_row
