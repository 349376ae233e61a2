"""What a prior is: a function from a shape and a random generator to a table."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from tabfrontier.bench.plugins.space import Options, Space
from tabfrontier.bench.tables.training_data import TrainingData

Prior = Callable[[int, int, np.random.Generator], TrainingData]
"""Draws a table with this many rows and at most this many columns. Options are further keyword arguments."""
Function = TypeVar("Function", bound=Callable[..., TrainingData])


@dataclass(frozen=True)
class Declaration:
    requires: Mapping[str, str] = field(default_factory=dict)
    """Optional modules that it imports, each with the requirement that installs it."""
    revision: str | Callable[..., str] = "1"
    """Part of every cache key. Change it whenever the same options would give other tables.

    It may be a function of the options.
    """
    check: Callable[..., None] | None = None
    """Called with the options, before any work. It raises ValueError for bad ones."""
    space: Space = field(default_factory=dict)
    """The options that `prior search` varies."""
    essence: Callable[[Options], Options] = dict
    """Options without what leaves the distribution as it is. Configurations with one essence are evaluated once."""
    shared_draws: Callable[[Any], Any] | None = None
    """For a search: from `Draw`s to their signatures, faster than by drawing each afresh."""


def prior(**declared: Any) -> Callable[[Function], Function]:
    """An optional decorator, which takes the fields of `Declaration`."""

    def declare(function: Function) -> Function:
        function.declaration = Declaration(**declared)  # type: ignore[attr-defined]
        return function

    return declare


def declaration_of(function: Callable[..., TrainingData]) -> Declaration:
    return getattr(function, "declaration", Declaration())
