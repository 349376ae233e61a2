"""The committed records, for the docs' tables."""

import json
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from tabfrontier.analyses.stats.findings import Findings, analyse
from tabfrontier.analyses.stats.leaderboard import half_width, mean_of_all

ROOT = Path(__file__).parents[1]
RESULTS = ROOT / "results"


@cache
def study(folder: str = ".") -> Findings:
    return analyse(RESULTS / folder)


def read_json(path: Path) -> Any:
    return json.loads(path.read_text())


def over_seeds(scores: pd.DataFrame, key: str) -> tuple[float, float]:
    per_seed = scores.groupby("seed")[key].agg(mean_of_all)
    return per_seed.mean(skipna=False), half_width(per_seed)
