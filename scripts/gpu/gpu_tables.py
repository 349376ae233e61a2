"""The corpora and the datasets, read once for all the processes of a run."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import joblib

from tabfrontier.adapters.generators.difficl.preset import load_preset
from tabfrontier.adapters.generators.difficl.pretraining.corpora import Corpus, prepare_corpora
from tabfrontier.bench.studies.generators import GeneratorStudy
from tabfrontier.bench.support.atomic import replacing
from tabfrontier.bench.tables.datasets import load_dataset
from tabfrontier.bench.tables.table import Table

FILE_NAME = "tables.joblib"
DESIGN_TABLES, LEAST_ROWS, LEAST_COLUMNS, MOST_COLUMNS, MOST_CLASSES = 12, 500, 8, 52, 10


class Tables(NamedTuple):
    corpora: list[Corpus]
    datasets: dict[str, Table]

    def held_out(self) -> dict[str, Table]:
        """The tables that designs are judged on. One with no target of its own gets its last column."""
        chosen = {}
        for corpus in self.corpora:
            for name, data in corpus.held_out.items():
                (rows, columns), target = data.values.shape, data.target
                target = columns - 1 if target is None else target
                if (
                    rows >= LEAST_ROWS
                    and LEAST_COLUMNS <= columns <= MOST_COLUMNS
                    and data.levels[target] <= MOST_CLASSES
                ):
                    chosen[name] = replace(data, target=target).as_table()
        return dict(list(chosen.items())[:DESIGN_TABLES])


def prepare(out: Path, corpora: list[Path], datasets: list[str] | None, data_dir: Path | None) -> None:
    if not (out / FILE_NAME).exists():
        names = datasets or GeneratorStudy.load("paper").datasets
        prepared = prepare_corpora(corpora, load_preset("compact").training.held_out_share)
        with replacing(out / FILE_NAME) as scratch:
            joblib.dump((prepared, {name: load_dataset(name, data_dir).table for name in names}), scratch)


@cache
def load(out: Path) -> Tables:
    return Tables(*joblib.load(out / FILE_NAME))
