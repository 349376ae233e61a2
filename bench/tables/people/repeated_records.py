"""Finds people in a table that has no key, from records that repeat more than chance allows."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import special
from scipy.stats import contingency

from tabfrontier.bench.tables.columns.identifiers import FEW
from tabfrontier.bench.tables.limits import ENOUGH_PEOPLE
from tabfrontier.bench.tables.people.relations import SAMPLE, Relations, count_distinct, joint
from tabfrontier.bench.tables.table import DAY

SINGLE_ANCHORS = 8
PAIRED_ANCHORS = 4
MOST_FIELDS = 24
MOST_CAUSES = 8
EXCESS = 4
"""How many times more often than by chance the records must repeat."""
LOPSIDED = 4
"""A typical row's group is this many times the size of a typical group."""
MANY_COLUMNS = 5
COMPARED_ROWS = 10_000
RELATED = 0.5
"""The Cramér's V from which two columns are one coincidence."""


@dataclass(frozen=True)
class People:
    of_row: np.ndarray
    columns: Sequence[str]
    """The key, or the columns in which one person's rows agree."""

    @property
    def count(self) -> int:
        return count_distinct(self.of_row)


def on_their_own(groups: np.ndarray) -> np.ndarray:
    """Numbers from 0, with a number of its own for each row that is in no group (-1)."""
    return pd.factorize(np.where(groups < 0, -1 - np.arange(len(groups)), groups))[0]


def find_repeated_records(
    relations: Relations, fields: Sequence[str], labels: Collection[str], are_named_apart: bool = False
) -> People | None:
    """`fields` are the columns that may describe a person, and `labels` those of them that are categories.

    `are_named_apart` says that the rows have different names, so that it takes more to call two of them one person.
    """
    varying = sorted((name for name in fields if relations.distinct[name] > 1), key=relations.chance.__getitem__)
    found = []
    for columns in dict.fromkeys(_candidates(relations, varying)):
        groups = joint([relations.codes[name] for name in columns[:MOST_FIELDS]])
        count = count_distinct(groups)
        if relations.rows - count < ENOUGH_PEOPLE - 1:
            continue
        if len(columns) < len(varying) and (count <= FEW or _says_little(relations, columns, labels, groups)):
            continue
        if any(_names_the_groups(relations.codes[label], groups) for label in labels):
            continue
        causes = _causes(relations, columns[:MOST_FIELDS], groups, len(columns) == len(varying))
        if len(causes) < 2 or (of_row := _beyond_chance(relations, causes, groups)) is None:
            continue
        is_coarse = all(name in labels or relations.distinct[name] <= FEW for name in causes)
        if is_coarse and _are_patterns(relations, causes, groups):
            continue
        # Some measurements agree now and then in any table, for reasons that have nothing to do with people.
        is_usual = count_distinct(of_row) < 0.7 * relations.rows and not are_named_apart
        if is_usual or len(columns) > 0.7 * len(varying) or any(map(relations.is_like_birth, columns)):
            found.append(People(of_row, [name for name in fields if name in columns]))
    return min(found, key=lambda people: people.count, default=None)


def _candidates(relations: Relations, finest_first: list[str]) -> Iterator[tuple[str, ...]]:
    """The whole record, and whatever agrees in rows that share many coarse values, or one or two fine-grained ones."""
    if len(finest_first) < 2:
        return
    yield tuple(finest_first)
    coarse = [name for name in finest_first if relations.distinct[name] <= FEW][:MOST_FIELDS]
    if len(coarse) >= MANY_COLUMNS:
        agreeing = relations.steady_among_closest(coarse)
        if len(columns := tuple(name for name in finest_first if name in agreeing)) >= MANY_COLUMNS:
            yield columns
        yield from _without_changing(relations, coarse)
    filled = {name: np.count_nonzero(relations.codes[name] >= 0) for name in finest_first}
    repeating = [name for name in finest_first if FEW < relations.distinct[name] <= filled[name] - ENOUGH_PEOPLE + 1]
    for anchor in (*combinations(repeating[:SINGLE_ANCHORS], 1), *combinations(repeating[:PAIRED_ANCHORS], 2)):
        codes = [relations.codes[name] for name in anchor]
        steady = {*anchor, *relations.steady_within(np.where(np.min(codes, axis=0) < 0, -1, joint(codes)))}
        if len(columns := tuple(name for name in finest_first if name in steady)) > 1:
            yield columns


