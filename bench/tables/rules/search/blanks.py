"""Gaps and zeros that another column decides: by its label, or by lying beyond a limit."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from tabfrontier.bench.tables.limits import ENOUGH_PEOPLE
from tabfrontier.bench.tables.rules.cells import DAY, Value
from tabfrontier.bench.tables.rules.kinds import Condition, Never
from tabfrontier.bench.tables.rules.precision import roundest
from tabfrontier.bench.tables.rules.search.evidence import PEOPLE_FOR_A_LIMIT, Evidence, needed
from tabfrontier.bench.tables.rules.search.lookups import support_of_lookup
from tabfrontier.bench.tables.rules.search.pairs import FEW_NUMBERS, support_of_absence

PROBES = 60


class Blank(NamedTuple):
    column: str
    value: Value
    rows: np.ndarray

    def rule(self, when: Condition, always: bool) -> Never:
        return Never(when=when, never=Condition(column=self.column, values=(self.value,), negated=always))


def find_blanks(evidence: Evidence, explained: Collection[frozenset[str]]) -> Iterator[Never]:
    """Those that the other column decides both ways. One-sided ones are pairs of values that never occur."""
    blanks = list(_blanks(evidence))
    least = needed(len(blanks) * len(evidence.names))
    values, is_category = evidence.table.values, evidence.table.categorical
    for blank in blanks:
        inside, outside = (
            values[evidence.voters[rows[evidence.voters]][:PROBES]] for rows in (blank.rows, ~blank.rows)
        )
        if not len(inside) or not len(outside):
            continue
        lowest, highest = np.fmin.reduce, np.fmax.reduce
        apart = (highest(inside) < lowest(outside)) | (lowest(inside) > highest(outside))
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
    column, is_time = evidence.cells[name], name in evidence.cells.times
    present = ~np.isnan(column)
    low, high = sorted((blank.rows & present, ~blank.rows & present), key=lambda rows: column[rows].min())
    if column[low].max() >= column[high].min() or min(evidence.people(low), evidence.people(high)) < ENOUGH_PEOPLE:
        return
    below, above = low[evidence.voters].sum(), high[evidence.voters].sum()
    if below + above < PEOPLE_FOR_A_LIMIT or support_of_absence(below, above, below + above) < least:
        return
    # A limit is a value that enough people share, or else a round number between the two sides.
    for side, sign, word in ((low, 1, "below"), (high, -1, "above")):
        edge, beyond = (sign * column[side]).max(), (sign * column[present & ~side]).min()
        scale = DAY if is_time and beyond - edge >= DAY else 1
        if evidence.people(sign * column == beyond) >= ENOUGH_PEOPLE:
            limit = beyond
        else:
            margin = (beyond - edge) / 10
            limit = scale * roundest((edge + margin) / scale, (beyond - margin) / scale)
        when = Condition.model_validate({"column": name, word: sign * limit + 0.0, "is_time": is_time})
        yield blank.rule(when, always=bool(blank.rows[side][0]))
