"""The corpora and the datasets, read once for all the processes of a run."""

from dataclasses import replace
from functools import cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import joblib

from tabfrontier.adapters.generators.difficl.preset import load_preset
from tabfrontier.adapters.generators.difficl.pretraining.corpora import Corpus, prepare_corpora
from tabfrontier.bench.metrics.learners import xgboost
from tabfrontier.bench.metrics.utility import Predictor
from tabfrontier.bench.studies.generators import GeneratorStudy
from tabfrontier.bench.support.atomic import replacing
from tabfrontier.bench.tables.datasets import load_dataset
from tabfrontier.bench.tables.split import split
from tabfrontier.bench.tables.table import Table
from tabfrontier.bench.tables.training_data import TrainingData

FILE_NAME = "tables.joblib"
DESIGN_TABLES, LEAST_ROWS, LEAST_COLUMNS, MOST_COLUMNS, MOST_CLASSES = 24, 500, 8, 52, 10
USEFUL_R2, USEFUL_AUC = (0.25, 0.98), (0.65, 0.999)


class Tables(NamedTuple):
    corpora: list[Corpus]
    datasets: dict[str, Table]
    held_out: dict[str, Table]
    """The tables that designs are judged on."""


def _with_useful_target(data: TrainingData) -> Table | None:
    """Its own target, or else the last column that real rows predict neither hopelessly nor perfectly."""
    for target in reversed(range(len(data.levels))) if data.target is None else [data.target]:
        if data.levels[target] <= MOST_CLASSES:
            rows = split(table := replace(data, target=target).as_table(), 0)
            low, high = USEFUL_AUC if table.is_classification else USEFUL_R2
            if low < Predictor(xgboost, rows.train, target, 0).score(rows.test) < high:
                return table
    return None


def _design_tables(corpora: list[Corpus]) -> dict[str, Table]:
    suitable = (
        (name, table)
        for corpus in corpora
        for name, data in corpus.held_out.items()
        if len(data.values) >= LEAST_ROWS and LEAST_COLUMNS <= len(data.levels) <= MOST_COLUMNS
        if (table := _with_useful_target(data))
    )
    return dict(islice(suitable, DESIGN_TABLES))


def prepare(out: Path, corpora: list[Path], datasets: list[str] | None, data_dir: Path | None) -> None:
    if not (out / FILE_NAME).exists():
        names = datasets or GeneratorStudy.load("paper").datasets
        prepared = prepare_corpora(corpora, load_preset("compact").training.held_out_share)
        tables = {name: load_dataset(name, data_dir).table for name in names}
        with replacing(out / FILE_NAME) as scratch:
            joblib.dump((prepared, tables, _design_tables(prepared)), scratch)


@cache
def load(out: Path) -> Tables:
    return Tables(*joblib.load(out / FILE_NAME))