def _without_changing(relations: Relations, columns: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """What is left without the columns, such as a visit's number, that vary among rows that are otherwise equal."""
    codes = {name: relations.codes[name][:COMPARED_ROWS] for name in columns}
    while len(codes) >= MANY_COLUMNS:
        equal, otherwise_equal = _equal_pairs(codes)
        agreement = {name: (equal + 1) / (pairs + 1) for name, pairs in otherwise_equal.items()}
        # A person's own column agrees nearer to always than to chance.
        if not (changing := [name for name in codes if agreement[name] < (1 + relations.chance[name]) / 2]):
            yield tuple(codes)
            return
        del codes[min(changing, key=agreement.__getitem__)]


def _says_little(relations: Relations, columns: Sequence[str], labels: Collection[str], groups: np.ndarray) -> bool:
    """Part of a record needs two numbers or many labels to stand for a person."""
    numbers = sum(name not in labels for name in columns)
    return numbers < 2 and not _many_unrelated(relations, columns[:MOST_FIELDS], groups)


def _names_the_groups(label: np.ndarray, groups: np.ndarray) -> bool:
    """A town has one latitude and one longitude, and is no person for that."""
    labelled = label >= 0
    return labelled.mean() > 0.5 and count_distinct(joint([label, groups])[labelled]) <= 1.25 * count_distinct(label)


def _beyond_chance(relations: Relations, causes: Sequence[str], groups: np.ndarray) -> np.ndarray | None:
    """Each row's person, if chance would seldom give these groups."""
    shares = np.array([np.bincount(codes := relations.codes[name] + 1)[codes] / relations.rows for name in causes])
    expected, companions = (relations.rows - 1) * shares.prod(axis=0), np.bincount(groups)[groups] - 1
    # Rows that are zero or empty throughout are alike without being one person.
    is_telling = (shares < shares.max(axis=1, keepdims=True)).any(axis=0) | (shares.min(axis=0) < 0.1)
    is_telling &= np.any([relations.codes[name] >= 0 for name in causes], axis=0)
    is_repeat = is_telling & (companions >= np.maximum(1, 2 * expected))
    people = on_their_own(np.where(is_repeat, groups, -1))
    repeats = relations.rows - count_distinct(people)
    pairs, by_chance = companions[is_telling].sum() / 2, expected[is_telling].sum() / 2
    if repeats < ENOUGH_PEOPLE - 1 or pairs < EXCESS * by_chance:
        return None
    by_chance = max(by_chance, 0.25, *(_near_misses(relations, causes, name, is_telling) for name in causes))
    return people if pairs >= EXCESS * by_chance and special.gammainc(pairs, 2 * by_chance) < 1e-3 else None


def _pairs(groups: np.ndarray) -> float:
    sizes = np.bincount(groups).astype(float)
    return float(sizes @ (sizes - 1) / 2)


def _equal_pairs(codes: Mapping[str, np.ndarray]) -> tuple[float, dict[str, float]]:
    """How many pairs of rows are equal in all these columns, and for each column, how many are in all the others."""
    others = {name: [each for other, each in codes.items() if other != name] for name in codes}
    return _pairs(joint(list(codes.values()))), {name: _pairs(joint(rest)) for name, rest in others.items()}


def _are_patterns(relations: Relations, columns: Sequence[str], groups: np.ndarray) -> bool:
    """Whether coarse records repeat as a survey's answers do, only because their columns depend on each other.

    A few such patterns then take most rows, or each is surrounded by others that differ from it in one column.
    """
    sizes = np.bincount(groups)
    if np.mean(sizes[groups]) > LOPSIDED * sizes.mean():
        return True
    if len(columns) >= MANY_COLUMNS and np.mean(sizes == 1) < 0.2:
        return False  # Chance would leave many of so many possible patterns with a single row.
    equal, otherwise_equal = _equal_pairs({name: relations.codes[name] for name in columns})
    one_off = sum(pairs - equal for pairs in otherwise_equal.values())
    return EXCESS * one_off > equal


def _near_misses(relations: Relations, columns: Sequence[str], name: str, rows: np.ndarray) -> float:
    """How many equal pairs to expect, going by the pairs that differ in this column alone.

    Columns that depend on each other make equal rows likely, but make nearly equal rows as likely. People do not.
    """
    rest = joint([relations.codes[other][rows] for other in columns if other != name])
    own, chance = relations.codes[name][rows], relations.chance[name]
    equal = _pairs(joint([rest, own]))
    expected = (_pairs(rest) - equal) * min(1, chance / (1 - chance))
    if name in relations.values:
        rank = np.unique(relations.values[name][rows], return_inverse=True)[1]
        neighbours = _pairs(joint([rest, rank // 2])) + _pairs(joint([rest, (rank + 1) // 2])) - 2 * equal
        expected = max(expected, neighbours / 2)
    return expected


def _causes(relations: Relations, columns: Sequence[str], groups: np.ndarray, is_whole: bool) -> list[str]:
    """The columns whose agreeing is a coincidence each. A total repeats whenever its price and quantity do."""
    count = count_distinct(groups)
    least = count - 0.02 * min(count, relations.rows - count)

    def give_the_groups(names: Sequence[str]) -> bool:
        return len(names) > 1 and count_distinct(joint([relations.codes[name] for name in names])) >= least

    causes = [name for name in columns if relations.distinct[name] < 0.8 * count]
    if give_the_groups(apart := _many_unrelated(relations, causes, groups)):
        return apart  # Fewer of them would tell a few people apart, but each is a coincidence.
    if give_the_groups(causes):
        for name in list(causes):
            if give_the_groups(rest := [other for other in causes if other != name]):
                causes = rest
        is_one_measure = len(causes) == 2 and _rank_correlation(relations, *causes) > 0.8
        return [] if is_one_measure and not any(map(relations.is_like_birth, causes)) else causes
    # One column all but gives the groups alone. The others must add to it what a weekday or another unit does not.
    first = columns[0]
    if first in relations.times and not is_whole and _is_calendar(relations.values[first], count):
        return []
    rest = [name for name in columns[1:MOST_CAUSES] if _rank_correlation(relations, first, name) < 0.95]
    return [first, *rest] if is_whole or np.prod([relations.chance[name] for name in rest]) < 0.05 else []


def _many_unrelated(relations: Relations, columns: Sequence[str], groups: np.ndarray) -> list[str]:
    """Coarse columns of which none says much about another, if there are many. Each group counts once."""
    if len(columns) < MANY_COLUMNS:
        return []
    rows, kept = np.unique(groups, return_index=True)[1][:SAMPLE], dict[str, np.ndarray]()
    for name in columns:
        codes = relations.codes[name][rows]
        tables = (contingency.crosstab(codes, other).count for other in kept.values())
        if 1 < len(set(codes)) <= FEW and not any(map(_are_related, tables)):
            kept[name] = codes
    return list(kept) if len(kept) >= MANY_COLUMNS else []


def _are_related(counts: np.ndarray) -> bool:
    """Two flags that exclude each other are one category, however weakly they are associated."""
    return bool(contingency.association(counts) >= RELATED or (counts.size == 4 and not counts.all()))


def _is_calendar(times: np.ndarray, groups: int) -> bool:
    """Whether the groups are just the days of a period, most of which occur."""
    days = np.unique(times[~np.isnan(times)] // DAY)
    return len(days) > max(0.5 * np.ptp(days), 0.9 * groups)


def _rank_correlation(relations: Relations, one: str, other: str) -> float:
    if one not in relations.values or other not in relations.values:
        return 0
    return abs(
        pd.DataFrame({name: relations.values[name][:SAMPLE] for name in (one, other)}).corr("spearman").to_numpy()[0, 1]
    )
