"""Pretraining tasks: a table's rows, cut into a context and queries. A batch holds several of one shape."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tabfrontier.adapters.generators.difficl.compact import shapes
from tabfrontier.adapters.generators.difficl.latents import Encoder
from tabfrontier.adapters.generators.difficl.preset import Preset
from tabfrontier.bench.plugins.prior import Prior
from tabfrontier.bench.tables.codec import Codec
from tabfrontier.bench.tables.training_data import TrainingData

SMALLEST_PRIOR_TABLE = (60, 3)
SMALL_CONTEXT_ROWS = (25, 250)
LESSONS_A_TABLE = 3
USUAL_CONTEXT = (500, 16)
"""Rows and columns. A batch of larger contexts holds fewer tables."""
ENOUGH_TABLES = 30
"""Where fewer real tables are large enough for a batch, priors make up for them, so that none is learned by heart."""


class Shape(NamedTuple):
    context_rows: int
    query_rows: int
    columns: int


class Batch(NamedTuple):
    """Latents, as (episodes, rows, tokens, width).

    With `twins`, each table gives two episodes, one in each half of the batch. They have the same queries: the
    first half of those is in the first twin's context, and the second half in the second's.
    """

    context: np.ndarray
    query: np.ndarray
    levels: np.ndarray
    twins: bool
    lessons: list[shapes.Lesson]


def _log_uniform(low: int, high: int, rng: np.random.Generator) -> int:
    return round(np.exp(rng.uniform(np.log(min(low, high)), np.log(high))))


def shuffled(table: TrainingData, shape: Shape, permute: bool, rng: np.random.Generator) -> TrainingData:
    """Some of its columns, with the context's rows first."""
    context, others = np.split(rng.permutation(len(table.values)), [shape.context_rows])
    columns = rng.permutation(len(table.levels))
    if not permute:
        context, columns = np.sort(context), np.sort(columns)
    # The target stays last, where LimiX expects it.
    target = [] if table.target is None else [table.target]
    kept = [int(column) for column in columns if column != table.target][: shape.columns - len(target)] + target
    values = table.values[np.ix_(np.concatenate([context, others]), np.array(kept))]
    return TrainingData(values, tuple(table.levels[column] for column in kept), len(kept) - 1 if target else None)


def twin_rows(shape: Shape, rng: np.random.Generator) -> list[np.ndarray]:
    """The rows of each twin: its context, then the queries."""
    context, strangers = np.split(np.arange(shape.context_rows + shape.query_rows), [shape.context_rows])
    members, swapped = rng.choice(context, shape.query_rows, replace=False), context.copy()
    swapped[members] = strangers
    return [np.concatenate([rows, members, strangers]) for rows in (context, swapped)]


@dataclass(frozen=True)
class Episodes:
    preset: Preset
    encoder: Encoder
    corpora: Sequence[Sequence[TrainingData]]
    priors: Sequence[Prior] = ()

    @cached_property
    def _real(self) -> tuple[list[TrainingData], np.ndarray, np.ndarray]:
        """The tables, their sizes and their chances. Corpora are drawn equally often, and larger tables more often."""
        tables = [table for corpus in self.corpora for table in corpus]
        weights = [np.sqrt([table.values.size for table in corpus]) for corpus in self.corpora]
        chances = np.array([weight / each.sum() for each in weights for weight in each])
        return tables, np.array([table.values.shape for table in tables]).reshape(-1, 2), chances

    def _invented(self, rows: int, columns: int, rng: np.random.Generator) -> TrainingData:
        table = self.priors[int(rng.integers(len(self.priors)))](rows, columns, rng)
        if not np.isnan(table.values).any():
            return table
        with_gaps = table.as_table()
        return Codec.fit(with_gaps).encode(with_gaps, int(rng.integers(2**31)))

    def _first_table(self, rng: np.random.Generator) -> TrainingData:
        (tables, _, chances), training = self._real, self.preset.training
        if tables and not (self.priors and rng.random() < training.prior_share):
            return tables[rng.choice(len(tables), p=chances / chances.sum())]
        rows = _log_uniform(SMALLEST_PRIOR_TABLE[0], self.preset.sampling.max_context_rows, rng)
        return self._invented(rows, _log_uniform(SMALLEST_PRIOR_TABLE[1], training.max_columns, rng), rng)

    def _shape(self, table: TrainingData, rng: np.random.Generator) -> Shape:
        training, (rows, columns) = self.preset.training, table.values.shape
        context_rows = round(rng.uniform(*training.context_ratio) * rows)
        if rng.random() < training.small_share:
            context_rows = min(context_rows, _log_uniform(*SMALL_CONTEXT_ROWS, rng))
        context_rows = int(np.clip(context_rows, 1, min(rows - 1, self.preset.sampling.max_context_rows)))
        query_rows = min(training.query_rows, rows - context_rows)
        return Shape(context_rows, query_rows, min(columns, training.max_columns))

    def _others(self, shape: Shape, rng: np.random.Generator) -> list[TrainingData]:
        """More tables that are large enough, mostly ones that lose few of their columns."""
        (tables, sizes, chances), training = self._real, self.preset.training
        excess = max(1, shape.context_rows / USUAL_CONTEXT[0]) ** 0.5 * max(1, shape.columns / USUAL_CONTEXT[1])
        count, rows = max(1, round(training.tables_a_batch / excess)) - 1, shape.context_rows + shape.query_rows
        fits = (sizes >= (rows, shape.columns)).all(1)
        real_share = (1 - training.prior_share) * min(1, fits.sum() / ENOUGH_TABLES) if self.priors else 1
        weights = chances * fits / sizes[:, 1] ** 2
        real = rng.binomial(count, real_share)
        chosen = rng.choice(len(tables), real, p=weights / weights.sum()) if real else np.empty(0, int)
        return [tables[index] for index in chosen] + [
            self._invented(rows, shape.columns, rng) for _ in range(count - real)
        ]

    def draw(self, rng: np.random.Generator, twins: bool) -> Batch:
        first = self._first_table(rng)
        shape = self._shape(first, rng)
        # A prior may give a smaller table than it was asked for.
        needed = (shape.context_rows + shape.query_rows, shape.columns)
        tables = [
            first,
            *(each for each in self._others(shape, rng) if min(np.subtract(each.values.shape, needed)) >= 0),
        ]
        tables = [shuffled(table, shape, self.preset.training.permute, rng) for table in tables]
        if twins:
            shape = shape._replace(query_rows=min(shape.query_rows, shape.context_rows))
        episodes = [
            TrainingData(table.values[rows], table.levels, table.target)
            for rows in (twin_rows(shape, rng) if twins else [np.arange(needed[0])])
            for table in tables
        ]
        encoded = [self.encoder(episode, shape.context_rows, int(rng.integers(2**31))) for episode in episodes]
        return Batch(
            np.stack([each.context for each in encoded]),
            np.stack([each.query for each in encoded]),
            np.array([episode.levels for episode in episodes], np.float32),
            twins,
            [lesson for table in tables for lesson in self._lessons(table, shape.context_rows, rng)],
        )

    def _lessons(self, table: TrainingData, context_rows: int, rng: np.random.Generator) -> list[shapes.Lesson]:
        if not getattr(self.preset.network, "shape_width", 0):
            return []
        numbers = rng.permutation(np.flatnonzero(~table.categorical))[:LESSONS_A_TABLE]
        lessons = (shapes.lesson(*np.split(table.values[:, column], [context_rows])) for column in numbers)
        return [lesson for lesson in lessons if lesson]
