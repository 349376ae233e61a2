"""Pretraining tasks: one table's rows, cut into a context and queries that it does not hold."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tabfrontier.adapters.generators.difficl.preset import Preset
from tabfrontier.bench.plugins.prior import Prior
from tabfrontier.bench.tables.codec import Codec
from tabfrontier.bench.tables.training_data import TrainingData

SMALLEST_PRIOR_TABLE = (60, 3)


class Episode(NamedTuple):
    data: TrainingData
    """The context rows come first, then the queries."""
    context_rows: int


def _log_uniform(low: int, high: int, rng: np.random.Generator) -> int:
    return round(np.exp(rng.uniform(np.log(min(low, high)), np.log(high))))


def cut_episode(table: TrainingData, preset: Preset, rng: np.random.Generator) -> Episode:
    training, (rows, width) = preset.training, table.values.shape
    context_rows = round(rng.uniform(*training.context_ratio) * rows)
    context_rows = int(np.clip(context_rows, 1, min(rows - 1, preset.sampling.max_context_rows)))
    context, queries = np.split(rng.permutation(rows)[: context_rows + training.query_rows], [context_rows])
    columns = rng.permutation(width)
    if not training.permute:
        context, columns = np.sort(context), np.sort(columns)
    # The target stays last, where LimiX expects it.
    target = [] if table.target is None else [table.target]
    kept = [int(column) for column in columns if column != table.target][: training.max_columns - len(target)] + target
    values = table.values[np.concatenate([context, queries])][:, kept]
    levels = tuple(table.levels[column] for column in kept)
    return Episode(TrainingData(values, levels, len(kept) - 1 if target else None), context_rows)


@dataclass(frozen=True)
class Episodes:
    preset: Preset
    corpora: Sequence[Sequence[TrainingData]]
    priors: Sequence[Prior] = ()

    def draw(self, rng: np.random.Generator) -> Episode:
        """Each corpus is drawn equally often, and within it larger tables more often."""
        if self.priors and (not self.corpora or rng.random() < self.preset.training.prior_share):
            rows = _log_uniform(SMALLEST_PRIOR_TABLE[0], self.preset.sampling.max_context_rows, rng)
            columns = _log_uniform(SMALLEST_PRIOR_TABLE[1], self.preset.training.max_columns, rng)
            table = self.priors[int(rng.integers(len(self.priors)))](rows, columns, rng)
            if np.isnan(table.values).any():
                with_gaps = table.as_table()
                table = Codec.fit(with_gaps).encode(with_gaps, int(rng.integers(2**31)))
        else:
            corpus = self.corpora[int(rng.integers(len(self.corpora)))]
            weights = np.sqrt([len(table.values) * min(len(table.levels), 16) for table in corpus])
            table = corpus[rng.choice(len(corpus), p=weights / weights.sum())]
        return cut_episode(table, self.preset, rng)
