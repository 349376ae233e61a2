"""Dates and times in their many spellings, as seconds since 1970 in UTC."""

import re
from collections import Counter, defaultdict
from datetime import datetime, timedelta
from functools import lru_cache
from statistics import mode
from typing import Literal

import numpy as np

from tabfrontier.bench.tables.columns.spelling import Counts, Spelling, draw, is_shared, shared_ways

DateOrder = Literal["day-first", "month-first"]
EPOCH = datetime(1970, 1, 1)

_PARTS = re.compile(
    r"(?P<date>.*?)(?:(?P<joint>^|T|,?\s+)"
    r"(?P<hour>\d{1,2}):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d)(?:\.(?P<fraction>\d+))?)?"
    r"(?P<half>\s?[AaPp][Mm])?(?P<zone>\s?(?:Z|UTC|GMT|[-+]\d\d(?::?\d\d)?))?)?"
)
_DIGITS_ONLY = re.compile(
    r"(?P<date>(?:19|20)\d{6})(?P<joint>T?)(?P<hour>\d\d)(?P<minute>[0-5]\d)"
    r"(?:(?P<second>[0-5]\d)(?P<fraction>(?:\d{3}){1,3})?)?(?P<half>)(?P<zone>Z?)"
)
_UNAMBIGUOUS = [
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d.%m.%y", "%Y%m%d", "%Y-%m", "%Y/%m", "%m/%Y"),
    *(
        layout.replace("%b", month)
        for layout in (
            *("%d %b %Y", "%d-%b-%Y", "%d-%b-%y", "%d %b %y", "%d/%b/%Y", "%d%b%Y", "%d. %b %Y", "%Y-%b-%d"),
            *("%b %d, %Y", "%b %d %Y", "%b %Y", "%b-%Y", "%b-%y"),
            *("%a, %d %b %Y", "%A, %d %b %Y", "%a, %b %d, %Y", "%A, %b %d, %Y", "%a %d %b %Y", "%A %d %b %Y"),
        )
        for month in ("%b", "%B")
    ),
]
_LAYOUTS: dict[DateOrder, list[str]] = {
    "day-first": [*_UNAMBIGUOUS, "%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y", "%d-%m-%y"],
    "month-first": [*_UNAMBIGUOUS, "%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y", "%m-%d-%y"],
}
# strptime lets fields be short, and would take plain numbers and versions for dates.
_STRICT = {
    "%Y%m%d": r"(19|20)\d{6}",
    "%d.%m.%y": r"\d\d\.\d\d\.\d\d",
    "%Y-%m": r"(19|20)\d\d-\d\d",
    "%Y/%m": r"(19|20)\d\d/\d\d",
    "%m/%Y": r"\d\d?/(19|20)\d\d",
}
_MAYBE_DATE = re.compile(r"(?=.{6,40}$)(\d{8}|\d+[-/]\d+|\d+([-/.])\d+\2\d+|.*[A-Za-z]{3}.*\d\d)")


@lru_cache(maxsize=100_000)
def _parse_date(text: str, order: DateOrder) -> tuple[datetime, str] | None:
    if not _MAYBE_DATE.fullmatch(text):
        return None
    for layout in _layouts_like(re.sub(r"\w", "", text), order):
        try:
            if re.fullmatch(_STRICT.get(layout, ".*"), text):
                return datetime.strptime(text, layout), layout
        except ValueError:
            continue
    return None


@lru_cache(maxsize=1_000)
def _layouts_like(punctuation: str, order: DateOrder) -> list[str]:
    return [layout for layout in _LAYOUTS[order] if re.sub(r"%\w", "", layout) == punctuation]


def _offset_seconds(zone: str) -> int:
    digits = re.sub(r"\D", "", zone).ljust(4, "0")
    return (-1 if "-" in zone else 1) * (3600 * int(digits[:2]) + 60 * int(digits[2:]))


def _parts(cell: str) -> re.Match[str] | None:
    return _DIGITS_ONLY.fullmatch(cell) or _PARTS.fullmatch(cell)


def _parse(cell: str, order: DateOrder) -> float | None:
    parts = _parts(cell) if 0 < len(cell) < 80 else None
    day = parts and (_parse_date(parts["date"], order) if parts["date"] else (EPOCH, ""))
    if not parts or not day:
        return None
    hour = int(parts["hour"] or 0)
    if hour > (12 if parts["half"] else 23):
        return None
    if parts["half"]:
        hour = hour % 12 + 12 * ("p" in parts["half"].lower())
    clock = 3600 * hour + 60 * int(parts["minute"] or 0) + int(parts["second"] or 0)
    seconds = (day[0] - EPOCH).total_seconds() + clock - _offset_seconds(parts["zone"] or "")
    return round(seconds + float(f"0.{parts['fraction'] or ''}"), 6)


