"""Gaps and zeros that another column decides: by its label, or by lying beyond a limit."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from tabfrontier.bench.tables.limits import ENOUGH_PEOPLE
from tabfrontier.bench.tables.rules.cells import Value
from tabfrontier.bench.tables.rules.kinds import Condition, Never
from tabfrontier.bench.tables.rules.precision import roundest
from tabfrontier.bench.tables.rules.search.evidence import PEOPLE_FOR_A_LIMIT, Evidence, needed
from tabfrontier.bench.tables.rules.search.lookups import support_of_lookup
from tabfrontier.bench.tables.rules.search.pairs import FEW_NUMBERS, support_of_absence
from tabfrontier.bench.tables.table import DAY

PROBES = 60


class Blank(NamedTuple):
    column: str
    value: Value
    rows: np.ndarray

    def rule(self, when: Condition, always: bool) -> Never:
        return Never(when=when, never=Condition(column=self.column, values=(self.value,), negated=always))


def find_blanks(evidence: Evidence, explained: Collection[frozenset[str]]) -> Iterator[Never]:
    """A label must decide both ways here. Where it only rules a gap in or out, that is a pair that never occurs."""
    blanks = list(_blanks(evidence))
    least = needed(len(blanks) * len(evidence.names))
    values, is_category = evidence.table.values, evidence.table.categorical
    for blank in blanks:
        inside, outside = (
            values[evidence.voters[rows[evidence.voters]][:PROBES]] for rows in (blank.rows, ~blank.rows)
        )
        if not len(inside) or not len(outside):
            continue
        beyond = (inside < np.fmin.reduce(outside)) | (inside > np.fmax.reduce(outside))
        apart = beyond.sum(axis=0) >= min(len(inside), 2 * ENOUGH_PEOPLE)
        disjoint = (inside[:20, None] == outside[:20]).sum(axis=(0, 1)) <= 20
        for index in np.flatnonzero(np.where(is_category, disjoint, apart)):
            name = evidence.names[index]
            if name != blank.column and frozenset((name, blank.column)) not in explained:
                by_label = is_category[index] or len(evidence.levels(name)[1]) <= FEW_NUMBERS
                yield from (_by_label if by_label else _by_limit)(evidence, blank, name, least)


def _blanks(evidence: Evidence) -> Iterator[Blank]:
    for name, column in evidence.cells.values.items():
        is_number = name not in evidence.cells.labels and name not in evidence.cells.times
        for blank in (Blank(name, None, np.isnan(column)), Blank(name, 0.0, (column == 0) & is_number)):
            if min(evidence.people(blank.rows), evidence.people(~blank.rows)) >= ENOUGH_PEOPLE:
                yield blank


def _by_label(evidence: Evidence, blank: Blank, name: str, least: float) -> Iterator[Never]:
    level, cells = evidence.levels(name)
    share = np.bincount(level, blank.rows) / np.bincount(level)
    vague = evidence.is_pooled(name, cells) | (np.isnan(cells) & (share % 1 > 0))
    if (share[~vague] % 1).any():
        return
    listed, voters = evidence.is_common(level) & ~vague, evidence.voters[~vague[level[evidence.voters]]]
    if len(set(share[listed])) == 2 and support_of_lookup(level[voters], blank.rows[voters].astype(int)) >= least:
        for always in (True, False):
            values = evidence.cells.decode(name, np.sort(cells[listed & (share == always)]))
            yield blank.rule(Condition(column=name, values=values), always)


def _by_limit(evidence: Evidence, blank: Blank, name: str, least: float) -> Iterator[Never]:
    """Beyond a limit the cell is always blank. On the near side it never is, or only sometimes."""
    for sign in (1, -1):
        values = sign * evidence.cells[name]
        filled = ~blank.rows & ~np.isnan(values)
        beyond = values < (edge := values[filled].min(initial=np.inf))
        counts = [int(rows[evidence.voters].sum()) for rows in (beyond, filled, ~np.isnan(values))]
        if (
            min(counts) < ENOUGH_PEOPLE
            or counts[2] < PEOPLE_FOR_A_LIMIT
            or support_of_absence(counts[0], counts[1], counts[2]) < least
        ):
            continue
        if not (blank.rows & (values >= edge)).any():
            yield blank.rule(_beyond(evidence, name, sign, beyond), always=True)
            yield blank.rule(_beyond(evidence, name, -sign, filled), always=False)
        elif evidence.people(filled & (values == edge)) >= ENOUGH_PEOPLE and counts[0] >= 4 * ENOUGH_PEOPLE:
            yield blank.rule(_beyond(evidence, name, sign, beyond), always=True)


def _beyond(evidence: Evidence, name: str, sign: int, rows: np.ndarray) -> Condition:
    """The rows are the lowest, or with a negative sign the highest. The limit is no one person's value."""
    values, is_time = sign * evidence.cells[name], name in evidence.cells.times
    last, limit = values[rows].max(), np.nanmin(values[~rows])
    if evidence.people(values == limit) < ENOUGH_PEOPLE:
        scale, margin = DAY if is_time and limit - last >= DAY else 1, (limit - last) / 10
        limit = scale * roundest((last + margin) / scale, (limit - margin) / scale)
    if sign > 0:
        return Condition(column=name, below=limit, is_time=is_time)
    return Condition(column=name, above=0 - limit, is_time=is_time)
