"""What a search stores: METHOD.parquet with every trial, and METHOD.search.json with its settings and winners."""

from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import BaseModel

from tabfrontier.bench.support.atomic import replacing
from tabfrontier.bench.runs.records import Outcome, Stored, check_format

METHODS = ("grid", "tpe", "genetic", "joint")
SUMMARY, TRIALS = "{}.search.json", "{}.parquet"


class Evaluation(BaseModel):
    auc: float
    real_covered: float
    prior_covered: float
    seconds: float
    """Of processor time."""
    auc_std: float | None = None
    auc_at_search_size: float | None = None


class EvaluationsRecord(Outcome):
    evaluations: list[Evaluation] = []


class Winner(BaseModel):
    options: dict[str, Any]
    in_search: Evaluation
    fresh: Evaluation


class SearchSummary(Stored):
    method: str
    configuration: dict[str, Any]
    corpora: list[str]
    parameters: list[str]
    tables: int
    fresh_tables: int
    trials: int
    evaluations: int
    """Of distinct distributions."""
    core_seconds: float
    scale: str
    """How it is smaller than the paper's, if it is."""
    settings: dict[str, Any] = {}
    """What was asked for, less the paths."""
    default: Winner
    winners: list[Winner]


def save_trials(trials: pd.DataFrame, folder: Path, method: str) -> None:
    trials.attrs["format"] = 1
    with replacing(folder / TRIALS.format(method)) as scratch:
        trials.to_parquet(scratch, index=False, compression="zstd")


def load_trials(folder: Path, method: str) -> pd.DataFrame:
    trials = pd.read_parquet(path := folder / TRIALS.format(method))
    check_format(trials.attrs.get("format", 1), path)
    return trials
