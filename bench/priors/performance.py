"""How a model did against its rivals on each table of a benchmark: from running them, or from published scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tabfrontier.bench.priors.classifiers import REQUIRES, Classifier, weights_file
from tabfrontier.bench.runs.records.priors import ModelRecord
from tabfrontier.bench.runs.work import Work
from tabfrontier.bench.support.digest import file_digest
from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.support.names import safe_name
from tabfrontier.bench.support.stored import key_of
from tabfrontier.bench.tables.columns.inference import ReadOptions, load
from tabfrontier.bench.tables.corpora.for_pretraining import without_keys
from tabfrontier.bench.tables.files.reading import read
from tabfrontier.bench.tables.split import split
from tabfrontier.bench.tables.table import Table

PROTOCOL = 1
"""Part of every key. Raise it with any change to a model's settings or inputs."""
SCORE_COLUMNS = ["dataset", "model", "metric", "value"]
SCORES, ERRORS = ("roc_auc", "auc", "accuracy", "balanced_accuracy", "f1"), ("log_loss", "rmse", "mse", "mae", "error")
"""Higher is better for the first. Only those have a meaningful ratio."""


@cache
def weights_digest(weights: str) -> str:
    return file_digest(weights_file(weights))


def for_models(table: Table) -> Table:
    return without_keys(table, spared=table.target)


@dataclass(frozen=True)
class ModelJob(Work[ModelRecord]):
    name: str
    table: Table
    model: str
    seed: int
    weights: str | None
    record_type = ModelRecord

    @cached_property
    def configuration(self) -> dict[str, Any]:
        weights = {"weights": weights_digest(self.weights)} if self.model == "tabicl" and self.weights else {}
        return {"protocol": PROTOCOL, "data": self.table.digest(), "model": self.model, "seed": self.seed, **weights}

    @property
    def title(self) -> str:
        return f"{self.name}, {self.model}, seed {self.seed}"

    @property
    def path(self) -> str:
        return f"records/models/{safe_name(self.name)}/{self.model}-seed{self.seed}-{key_of(self.configuration)}.json"

    @property
    def packages(self) -> tuple[str, ...]:
        return tuple(REQUIRES.get(self.model, ()))

    def measure(self) -> dict[str, Any]:
        from tabfrontier.bench.metrics.utility import Predictor

        train, validation, test = split(for_models(self.table), self.seed)
        assert train.target is not None
        classifier = Classifier(self.model, self.seed, self.weights)
        auc = Predictor(lambda *_: classifier, train.stack(validation), train.target, self.seed).score(test)
        return {"auc": round(auc, 6)}


def read_columns(path: str, needed: Sequence[str]) -> pd.DataFrame:
    frame = read(path).frame.rename(columns=lambda name: str(name).lower())
    if missing := [name for name in needed if name not in frame]:
        raise InputError(f"{Path(path).name} lacks the columns {', '.join(missing)}.")
    return frame


def read_scores(paths: Sequence[str]) -> pd.DataFrame:
    """One row a dataset, model and metric. Repeats, such as seeds, are averaged."""
    frames = []
    for path in paths:
        frame = read_columns(path, SCORE_COLUMNS)[SCORE_COLUMNS].astype(str)
        # The reader settles decimal commas and gaps, and names a cell that is no number.
        numbers = load(path, None, ReadOptions(numeric=["value"])).table
        value = numbers.values[:, [name.lower() for name in numbers.names].index("value")]
        frame = frame.assign(metric=frame["metric"].str.lower(), value=value).dropna()
        if unknown := sorted(set(frame["metric"]) - {*SCORES, *ERRORS}):
            raise InputError(
                f"{Path(path).name}: unknown metric {unknown[0]!r}. Use one of {', '.join(SCORES + ERRORS)}."
            )
        frames.append(frame)
    return pd.concat(frames).groupby(SCORE_COLUMNS[:3], as_index=False)["value"].mean()


def standing_of(scores: pd.Series, subject: str, metric: str) -> dict[str, float]:
    """The subject's rank, where 1 is best, and its score over its rivals' mean and best."""
    standing = {"rank": float(scores.rank(ascending=metric in ERRORS)[subject])}
    if metric in SCORES and (rivals := scores.drop(subject)).min() > 0:
        standing |= {"mean_relative": scores[subject] / rivals.mean(), "best_relative": scores[subject] / rivals.max()}
    return {measure: float(np.round(value, 6)) for measure, value in standing.items()}
