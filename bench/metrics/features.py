"""Turns a typed table into the dense matrix that learners and kernels need."""

import numpy as np

from tabfrontier.bench.tables.table import Table

MAX_ONE_HOT = 32
"""Only a column's most frequent categories get an indicator each, which bounds the width."""


class Features:
    """Standardised numbers with an indicator for gaps, and one-hot categories, as fitted on `table`."""

    def __init__(self, table: Table, leave_out: int | None = None) -> None:
        self._numbers: list[tuple[int, float, float]] = []
        self._indicators: list[tuple[int, float]] = []
        for index, column in enumerate(table.values.T):
            if index == leave_out:
                continue
            present = column[~np.isnan(column)]
            if 0 < len(present) < len(column):
                self._indicators.append((index, np.nan))
            if not len(present) or present.min() == present.max():
                continue
            if table.labels[index] is None:
                self._numbers.append((index, present.mean(), present.std()))
            else:
                codes, counts = np.unique(present, return_counts=True)
                frequent = np.sort(codes[np.argsort(-counts, kind="stable")[:MAX_ONE_HOT]])
                self._indicators += [(index, code) for code in (frequent[1:] if len(codes) == 2 else frequent)]

    @property
    def width(self) -> int:
        return len(self._numbers) + len(self._indicators)

    def __call__(self, table: Table, dtype: type = np.float32) -> np.ndarray:
        matrix: np.ndarray = np.zeros((len(table), max(self.width, 1)), dtype)
        for position, (index, mean, spread) in enumerate(self._numbers):
            # The clip keeps a wild synthetic value finite in single precision.
            matrix[:, position] = np.clip(np.nan_to_num((table.values[:, index] - mean) / spread), -1e6, 1e6)
        for position, (index, code) in enumerate(self._indicators, start=len(self._numbers)):
            column = table.values[:, index]
            matrix[:, position] = np.isnan(column) if np.isnan(code) else column == code
        return matrix
