"""Real against synthetic columns, as shares in coarse bins. No single row's value appears."""

from datetime import timedelta

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from tabfrontier.bench.runs.records.generators import ColumnSummary
from tabfrontier.bench.tables.columns.times import EPOCH
from tabfrontier.bench.tables.limits import ENOUGH_PEOPLE
from tabfrontier.bench.tables.table import Table

MOST_BINS = 8
DAY = 86_400


def _category_bins(real: pd.Series, labels: tuple[str, ...]) -> tuple[list[str], np.ndarray]:
    """The bins' names, and the bin of each code."""
    counts = np.bincount(real.reset_index().drop_duplicates()[0].astype(int), minlength=len(labels))
    shown = [code for code in np.argsort(-counts, kind="stable")[:MOST_BINS] if counts[code] >= ENOUGH_PEOPLE]
    bin_of = np.full(len(labels), len(shown))
    bin_of[shown] = range(len(shown))
    return [*(labels[code] for code in shown), "(other)"], bin_of


def _number_bins(real: pd.Series, is_time: bool) -> tuple[list[str], np.ndarray]:
    """The bins' names and their round inner edges. The ends are open and hold five people, to hide the extremes."""
    people = real.groupby(level=0)
    low = max(real.quantile(0.02), people.min().nsmallest(ENOUGH_PEOPLE).max())
    high = min(real.quantile(0.98), people.max().nlargest(ENOUGH_PEOPLE).min())
    if low >= high:
        return ["any value"], np.empty(0)
    unit = DAY if is_time and high - low > MOST_BINS * DAY else 3_600 if is_time else 1
    ticks = MaxNLocator(MOST_BINS, integer=not (real % unit).any() or is_time).tick_values(low / unit, high / unit)
    edges = unit * np.array([tick for tick in ticks if low < tick * unit <= high])
    if not len(edges):
        return ["any value"], edges
    layout = "%Y-%m-%d" if unit == DAY else "%H:%M" if 0 <= low <= high < DAY else "%Y-%m-%d %H:%M"
    names = [(EPOCH + timedelta(seconds=edge)).strftime(layout) if is_time else f"{edge:,.10g}" for edge in edges]
    return [f"{'before' if is_time else 'under'} {names[0]}", *(f"from {name}" for name in names)], edges


def summarise_columns(real: Table, synthetic: Table) -> list[ColumnSummary]:
    summaries = []
    for index, (name, labels) in enumerate(zip(real.names, real.labels, strict=True)):
        columns = [table.values[:, index] for table in (real, synthetic)]
        present = [column[~np.isnan(column)] for column in columns]
        by_person = pd.Series(columns[0], real.person_of_row).dropna()
        if labels is None and len(present[0]):
            names, edges = _number_bins(by_person, index in real.times)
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
