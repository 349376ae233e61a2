"""Pairs of values that never occur, though independent columns would often have them."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from tabfrontier.bench.tables.rules.cells import Value
from tabfrontier.bench.tables.rules.kinds import Condition, Never
from tabfrontier.bench.tables.rules.search.evidence import SAMPLE_ROWS, Evidence, needed, support_of_near_misses

FEW_NUMBERS = 6
"""A number column with more values than this counts only as a gap, zero or anything else."""
MOST_LEVELS = 3_000
"""Compared at once. In a table with more, columns that lie far apart are not compared."""


class Level(NamedTuple):
    column: str
    values: tuple[Value, ...]
    negated: bool
    rows: np.ndarray
    """A bit for each row."""
    people: int
    stand_in: str = ""


def support_of_absence(one: np.ndarray | int, other: np.ndarray | int, people: int) -> np.ndarray:
    """Minus the log of the chance that two random sets of people of these sizes do not meet."""
    neither = np.maximum(people - one - other, 0)
    return gammaln(people + 1) + gammaln(neither + 1) - gammaln(people - one + 1) - gammaln(people - other + 1)


def find_pairs(evidence: Evidence, explained: Collection[frozenset[str]]) -> list[Never]:
    """`explained` holds the pairs of columns that other rules speak for."""
    levels = [level for name in evidence.names for level in _levels(evidence, name)]
    least = needed(len(levels) ** 2 / 2)
    # Of columns that are empty in just the same rows, the first stands for all, and the others are tied to it alone.
    first_with = {level.rows.tobytes(): level.column for level in reversed(levels)}
    levels = [level._replace(stand_in=first_with[level.rows.tobytes()]) for level in levels]
    absent, near_misses = [], []
    for start in range(0, len(levels), MOST_LEVELS):
        for one, other, support in _candidates(evidence, levels[start : start + MOST_LEVELS], least):
            columns = frozenset((one.column, other.column))
            if columns not in explained and {one.stand_in, other.stand_in} <= columns:
                together = np.bitwise_count(one.rows & other.rows).sum()
                if together == 0:
                    absent.append((one, other, support))
                elif together == 1:
                    near_misses.append(support)
    safe = support_of_near_misses(np.array(near_misses), len(evidence.voters))
    return _as_rules(evidence, [(one, other) for one, other, support in absent if support > safe])


def _levels(evidence: Evidence, name: str) -> Iterator[Level]:
    level, cells = evidence.levels(name)
    column = evidence.cells[name]
    if name in evidence.cells.labels or (len(cells) <= FEW_NUMBERS and name not in evidence.cells.times):
        named = np.flatnonzero(evidence.is_common(level) & ~evidence.is_pooled(name, cells))
        named = named[np.argsort(-np.bincount(level)[named], kind="stable")[:200]]
        states = [(evidence.cells.decode(name, [cells[each]]), False, level == each) for each in named]
    else:
        special = {None: np.isnan(column)} | ({} if name in evidence.cells.times else {0.0: column == 0})
        special = {value: rows for value, rows in special.items() if evidence.is_common(rows.astype(int))[1:].any()}
        states = [((value,), False, rows) for value, rows in special.items()]
        states += [(tuple(special), True, ~np.any(list(special.values()), axis=0))] if special else []
    for values, negated, rows in states:
        if 0 < (people := int(rows[evidence.voters].sum())) < len(evidence.voters):
            yield Level(name, values, negated, np.packbits(rows), people)


def _candidates(evidence: Evidence, levels: list[Level], least: float) -> Iterator[tuple[Level, Level, float]]:
    """Well supported pairs that at most one sampled row has."""
    bits = np.array([level.rows[:: -(-len(evidence.table) // (2 * SAMPLE_ROWS))] for level in levels])
    sample = np.unpackbits(bits, axis=1).astype(np.float32)
    owner = np.unique([level.column for level in levels], return_inverse=True)[1]
    one, other = np.nonzero(np.triu((sample @ sample.T <= 1) & (owner[:, None] != owner)))
    people = np.array([level.people for level in levels])
    support = support_of_absence(people[one], people[other], len(evidence.voters))
    for index in np.flatnonzero(support >= least):
        yield levels[one[index]], levels[other[index]], float(support[index])


def _as_rules(evidence: Evidence, pairs: list[tuple[Level, Level]]) -> list[Never]:
    """One rule for all the values of a column that rule out the same values of another."""
    by_columns = defaultdict(list)
    for one, other in pairs:
        by_columns[one.column, other.column].append((one, other))
    rules = []
    for (first, second), its_pairs in by_columns.items():
        if _is_decided(evidence, first, [a for a, _ in its_pairs]) > _is_decided(
            evidence, second, [b for _, b in its_pairs]
        ):
            first, second, its_pairs = second, first, [(b, a) for a, b in its_pairs]
        ruled_out = defaultdict(list)
        for when, never in its_pairs:
            ruled_out[when.values, when.negated].append((never.values, never.negated))
        alike = defaultdict(list)
        for state, nevers in ruled_out.items():
            alike[tuple(nevers)].append(state)
        rules += [Never(when=_union(first, whens), never=_union(second, nevers)) for nevers, whens in alike.items()]
    return rules


def _is_decided(evidence: Evidence, name: str, levels: list[Level]) -> tuple[bool, bool, bool]:
    """The column that the sentence is about, and that gives way when a drawn row breaks the rule."""
    has_gap = any(None in level.values for level in levels)
    return has_gap, name not in evidence.cells.labels, name != evidence.cells.target


def _union(name: str, states: Collection[tuple[tuple[Value, ...], bool]]) -> Condition:
    named = [value for values, negated in states if not negated for value in values]
    for values, negated in states:
        if negated:
            return Condition(column=name, values=tuple(value for value in values if value not in named), negated=True)
    return Condition(column=name, values=tuple(sorted(named, key=lambda value: (value is None, value))))
