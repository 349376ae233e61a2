"""Sources of invented tables, found by entry point."""

from collections.abc import Callable
from importlib.metadata import entry_points

import numpy as np

from bench.errors import InputError
from bench.generator import TrainingData

GROUP = "tabfrontier.priors"

Prior = Callable[[int, int, np.random.Generator], TrainingData]
"""Draws a table with this many rows and at most this many columns."""


def installed_priors() -> list[str]:
    return sorted(entry_points(group=GROUP).names)


def load_prior(name: str) -> Prior:
    if name not in installed_priors():
        raise InputError(f"Unknown prior {name!r}. Choose from {', '.join(installed_priors())}.")
    return entry_points(group=GROUP)[name].load()
