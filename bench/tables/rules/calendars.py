"""The dates that a column keeps to, such as working days or the first of each month."""

from abc import abstractmethod
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, Field

from tabfrontier.bench.support.wording import listed
from tabfrontier.bench.tables.table import DAY

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
MONTHS: tuple[str, ...] = ("January", "February", "March", "April", "May", "June")
MONTHS += ("July", "August", "September", "October", "November", "December")
EPOCH = np.datetime64(0, "D")


class BaseCalendar(BaseModel, frozen=True):
    """Its dates are numbered, with 0 for the first one in 1970."""

    @abstractmethod
    def _number(self, dates: np.ndarray) -> np.ndarray:
        """Of each date, or of the next one that the calendar has."""

    @abstractmethod
    def _date(self, numbers: np.ndarray) -> np.ndarray: ...

    def has(self, seconds: np.ndarray) -> np.ndarray:
        dates = EPOCH + (np.nan_to_num(seconds) // DAY).astype(np.int64)
        return self._date(self._number(dates)) == dates

    def clock(self, seconds: np.ndarray) -> np.ndarray:
        """Seconds since 1970 on a clock that stands still on other dates."""
        days, rest = np.divmod(np.nan_to_num(seconds), DAY)
        counted = self._number(EPOCH + days.astype(np.int64)) * DAY + rest * self.has(seconds)
        return np.where(np.isnan(seconds), np.nan, counted)

    def time(self, clock: np.ndarray) -> np.ndarray:
        """Undoes `clock`."""
        numbers, rest = np.divmod(np.nan_to_num(clock), DAY)
        return np.where(np.isnan(clock), np.nan, self._date(numbers.astype(np.int64)).astype(np.int64) * DAY + rest)


class Weekly(BaseCalendar, frozen=True):
    kind: Literal["weekly"] = "weekly"
    days: tuple[int, ...]
    """Monday is 0."""

    @property
    def _weekmask(self) -> list[bool]:
        return [day in self.days for day in range(7)]

    def _number(self, dates: np.ndarray) -> np.ndarray:
        first, following = (np.busday_offset(each, 0, "forward", self._weekmask) for each in (EPOCH, dates))
        return np.busday_count(first, following, self._weekmask)

    def _date(self, numbers: np.ndarray) -> np.ndarray:
        return np.busday_offset(EPOCH, numbers, "forward", self._weekmask)

    def __str__(self) -> str:
        always = len(self.days) < 4
        named = [name for day, name in enumerate(WEEKDAYS) if (day in self.days) == always]
        return f"{'always' if always else 'never'} a {listed(named, 'or')}"


class Monthly(BaseCalendar, frozen=True):
    kind: Literal["monthly"] = "monthly"
    day: int
    """From 1, or 0 for the last day."""
    every: int = 1
    first: int = 0
    """January is 0."""

    def _number(self, dates: np.ndarray) -> np.ndarray:
        numbers = (dates.astype("datetime64[M]").astype(np.int64) - self.first) // self.every
        return numbers + (self._date(numbers) < dates)

    def _date(self, numbers: np.ndarray) -> np.ndarray:
        months = numbers * self.every + self.first + (self.day == 0)
        return months.astype("datetime64[M]").astype("datetime64[D]") + (self.day - 1)

    def __str__(self) -> str:
        months = listed(MONTHS[self.first :: self.every], "or") if self.every > 1 else "a month"
        return f"always {f'day {self.day}' if self.day else 'the last day'} of {months}"


Calendar = Annotated[Weekly | Monthly, Field(discriminator="kind")]
