"""Parts of a date."""

from collections.abc import Callable

import numpy as np

from tabfrontier.bench.tables.table import DAY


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
