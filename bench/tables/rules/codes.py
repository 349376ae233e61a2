"""Values such as -999 and 9999-12-31, which stand for "unknown" or "not yet" and measure nothing."""

import re

import numpy as np

from tabfrontier.bench.tables.limits import ENOUGH_PEOPLE
from tabfrontier.bench.tables.table import Table

MOST_CODES = 4
"""At each end of a column."""
_CUSTOMARY = re.compile(r"-[1-9]|-?(9+[5-9]|8{2,}|7{2,})(\.9+)?")


def find_codes(table: Table, index: int) -> tuple[float, ...]:
    """Values at either end of a column that enough people share, with a hole between them and the rest."""
    column = table.values[:, index]
    present = ~np.isnan(column)
    distinct, counts = np.unique(column[present], return_counts=True)
    codes = [
        float(code)
        for side in (slice(None), slice(None, None, -1))
        for code in _set_apart(distinct[side], counts[side])
        if len(np.unique(table.person_of_row[column == code])) >= ENOUGH_PEOPLE
    ]
    return tuple(sorted(codes)) if len(distinct) - len(codes) >= 3 else ()


def _set_apart(values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """`values` are distinct, and run inwards from one end."""
    for first in range(min(MOST_CODES, len(values) - 3), 0, -1):
        outer = values[:first][counts[:first] >= ENOUGH_PEOPLE]
        if counts[first - 1] < ENOUGH_PEOPLE:
            continue
        hole = abs(values[first] - values[first - 1])
        shares = np.cumsum(counts[first:]) / counts[first:].sum()
        # The other end may hold codes too, so the rest is measured by its nearer part.
        hundredth, tenth, most = np.abs(
            values[first + np.maximum(np.searchsorted(shares, [0.01, 0.1, 0.75]), 1)] - values[first]
        )
        step = np.median(np.abs(np.diff(values[first : first + 10])))
        is_spike = counts[:first].max() >= 5 * np.median(counts[first:]) and len(values) > 20
        is_customary = all(_CUSTOMARY.fullmatch(f"{value:.12g}") for value in outer)
        is_only_negative = values[first - 1] < 0 <= values[first] and values[0] < values[first]
        # A spike at zero is an ordinary value, unless it lies far from all the rest.
        if (
            hole > max(10 * most, 20 * step)
            or (is_spike and hole > max(3 * tenth if outer.any() else most, 10 * step))
            or (is_customary and hole > max(hundredth, 3 * step))
            or (is_customary and is_only_negative and is_spike)
        ):
            return outer
    return values[:0]
