"""How finely a column is written, and round numbers that stand in for a person's own."""

import math

import numpy as np

from tabfrontier.bench.tables.codec import MAX_DECIMALS, TIME_GRIDS


def unit_of(column: np.ndarray, is_time: bool = False, most: bool = False) -> float:
    """The step between the values that the column could hold, or 0. With `most`, a few finer values do not count."""
    present = column[~np.isnan(column)]
    grids = TIME_GRIDS if is_time else ()
    for unit in (*grids, *(10.0**-decimals for decimals in range(MAX_DECIMALS + 1))):
        first = present[:50]
        if (round_to(first, unit) != first).sum() > 10:
            continue
        if (round_to(present, unit) != present).sum() <= 0.02 * most * len(present):
            return float(unit)
    return 0.0


def round_to(values: np.ndarray, unit: float) -> np.ndarray:
    if not unit:
        return values
    return (np.round(values / unit) * unit if unit >= 1 else np.round(values, round(-math.log10(unit)))) + 0.0


def roundest(low: float, high: float) -> float:
    """The number from `low` to `high` with the fewest digits."""
    if low <= 0 <= high:
        return 0.0
    middle = (low + high) / 2
    candidates = (float(f"{middle:.{digits}e}") for digits in range(17))
    return next((number for number in candidates if low <= number <= high), float(middle))


def roughly(value: float, within: float) -> float:
    return roundest(value - within, value + within)
