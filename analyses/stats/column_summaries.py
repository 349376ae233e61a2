"""Real against synthetic columns, as shares in coarse bins. No single row's value appears."""

import math
from datetime import timedelta
from itertools import pairwise

import numpy as np
import pandas as pd

from tabfrontier.bench.runs.records.generators import ColumnSummary
from tabfrontier.bench.tables.columns.times import EPOCH
from tabfrontier.bench.tables.limits import ENOUGH_PEOPLE
from tabfrontier.bench.tables.table import DAY, Table

MOST_BINS = 8


def _category_bins(real: pd.Series, labels: tuple[str, ...]) -> tuple[list[str], np.ndarray]:
    """The bins' names, and the bin of each code."""
    counts = np.bincount(real.reset_index().drop_duplicates()[0].astype(int), minlength=len(labels))
    shown = [code for code in np.argsort(-counts, kind="stable")[:MOST_BINS] if counts[code] >= ENOUGH_PEOPLE]
    bin_of = np.full(len(labels), len(shown))
    bin_of[shown] = range(len(shown))
    return [*(labels[code] for code in shown), "(other)"], bin_of


def _round_edges(low: float, high: float, is_whole: bool) -> np.ndarray:
    """Multiples of 1, 2 or 5 times a power of ten, above `low` and up to `high`."""
    least = max((high - low) / MOST_BINS, int(is_whole))
    step = min(each for each in 10 ** np.floor(np.log10(least)) * np.array([1, 2, 5, 10]) if each >= least)
    return np.array([float(f"{step * k:.12g}") for k in range(math.floor(low / step) + 1, math.floor(high / step) + 1)])


def _time_bins(low: float, high: float) -> tuple[list[str], np.ndarray]:
    unit = DAY if high - low > MOST_BINS * DAY else 3_600
    edges = unit * _round_edges(low / unit, high / unit, is_whole=True)
    layout = "%Y-%m-%d" if unit == DAY else "%H:%M" if 0 <= low <= high < DAY else "%Y-%m-%d %H:%M"
    names = [(EPOCH + timedelta(seconds=edge)).strftime(layout) for edge in edges]
    return [*(f"before {name}" for name in names[:1]), *(f"from {name}" for name in names)], edges


def _amount_bins(low: float, high: float, values: np.ndarray) -> tuple[list[str], np.ndarray]:
    """A bin that holds a single whole number is named by it."""
    is_whole, written = not (values % 1).any(), "{:z,.10g}".format
    if not len(edges := _round_edges(low, high, is_whole)):
        return [], edges
    if not is_whole:
        inner = [f"{written(start)} to {written(end)}" for start, end in pairwise(edges)]
        return [f"under {written(edges[0])}", *inner, f"{written(edges[-1])} or more"], edges
    inner = [" to ".join(map(written, sorted({start, end - 1}))) for start, end in pairwise(edges)]
    first = written(edges[0] - 1) + " or less" * bool(values.min() < edges[0] - 1)
    return [first, *inner, written(edges[-1]) + " or more" * bool(values.max() > edges[-1])], edges


def _number_bins(real: pd.Series, values: np.ndarray, is_time: bool) -> tuple[list[str], np.ndarray]:
    """The bins' names and their round inner edges. The ends hold five people, to hide the extremes."""
    people = real.groupby(level=0)
    low = max(real.quantile(0.02), people.min().nsmallest(ENOUGH_PEOPLE).max())
    high = min(real.quantile(0.98), people.max().nlargest(ENOUGH_PEOPLE).min())
    if low >= high:
        return ["any value"], np.empty(0)
    names, edges = _time_bins(low, high) if is_time else _amount_bins(low, high, values)
    return names or ["any value"], edges


def summarise_columns(real: Table, synthetic: Table) -> list[ColumnSummary]:
    summaries = []
    for index, (name, labels) in enumerate(zip(real.names, real.labels, strict=True)):
        columns = [table.values[:, index] for table in (real, synthetic)]
        present = [column[~np.isnan(column)] for column in columns]
        by_person = pd.Series(columns[0], real.person_of_row).dropna()
        if labels is None and len(present[0]):
            names, edges = _number_bins(by_person, np.concatenate(present), index in real.times)
            bins = [np.digitize(values, edges) for values in present]
        else:
            names, bin_of = _category_bins(by_person, labels or ())
            bins = [bin_of[values.astype(int)] for values in present]
        shares = np.array(
            [
                np.append(np.bincount(its_bins, minlength=len(names)), len(column) - len(its_bins)) / len(column)
                for its_bins, column in zip(bins, columns, strict=True)
            ]
        )
        used = shares.sum(axis=0) > 0
        summaries.append(
            ColumnSummary(
                name=name,
                kind="category" if labels is not None else "time" if index in real.times else "number",
                bins=[label for label, is_used in zip([*names, "(empty)"], used, strict=True) if is_used],
                real=shares[0, used].round(3).tolist(),
                synthetic=shares[1, used].round(3).tolist(),
            )
        )
    return summaries
