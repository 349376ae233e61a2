"""The bins of `compare`'s column charts."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tabfrontier.analyses.stats.column_summaries import summarise_columns
from tabfrontier.bench.tables.columns.inference import load


@pytest.mark.parametrize(
    ("values", "bins"),
    [
        (np.arange(300) % 3 + 1, ["1", "2", "3"]),
        ([*np.arange(299) % 3 + 1, 9], ["1", "2", "3 or more"]),
        (np.arange(300) % 36, ["4 or less", *(f"{n} to {n + 4}" for n in range(5, 35, 5)), "35"]),
        (np.arange(300) / 400, ["under 0.1", *(f"0.{n} to 0.{n + 1}" for n in range(1, 7)), "0.7 or more"]),
    ],
)
def test_a_bin_is_named_by_what_it_holds(values, bins):
    table = load(pd.DataFrame({"y": ["a", "b"] * 150, "z": ["c"] * 300}), "y").table
    table.values[:, 1] = values
    table = replace(table, labels=(table.labels[0], None))
    assert summarise_columns(table, table)[1].bins == bins
