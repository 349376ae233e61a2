"""What a search stores: METHOD.parquet with every trial, and METHOD.search.json with its settings and winners."""

from typing import Any

from pydantic import BaseModel

from tabfrontier.bench.runs.records import Outcome
from tabfrontier.bench.support.stored import Stored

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
