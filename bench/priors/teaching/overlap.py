"""Whether a table that a predictor would learn from is one of its exam's, under any name."""

import re
from collections.abc import Mapping

import numpy as np

from tabfrontier.bench.tables.table import Table

LEAST_SAME_COLUMNS, LEAST_SAME_NAMES, SAME_NAMES_SHARE = 2, 3, 0.6
NUMBERED = re.compile(r"[a-z]{0,9}_?\d+|\d*")
"""Names such as V1 and feature_2 say nothing of where a table is from."""


def _fingerprints(table: Table) -> tuple[set[bytes], set[str]]:
    """Each column's cells whatever their order or, for categories, their spelling; and the columns' names."""
    columns = set()
    for column, is_category in zip(table.values.T, table.categorical, strict=True):
        values, counts = np.unique(column[~np.isnan(column)], return_counts=True)
        # Counters, and the even groups of a planned experiment, recur in tables that have nothing in common.
        if len(values) > 1 and not (np.ptp(counts) == 0 and (values == values.round()).all()):
            columns.add(np.sort(counts).tobytes() + (b"" if is_category else values.tobytes()))
    return columns, {name for name in map(str.casefold, table.names) if not NUMBERED.fullmatch(name)}


class Overlap:
    """It finds reordered and renamed copies by their columns' cells, and samples of rows by the columns' names."""

    def __init__(self, tables: Mapping[str, Table]) -> None:
        self._known = {name: _fingerprints(table) for name, table in tables.items()}

    def of(self, table: Table) -> str | None:
        columns, names = _fingerprints(table)
        for name, (their_columns, their_names) in self._known.items():
            enough_names = max(LEAST_SAME_NAMES, SAME_NAMES_SHARE * min(len(names), len(their_names)))
            if len(columns & their_columns) >= LEAST_SAME_COLUMNS or len(names & their_names) >= enough_names:
                return name
        return None
