"""Sources of invented tables, found by entry point."""

from collections.abc import Callable
from importlib.metadata import entry_points

import numpy as np

from bench.errors import InputError
from bench.generator import TrainingData

GROUP = "tabfrontier.priors"

Prior = Callable[[int, int, np.random.Generator], TrainingData]
"""Draws a table with this many rows and at most this many columns."""


def load_prior(name: str) -> Prior:
    points = entry_points(group=GROUP)
    if name not in points.names:
        raise InputError(f"Unknown prior {name!r}. Choose from {', '.join(sorted(points.names))}.")
    return points[name].load()
