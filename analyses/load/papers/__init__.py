"""The two papers' own figures, which are theirs and not measured here."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

NAMES = {
    "CTGAN": "ctgan",
    "CTABGAN+": "ctabgan-plus",
    "GReaT": "great",
    "TVAE": "tvae",
    "tabDDPM": "tabddpm",
    "TabSYN": "tabsyn",
    "TabDiff": "tabdiff",
    "DiffICL": "difficl",
    "DiffICL(S)": "own-table",
    "DiffICL(N)": "short-no-permutations",
}
BASELINES = [name for theirs, name in NAMES.items() if not theirs.startswith("DiffICL")]


@cache
def summaries() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("summaries.toml").read_text(encoding="utf-8"))


@cache
def per_dataset() -> pd.Series:
    """The DiffICL paper's Tables 6-19 in percent, by dataset, our name for the method, and our metric's key."""
    rows = pd.read_csv(Path(__file__).with_name("difficl_per_dataset.csv")).dropna(subset="mean")
    key = rows["learner"] + rows["training_data"].map({"synthetic": "", "augmented": "_augmented"})
    return rows.set_index(["dataset", rows["method"].map(NAMES), key])["mean"].sort_index()


def datasets(generator: str = "difficl") -> set[str]:
    """Those on which the DiffICL paper reports this generator."""
    return set(per_dataset().xs(generator, level=1).index.get_level_values(0))
