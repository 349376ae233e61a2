"""Dates that keep to some weekdays, and numbers that are a part of a date."""

from collections.abc import Iterator

import numpy as np

from tabfrontier.bench.tables.limits import ENOUGH_PEOPLE
from tabfrontier.bench.tables.rules.cells import DAY
from tabfrontier.bench.tables.rules.dates import PARTS, part_of
from tabfrontier.bench.tables.rules.expressions import Expression, column
from tabfrontier.bench.tables.rules.kinds import Comparison, Weekdays
from tabfrontier.bench.tables.rules.search.evidence import Evidence, needed

WORKING_WEEKS = ((0, 1, 2, 3, 4), (0, 1, 2, 3, 6), (0, 1, 2, 3, 4, 5))


def find_weekdays(evidence: Evidence) -> Iterator[Weekdays]:
    times = [name for name in evidence.names if name in evidence.cells.times]
    for name in times:
        dates = np.floor(evidence.number(name))
        days = part_of(np.unique(dates[~np.isnan(dates)]) * DAY, "weekday")
        allowed = tuple(int(day) for day in np.unique(days))
        # Rows of one date are one draw of a weekday, and so are rows of one person.
        draws = min(len(days), evidence.people(~np.isnan(dates)))
        if draws < ENOUGH_PEOPLE or len(allowed) == 7:
            continue
        candidates = len(times) * (len(WORKING_WEEKS) if allowed in WORKING_WEEKS else 2**7)
        no_day_is_rare = np.unique(days, return_counts=True)[1].min() >= 3
        if draws * np.log(7 / len(allowed)) >= needed(candidates) and no_day_is_rare:
            yield Weekdays(column=name, days=allowed, codes=evidence.codes.get(name, ()))


def find_date_parts(evidence: Evidence) -> Iterator[Comparison]:
    """Columns that equal a part. Those that spell it another way, such as the weekday's name, are lookups."""
    times = [name for name in evidence.names if name in evidence.cells.times]
    others = [name for name in evidence.names if name not in evidence.cells.labels]
    if not times:
        return
    sample = np.column_stack([evidence.number(name)[evidence.sample[:200]] for name in others])
    for time in times:
        for part in PARTS:
            right = Expression(op="part", name=part, args=(column(time),))
            parts = right.evaluate(lambda name: evidence.number(name)[evidence.sample[:200]]).value[:, None]
            for index in np.flatnonzero((sample == parts).any(axis=0) & ~(np.abs(sample - parts) > 0).any(axis=0)):
                name = others[index]
                rule = Comparison(left=column(name), relation="=", right=right, codes=evidence.codes_of(name, time))
                excess = rule.excess(evidence.cells).value
                judged = evidence.voters[~np.isnan(excess[evidence.voters])]
                counts = np.unique(evidence.cells[name][judged], return_counts=True)[1]
                support = -counts @ np.log(counts / len(judged))
                is_proven = support >= needed(len(times) * len(PARTS) * len(others)) and not np.nan_to_num(excess).any()
                if is_proven and not (
                    part == "date" and np.array_equal(evidence.cells[name], evidence.cells[time], True)
                ):
                    yield rule
