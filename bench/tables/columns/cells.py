"""Typed cells, from DataFrames, Parquet and workbooks, as text and back: one inference serves all sources."""

import datetime
from collections.abc import Collection
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.tables.columns.spelling import RARE


def _cell_text(cell: Any) -> str:
    if isinstance(cell, float | np.floating):
        return np.format_float_positional(cell, trim="-") if 1e-9 < abs(float(cell)) < 1e15 or not cell else str(cell)
    if isinstance(cell, datetime.timedelta):
        return _cell_text(cell.total_seconds())
    return str(cell).strip()


def _with_booleans_as_words(column: pd.Series) -> pd.Series:
    """To Python, True equals 1."""
    if not types.is_object_dtype(column) or types.infer_dtype(column) not in ("mixed", "mixed-integer"):
        return column
    cells = [str(cell) if isinstance(cell, bool | np.bool_) else cell for cell in column]
    return pd.Series(cells, dtype=object)


def as_text(column: pd.Series) -> pd.Series:
    """Every cell as a string, with the empty string for a gap."""
    try:
        codes, distinct = pd.factorize(_with_booleans_as_words(column))
    except (TypeError, NotImplementedError) as error:
        raise InputError(f"Column {column.name!r} holds lists or other nested values. Drop it.") from error
    texts = [_cell_text(cell) for cell in distinct.array]
    if all(isinstance(cell, datetime.datetime) for cell in distinct) and all(t.endswith(" 00:00:00") for t in texts):
        texts = [text.removesuffix(" 00:00:00") for text in texts]
    return pd.Series(np.array([*texts, ""], object)[codes], index=column.index, name=column.name)


def labels_like(original: pd.Series, text: pd.Series, written: Collection[str]) -> pd.Series:
    """`text` as the cells of `original` that are spelled so. `written` is every label that any row may have."""
    keys = as_text(original)
    first_seen = ~keys.duplicated() & (keys != "")
    cells, places = original[first_seen], pd.Index(keys[first_seen])
    is_pooled = RARE in written and RARE not in places
    if isinstance(original.dtype, pd.CategoricalDtype) and (
        not is_pooled or types.is_string_dtype(original.cat.categories)
    ):
        # The type lists its categories, so it would give away those that no row may have.
        listed = as_text(original.cat.categories.to_series())
        cells = cells.cat.remove_categories(listed.index[~listed.isin(written) & (listed.isin(places) | is_pooled)])
        cells = cells.cat.add_categories([RARE] * is_pooled)
    elif is_pooled and not isinstance(original.dtype, pd.StringDtype):
        cells = cells.astype(object)
    typed = pd.Series(
        cells.array.take(places.get_indexer(text), allow_fill=True), dtype=None if not is_pooled else cells.dtype
    )
    if is_pooled:
        typed[(text == RARE).to_numpy()] = RARE
    return typed


def like(original: pd.Series, text: pd.Series) -> pd.Series:
    """`text`, which is spelled like `as_text(original)`, in the type that `original` has."""
    dtype, text = original.dtype, text.where(text != "", None)
    if isinstance(dtype, pd.CategoricalDtype):
        return like(original.astype(object), text.fillna(""))
    if types.is_timedelta64_dtype(dtype):
        return pd.to_timedelta(text.astype(float), unit="s").astype(dtype)
    if types.is_datetime64_any_dtype(dtype):
        zone = original.dt.tz
        moments = pd.to_datetime(text, format="ISO8601", utc=zone is not None)
        return (moments.dt.tz_convert(zone) if zone else moments).astype(dtype)
    if types.is_string_dtype(dtype) and not types.is_object_dtype(dtype):
        return text.astype(dtype)
    parse = _parser(original[original.notna() & (original.astype(object) != "")])
    values = pd.Series([None if cell is None else parse(cell) for cell in text], dtype=object)
    try:
        restored = values.astype(dtype)
    except (OverflowError, TypeError, ValueError):
        return values.infer_objects()
    # Fresh identifiers may not fit the original's type.
    overflowed = types.is_integer_dtype(dtype) and (restored.dropna().astype(object) != values.dropna()).any()
    return values.infer_objects() if overflowed else restored


def _parser(present: pd.Series) -> Any:
    """Reads a cell as the Python type of the original cells. A workbook may mix markers such as "n/a" in."""
    kinds = set(map(type, present.astype(object))) - {str}
    readers: list[tuple[Any, Any]] = [
        (datetime.datetime, datetime.datetime.fromisoformat),
        (datetime.date, datetime.date.fromisoformat),
        (datetime.time, datetime.time.fromisoformat),
        (datetime.timedelta, lambda cell: datetime.timedelta(seconds=float(cell))),
        (Decimal, Decimal),
        (float | np.floating, float),
        (int | np.integer, int),
    ]
    reader = next((read for kind, read in readers if any(issubclass(found, kind) for found in kinds)), str)

    def parse(cell: str) -> Any:
        try:
            return reader(cell)
        except (ValueError, ArithmeticError):
            return cell

    return parse
