"""The schema file: what the user declares public about each column."""

import json
from collections.abc import Iterable
from datetime import date, time
from typing import Annotated, Literal, Self

from pydantic import Field, FiniteFloat, StrictInt, model_validator

from tabfrontier.bench.support.settings_files import Settings
from tabfrontier.bench.tables.codec import MAX_DECIMALS, MAX_LEVELS
from tabfrontier.bench.tables.columns.times import parse_times

Kind = Literal["category", "number", "time", "identifier"]
MOST_LABELS = MAX_LEVELS - 2
"""A gap and the rare labels take a level each."""


class Declared(Settings):
    """Whatever is left out is found with a part of the budget."""

    type: Kind | None = None
    labels: Annotated[list[str | StrictInt], Field(min_length=1, max_length=MOST_LABELS)] | None = None
    min: FiniteFloat | str | None = None
    max: FiniteFloat | str | None = None
    decimals: Annotated[int, Field(ge=0, le=MAX_DECIMALS)] | None = None

    @model_validator(mode="before")
    @classmethod
    def _times_as_text(cls, given: object) -> object:
        if isinstance(given, dict):
            return {key: str(value) if isinstance(value, date | time) else value for key, value in given.items()}
        return given

    @model_validator(mode="after")
    def _settle_type(self) -> Self:
        if (self.min is None) != (self.max is None):
            raise ValueError("give both min and max, or neither")
        implied: dict[Kind, bool] = {
            "category": self.labels is not None,
            "number": self.decimals is not None or isinstance(self.min, float) or isinstance(self.max, float),
            "time": isinstance(self.min, str) or isinstance(self.max, str),
        }
        kinds = {kind for kind, holds in implied.items() if holds} | ({self.type} if self.type else set())
        if len(kinds) > 1:
            raise ValueError(f"this mixes the types {' and '.join(sorted(kinds))}")
        self.type = kinds.pop() if kinds else None
        if self.bounds and self.bounds[0] > self.bounds[1]:
            raise ValueError("min is above max")
        return self

    @property
    def bounds(self) -> tuple[float, float] | None:
        if self.min is None or self.max is None:
            return None
        return _as_number(self.min), _as_number(self.max)


def _as_number(bound: float | str) -> float:
    if not isinstance(bound, str):
        return bound
    if not (seconds := parse_times({bound: 1}, "day-first")):
        raise ValueError(f"{bound!r} is not a date or time such as 2024-12-31. Write a number without quotes")
    return seconds[bound]


class PublicSchema(Settings):
    columns: dict[str, Declared] = {}


def template(names: Iterable[str]) -> list[str]:
    """The lines of a schema file to fill in."""
    return [
        "[columns]",
        '# Such as { labels = ["yes", "no"] }, { min = 0, max = 120, decimals = 0 },',
        '# { min = 2020-01-01, max = 2024-12-31 } or { type = "identifier" }.',
        *(f"{json.dumps(name, ensure_ascii=False)} = {{}}" for name in names),
    ]
