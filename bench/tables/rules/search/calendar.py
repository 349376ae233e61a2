"""Dates that keep to a calendar, and numbers that are a part of a date."""

from collections.abc import Iterator

import numpy as np

from tabfrontier.bench.tables.limits import ENOUGH_PEOPLE
from tabfrontier.bench.tables.rules.calendars import Calendar, Monthly, Weekly
from tabfrontier.bench.tables.rules.dates import PARTS, part_of
from tabfrontier.bench.tables.rules.expressions import Expression, column
from tabfrontier.bench.tables.rules.kinds import Comparison, OnCalendar
from tabfrontier.bench.tables.rules.search.evidence import Evidence, needed
from tabfrontier.bench.tables.table import DAY

WORKING_WEEKS = ((0, 1, 2, 3, 4), (0, 1, 2, 3, 6), (0, 1, 2, 3, 4, 5))


def find_calendars(evidence: Evidence) -> Iterator[OnCalendar]:
    times = [name for name in evidence.names if name in evidence.cells.times]
    for name in times:
        days = np.floor(evidence.number(name))
        dates = np.unique(days[~np.isnan(days)]) * DAY
        # Rows of one date are one draw of a date, and so are rows of one person.
        draws = min(len(dates), evidence.people(~np.isnan(days)))
        for calendar, chance, rivals in _calendars(dates) if draws >= ENOUGH_PEOPLE else ():
            if -draws * np.log(chance) >= needed(len(times) * rivals) and calendar.has(dates).all():
                yield OnCalendar(column=name, calendar=calendar, codes=evidence.codes.get(name, ()))
                break


def _calendars(dates: np.ndarray) -> Iterator[tuple[Calendar, float, int]]:
    """The narrowest first, each with the share of all dates that it has, and how many there are like it."""
    day, month = (int(part_of(dates[:1], part)[0]) for part in ("day of the month", "month"))
    for every in (12, 3, 1):
        for each in (0, day) if day <= 28 else (0,):
            yield Monthly(day=each, every=every, first=(month - 1) % every), 1 / (30 * every), 29 * every
    weekdays, counts = np.unique(part_of(dates, "weekday"), return_counts=True)
    days = tuple(map(int, weekdays))
    # Where one weekday is rare, another may be missing by chance.
    if len(days) < 7 and counts.min() >= 4:
        yield Weekly(days=days), len(days) / 7, len(WORKING_WEEKS) if days in WORKING_WEEKS else 2**7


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
                    part == "date" and np.array_equal(evidence.cells[name], evidence.cells[time], equal_nan=True)
                ):
                    yield rule
