"""A corpus's table with every column kept: names and dates are part of what real tables look like."""

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_complex_dtype, is_numeric_dtype

from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.tables.columns.cells import as_text
from tabfrontier.bench.tables.columns.labels import LabelSpelling
from tabfrontier.bench.tables.columns.reader import CellReader
from tabfrontier.bench.tables.columns.spelling import split_gaps
from tabfrontier.bench.tables.files.opening import PARQUET_SUFFIXES
from tabfrontier.bench.tables.files.reading import Source
from tabfrontier.bench.tables.table import Table

LEAST_NUMBER_SHARE = 0.9
Column = tuple[np.ndarray, tuple[str, ...] | None]


def _words(text: pd.Series) -> Column:
    # Sorted, so that codes do not depend on the order of rows.
    labels = sorted(split_gaps(dict.fromkeys(text, 1))[0])
    return text.map({label: code for code, label in enumerate(labels)}).to_numpy(float), tuple(labels)


def _typed(column: pd.Series) -> Column:
    if is_numeric_dtype(column) and not is_bool_dtype(column) and not is_complex_dtype(column):
        return column.to_numpy(float, na_value=np.nan), None
    return _words(as_text(column))


def _spelled(reader: CellReader, name: str) -> Column:
    cells, parsed = reader.present(name), reader.as_numbers[name]
    if cells and sum(cells[cell] for cell in parsed.values) >= LEAST_NUMBER_SHARE * sum(cells.values()):
        numbers = parsed.values if parsed.rival is None else reader.numbers(name)[0]
        return reader.text[name].map(numbers).to_numpy(float), None
    codes = LabelSpelling.learn(reader.counts[name], fold_case=True).codes
    first: dict[float, str] = {}
    one_spelling = {cell: first.setdefault(codes[cell], cell) for cell in sorted(cells)}
    return _words(reader.text[name].map(one_spelling).fillna(""))


def whole_table(source: Source, target: str | None = None) -> Table:
    """Parquet carries its types. Elsewhere, a column is numbers if nearly all are, and its strays are gaps."""
    if source.frame.empty:
        raise InputError(f"{source.name} is empty.")
    names = tuple(map(str, source.frame.columns))
    if source.name.endswith(PARQUET_SUFFIXES):
        columns = [_typed(column) for _, column in source.frame.items()]
    else:
        reader = CellReader(source, None, None)
        columns = [_spelled(reader, name) for name in names]
    values = np.column_stack([values for values, _ in columns])
    values[np.isinf(values)] = np.nan
    return Table(
        values, names, tuple(labels for _, labels in columns), names.index(target) if target in names else None
    )
