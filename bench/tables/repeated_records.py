"""Finds people in a table that has no key, from records that repeat more than chance allows."""

from collections.abc import Collection, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from tabfrontier.bench.tables.columns.identifiers import FEW
from tabfrontier.bench.tables.columns.relations import Relations, count_distinct, joint
from tabfrontier.bench.tables.limits import ENOUGH_PEOPLE

SINGLE_ANCHORS = 8
PAIRED_ANCHORS = 4
MOST_FIELDS = 40
EXCESS = 4
"""How many times more often than by chance the records must repeat. Real columns are not quite independent."""


class People(NamedTuple):
    of_row: np.ndarray
    columns: Sequence[str]
    """The key, or the columns in which one person's rows agree."""

    @property
    def count(self) -> int:
        return count_distinct(self.of_row)


def on_their_own(groups: np.ndarray) -> np.ndarray:
    """Numbers from 0, with a number of its own for each row that is in no group (-1)."""
    return pd.factorize(np.where(groups < 0, -1 - np.arange(len(groups)), groups))[0]


def find_repeated_records(relations: Relations, fields: Sequence[str], labels: Collection[str]) -> People | None:
    """`fields` are the columns that may describe a person, and `labels` those of them that are categories."""
    varying = [name for name in fields if relations.distinct[name] > 1]
    found = []
    for columns in dict.fromkeys(_candidates(relations, sorted(varying, key=relations.chance.__getitem__))):
        groups = joint([relations.codes[name] for name in columns[:MOST_FIELDS]])
        is_whole = len(columns) == len(varying)
        if relations.rows - count_distinct(groups) < ENOUGH_PEOPLE - 1:
            continue
        if not is_whole and (count_distinct(groups) <= FEW or sum(name not in labels for name in columns) < 2):
            continue
        if any(_names_the_groups(relations.codes[label], groups) for label in labels):
            continue
        if (people := _beyond_chance(relations, columns[:MOST_FIELDS], groups)) is not None:
            found.append(People(people, [name for name in fields if name in columns]))
    return min(found, key=lambda people: people.count, default=None)


def _candidates(relations: Relations, finest_first: list[str]) -> Iterator[tuple[str, ...]]:
    """The whole record, and whatever agrees in the rows that share one or two fine-grained values."""
    if len(finest_first) < 2:
        return
    yield tuple(finest_first)
    filled = {name: np.count_nonzero(relations.codes[name] >= 0) for name in finest_first}
    repeating = [name for name in finest_first if FEW < relations.distinct[name] <= filled[name] - ENOUGH_PEOPLE + 1]
    for anchor in (*combinations(repeating[:SINGLE_ANCHORS], 1), *combinations(repeating[:PAIRED_ANCHORS], 2)):
        codes = [relations.codes[name] for name in anchor]
        steady = {*anchor, *relations.steady_within(np.where(np.min(codes, axis=0) < 0, -1, joint(codes)))}
        if len(columns := tuple(name for name in finest_first if name in steady)) > 1:
            yield columns


def _names_the_groups(label: np.ndarray, groups: np.ndarray) -> bool:
    """A town has one latitude and one longitude, and is no person for that."""
    labelled = label >= 0
    return labelled.mean() > 0.5 and count_distinct(joint([label, groups])[labelled]) <= 1.25 * count_distinct(label)


def _beyond_chance(relations: Relations, columns: Sequence[str], groups: np.ndarray) -> np.ndarray | None:
    """Each row's person, if independent columns would seldom give these groups."""
    causes = _without_derived(relations, columns, groups)
    if len(causes) == 2 and _rank_correlation(relations, *causes) > 0.95:
        return None
    shares = np.array([np.bincount(codes := relations.codes[name] + 1)[codes] / relations.rows for name in causes])
    expected, companions = (relations.rows - 1) * shares.prod(axis=0), np.bincount(groups)[groups] - 1
    # Rows that are zero or empty throughout are alike without being one person.
    is_telling = (shares < shares.max(axis=1, keepdims=True)).any(axis=0) | (shares.min(axis=0) < 0.1)
    is_telling &= np.any([relations.codes[name] >= 0 for name in causes], axis=0)
    is_repeat = is_telling & (companions >= np.maximum(1, 2 * expected))
    people = on_their_own(np.where(is_repeat, groups, -1))
    repeats = relations.rows - count_distinct(people)
    pairs, by_chance = companions[is_telling].sum() / 2, expected[is_telling].sum() / 2
    if repeats < ENOUGH_PEOPLE - 1 or pairs < EXCESS * by_chance or special.gammainc(pairs, 2 * by_chance) > 1e-4:
        return None
    return people


def _without_derived(relations: Relations, columns: Sequence[str], groups: np.ndarray) -> list[str]:
    """A total repeats whenever its price and quantity do, which is no further coincidence."""
    count = count_distinct(groups)
    least = count - 0.02 * min(count, relations.rows - count)
    coarser = [np.zeros(relations.rows, int)]
    for name in reversed(columns[1:]):
        coarser.append(joint([coarser[-1], relations.codes[name]]))
    causes: list[str] = []
    kept = coarser[0]
    for place, name in enumerate(columns):
        if len(causes) + len(columns) - place <= 2 or count_distinct(joint([kept, coarser[-1 - place]])) < least:
            causes.append(name)
            kept = joint([kept, relations.codes[name]])
    return causes


def _rank_correlation(relations: Relations, one: str, other: str) -> float:
    if one not in relations.values or other not in relations.values:
        return 0
    return abs(pd.DataFrame({name: relations.values[name] for name in (one, other)}).corr("spearman").to_numpy()[0, 1])
