"""Rows between the two interpreters, as Parquet: their NumPy versions may not read each other's pickles."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

ROWS = "rows.parquet"


def write_rows(values: np.ndarray, folder: Path) -> None:
    pq.write_table(pa.table({str(index): column for index, column in enumerate(values.T)}), folder / ROWS)


def read_rows(folder: Path) -> np.ndarray:
    return np.column_stack([column.to_numpy() for column in pq.read_table(folder / ROWS).columns])