def parse_times(cells: Counts, order: DateOrder) -> dict[str, float]:
    """The value of each cell that is a date, a time of day or both, under this order of day and month."""
    return {cell: seconds for cell in cells if (seconds := _parse(cell, order)) is not None}


def _format_date(moment: datetime, layout: str, padded: bool) -> str:
    if not padded:
        layout = layout.replace("%d", str(moment.day)).replace("%m", str(moment.month))
    return moment.strftime(layout.replace("%Y", f"{moment.year:04}"))


class TimeSpelling(Spelling):
    kind: Literal["time"] = "time"
    date: str = "%Y-%m-%d"
    """A strftime layout; empty for a time of day."""
    padded_date: bool = True
    capitals: bool = False
    joint: str = ""
    clock: Literal["", "minutes", "seconds"] = ""
    padded_hour: bool = True
    punctuated_clock: bool = True
    fraction_digits: int = 0
    half_day: str = ""
    """How "am" is written, on a 12-hour clock."""
    zones: dict[str, int] = {}
    gaps: dict[str, int] = {}

    @classmethod
    def learn(cls, cells: Counts, gaps: Counts, order: DateOrder) -> "TimeSpelling":
        found = [parts for cell in cells if (parts := _parts(cell))]
        everyone = sum(cells[parts.string] for parts in found)

        def habitual(having: list[re.Match[str]]) -> list[re.Match[str]]:
            return having if is_shared(sum(cells[parts.string] for parts in having), everyone) else []

        dates = {parts["date"]: day for parts in found if (day := _parse_date(parts["date"], order))}
        layouts = Counter(layout for _, layout in dates.values())
        layout = max(layouts, key=layouts.__getitem__, default="")
        usual = {text: day for text, (day, its_layout) in dates.items() if its_layout == layout}
        clocks = habitual([parts for parts in found if parts["hour"]])
        with_seconds = habitual([parts for parts in clocks if parts["second"]])
        with_fraction = habitual([parts for parts in with_seconds if parts["fraction"]])
        zones: dict[str, float] = defaultdict(float)
        for parts in clocks:
            zones[parts["zone"] or ""] += cells[parts.string]
        half_day = mode([parts["half"] for parts in habitual([parts for parts in clocks if parts["half"]])] or [""])
        return cls(
            date=layout,
            padded_date=all(_format_date(day, layout, True).lower() == text.lower() for text, day in usual.items()),
            capitals=all(text.isupper() for text in usual),
            joint=mode([parts["joint"] for parts in clocks] or [""]),
            clock="seconds" if with_seconds else "minutes" if clocks else "",
            padded_hour=all(len(parts["hour"]) == 2 for parts in clocks),
            punctuated_clock=not clocks or any(":" in parts.string for parts in clocks),
            fraction_digits=max((len(parts["fraction"]) for parts in with_fraction), default=0),
            half_day=half_day.replace("P", "A").replace("p", "a"),
            zones=shared_ways(zones, everyone) or ({"Z": 1} if zones and "" not in zones else {}),
            gaps=shared_ways(gaps, everyone),
        )

    def write(self, values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        cells = draw(self.gaps, len(values), rng)
        present = ~np.isnan(values)
        zones = draw(self.zones, present.sum(), rng)
        cells[present] = [self._spell(value, zone) for value, zone in zip(values[present], zones, strict=True)]
        return cells

    def _spell(self, seconds: float, zone: str) -> str:
        moment = EPOCH + timedelta(seconds=seconds + _offset_seconds(zone))
        text = _format_date(moment, self.date, self.padded_date)
        text = text.upper() if self.capitals else text
        if not self.clock:
            return text
        hour = (moment.hour % 12 or 12) if self.half_day else moment.hour
        colon, point = (":", ".") if self.punctuated_clock else ("", "")
        text += f"{self.joint}{hour:0{1 + self.padded_hour}}{colon}{moment.minute:02}"
        if self.clock == "seconds":
            text += f"{colon}{moment.second:02}"
        if self.fraction_digits:
            text += point + f"{moment.microsecond:06}".ljust(self.fraction_digits, "0")[: self.fraction_digits]
        half_day = self.half_day.replace("A", "P").replace("a", "p") if moment.hour >= 12 else self.half_day
        return text + half_day + zone
