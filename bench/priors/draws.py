"""Seeded draws from a prior. Each depends on its seed and number alone, however the work is shared out."""

import json
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from tabfrontier.bench.plugins.prior_spec import PriorSpec
from tabfrontier.bench.priors.features import MOST_ROWS
from tabfrontier.bench.runs.executors import Executor
from tabfrontier.bench.support.atomic import replacing
from tabfrontier.bench.support.errors import GeneratorError
from tabfrontier.bench.support.progress import track
from tabfrontier.bench.support.seeding import seeded
from tabfrontier.bench.tables.corpora.entries import INDEX, as_parquet
from tabfrontier.bench.tables.table import Table
from tabfrontier.bench.tables.training_data import has_stray_codes

Shape = tuple[int, int]
LEAST_SHAPE, MOST_SHAPE = (10, 2), (MOST_ROWS, 100)
USUAL_SHAPES = ((64, 3), (MOST_ROWS, 30))
"""With no real corpus to imitate, rows and columns are log-uniform between these."""


@dataclass(frozen=True)
class Draw:
    prior: PriorSpec
    shape: Shape
    seed: tuple[int, ...]

    @property
    def key(self) -> str:
        return json.dumps([self.prior.configuration(), self.shape, self.seed], sort_keys=True)

    def table(self) -> Table:
        rng, (rows, columns) = np.random.default_rng(self.seed), self.shape
        draw = self.prior.build()
        with seeded(int(rng.integers(2**31))):
            data = draw(rows, columns, rng)
        values, levels = np.asarray(data.values, float), np.array(data.levels)
        if values.shape != (rows, len(levels)) or not 0 < len(levels) <= columns:
            raise GeneratorError(f"Asked for {rows} x {columns}, it gave {values.shape} with {len(levels)} levels.")
        if np.isinf(values).any() or has_stray_codes(values, levels):
            raise GeneratorError("It gave infinite numbers, or category codes that are not from 0 to levels - 1.")
        labels = tuple(tuple(f"v{code}" for code in range(count)) if count else None for count in levels)
        return Table(values, data.names or tuple(f"c{index}" for index in range(len(levels))), labels, data.target)


def plan_draws(prior: PriorSpec, count: int, seed: int, like: Sequence[Shape] = ()) -> list[Draw]:
    """Shapes come from the real tables that the draws will be compared with, or size alone would separate them."""
    draws = []
    for number in range(count):
        rng = np.random.default_rng([seed, number, 0])
        shape = like[int(rng.integers(len(like)))] if like else np.exp(rng.uniform(*np.log(USUAL_SHAPES))).round()
        rows, columns = np.clip(shape, LEAST_SHAPE, MOST_SHAPE).astype(int).tolist()
        draws.append(Draw(prior, (rows, columns), (seed, number, 1)))
    return draws


def _as_file(draw: Draw) -> tuple[bytes, dict[str, object]]:
    table = draw.table()
    frame = pd.DataFrame(
        {
            name: pd.Categorical.from_codes(np.nan_to_num(values, nan=-1).astype(int), labels) if labels else values
            for name, values, labels in zip(table.names, table.values.T, table.labels, strict=True)
        }
    )
    target = "" if table.target is None else table.names[table.target]
    return as_parquet(frame), {"rows": len(frame), "columns": frame.shape[1], "target": target}


def write_draws(draws: Sequence[Draw], path: Path, executor: Executor) -> None:
    """As a corpus zip. Members have a fixed date, so the same draws give the same bytes."""
    index = []
    with replacing(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        files = executor.map_or_raise(_as_file, draws, "The prior")
        for number, (content, facts) in enumerate(track(files, "Drawing tables", len(draws))):
            index.append({"file": f"table-{number:06d}.parquet", **facts})
            archive.writestr(zipfile.ZipInfo(str(index[-1]["file"])), content)
        archive.writestr(zipfile.ZipInfo(INDEX), pd.DataFrame(index).to_csv(index=False, lineterminator="\n"))
