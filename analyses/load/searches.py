"""A prior search's records, read back."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from tabfrontier.bench.runs.records.searches import METHODS, SUMMARY, TRIALS, SearchSummary
from tabfrontier.bench.runs.store import Store


@dataclass(frozen=True, eq=False)
class Search:
    summary: SearchSummary
    trials: pd.DataFrame


def read_searches(folder: Path) -> list[Search]:
    return [
        Search(SearchSummary.load(folder / SUMMARY.format(method)), Store(folder).load_table(TRIALS.format(method)))
        for method in METHODS
        if (folder / SUMMARY.format(method)).is_file()
    ]
