"""Parts of a date, and a clock that stands still on days off."""

from collections.abc import Callable, Sequence

import numpy as np

from tabfrontier.bench.tables.rules.cells import DAY

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
EPOCH = np.datetime64(0, "D")


def _count(seconds: np.ndarray, what: str, since: str | None = None) -> np.ndarray:
    """Whole days ("D"), months ("M") or years ("Y") since 1970, or since the start of the month or year."""
    moments = seconds.astype("datetime64[s]")
    start = moments.astype(f"datetime64[{since}]") if since else np.datetime64(0, "Y")
    return (moments.astype(f"datetime64[{what}]") - start).astype(np.int64)


def _weekday(seconds: np.ndarray) -> np.ndarray:
    return (seconds // DAY + 3) % 7


PARTS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "year": lambda seconds: _count(seconds, "Y") + 1970,
    "quarter": lambda seconds: _count(seconds, "M", "Y") // 3 + 1,
    "weekday": _weekday,
    "month": lambda seconds: _count(seconds, "M", "Y") + 1,
    "hour": lambda seconds: seconds % DAY // 3_600,
    "day of the month": lambda seconds: _count(seconds, "D", "M") + 1,
    # An ISO week belongs to the year of its Thursday.
    "week": lambda seconds: _count(seconds + (3 - _weekday(seconds)) * DAY, "D", "Y") // 7 + 1,
    "minute": lambda seconds: seconds % 3_600 // 60,
    "year and month": lambda seconds: _count(seconds, "M"),
    "day of the year": lambda seconds: _count(seconds, "D", "Y") + 1,
    "date": lambda seconds: seconds // DAY,
}


def part_of(seconds: np.ndarray, part: str) -> np.ndarray:
    return np.where(np.isnan(seconds), np.nan, PARTS[part](np.floor(np.nan_to_num(seconds)).astype(np.int64)))


def _weekmask(days: Sequence[int]) -> list[bool]:
    return [day in days for day in range(7)]


def working_time(seconds: np.ndarray, days: Sequence[int]) -> np.ndarray:
    """Seconds since 1970, counting only these weekdays."""
    whole, rest = np.divmod(np.nan_to_num(seconds), DAY)
    dates = np.busday_offset(EPOCH + whole.astype(np.int64), 0, "forward", _weekmask(days))
    first = np.busday_offset(EPOCH, 0, "forward", _weekmask(days))
    counted = np.busday_count(first, dates, _weekmask(days)) * DAY
    return np.where(np.isnan(seconds), np.nan, counted + rest * np.isin(part_of(seconds, "weekday"), days))


def calendar_time(working: np.ndarray, days: Sequence[int]) -> np.ndarray:
    """Undoes `working_time`."""
    whole, rest = np.divmod(np.nan_to_num(working), DAY)
    dates = np.busday_offset(EPOCH, whole.astype(np.int64), "forward", _weekmask(days))
    return np.where(np.isnan(working), np.nan, dates.astype(np.int64) * DAY + rest)
