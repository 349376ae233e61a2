"""Prediction tasks, cut from a table in the same way whatever its source."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri
from scipy.stats import rankdata

from tabfrontier.bench.support.errors import GeneratorError
from tabfrontier.bench.tables.corpora.for_pretraining import without_keys
from tabfrontier.bench.tables.table import Table

LEAST_VALUES = 10
"""A number with fewer is cut into two classes, but is no target for regression."""
LEAST_OF_A_CLASS, CUT_QUANTILES, ATTEMPTS = 3, (0.2, 0.8), 20


class Shape(NamedTuple):
    context: int
    queries: int
    columns: int
    """The most inputs."""

    @property
    def rows(self) -> int:
        return self.context + self.queries


SHAPE, LEAST_ROWS = Shape(context=96, queries=64, columns=8), 40


@dataclass(frozen=True)
class Episode:
    """The context's rows come first, and the queries after them."""

    inputs: np.ndarray
    """(rows, columns), with NaN for a gap."""
    is_category: np.ndarray
    labels: np.ndarray
    """(rows,) of 0 and 1, or the normal scores of a number."""
    is_regression: bool
    context: int


class Material:
    """A table without its keys and constant columns, ready to have many episodes cut from it."""

    def __init__(self, table: Table) -> None:
        table = without_keys(table, spared=table.target)
        distinct = np.array([len(np.unique(column[~np.isnan(column)])) for column in table.values.T], int)
        kept = np.flatnonzero(distinct > 1).tolist()
        values, self.is_category = table.values[:, kept], table.categorical[kept].astype(bool)
        self.target = kept.index(table.target) if table.target in kept else None
        self.is_quantity = ~self.is_category & (distinct[kept] >= LEAST_VALUES)
        self.known = (~np.isnan(values)).sum(axis=0)
        ranks = rankdata(values, axis=0, nan_policy="omit") if np.isnan(values).any() else rankdata(values, axis=0)
        self.scores = ndtri(ranks / (self.known + 1)).astype(np.float32)
        if kept:  # Single precision must hold both times in seconds and 1e300.
            numbers = values / np.nanmax(np.abs(values), axis=0)
            values = np.where(self.is_category, values, numbers - np.nanmedian(numbers, axis=0))
        self.values = values.astype(np.float32)

    @property
    def width(self) -> int:
        return self.values.shape[1]

    def targets(self, rows: int, is_regression: bool) -> np.ndarray:
        """The columns that can be one."""
        return np.flatnonzero((self.known >= rows) & (self.is_quantity | (not is_regression)) & (self.width > 1))

    def _classes(self, target: int, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        column = self.values[rows, target]
        if self.is_category[target]:
            return rng.random(int(column.max()) + 1)[column.astype(int)] < 0.5
        cut = np.sort(column)[int(rng.uniform(*CUT_QUANTILES) * len(rows))]
        return column > cut if rng.random() < 0.5 else column < cut

    def cut(self, target: int, shape: Shape, is_regression: bool, rng: np.random.Generator) -> Episode | None:
        """Random rows and inputs. Categories fall at random into two classes, and a number is cut at a quantile.

        There is none if the context or the queries would have next to nothing to tell apart.
        """
        rows = rng.permutation(np.flatnonzero(~np.isnan(self.values[:, target])))[: shape.rows]
        labels = self.scores[rows, target] if is_regression else self._classes(target, rows, rng)
        for part in (labels[: shape.context], labels[shape.context :]):
            if min((part > part.min()).sum(), (part < part.max()).sum()) < LEAST_OF_A_CLASS:
                return None
        others = rng.permutation(self.width)
        columns = others[others != target][: shape.columns]
        inputs = self.values[rows[:, None], columns]
        return Episode(inputs, self.is_category[columns], labels.astype(np.float32), is_regression, shape.context)


def usable(materials: Sequence[Material]) -> tuple[list[Material], Shape]:
    """Those that can fill an episode. Episodes are shortened if over three quarters of the tables could not."""
    lengths = [each.known.max(initial=0) for each in materials]
    rows = int(np.clip(np.quantile(lengths or [0], 0.75, method="higher"), LEAST_ROWS, SHAPE.rows))
    context = rows * SHAPE.context // SHAPE.rows
    return [each for each in materials if len(each.targets(rows, False))], Shape(context, rows - context, SHAPE.columns)


class Lessons:
    """Batches of training episodes. A batch has one number of inputs, so nothing is spent on padding."""

    def __init__(self, materials: Sequence[Material], own_targets: bool = True) -> None:
        (self._materials, self._shape), self._own_targets = usable(materials), own_targets
        self._widths = np.array([each.width for each in self._materials])

    def __len__(self) -> int:
        return len(self._materials)

    def _episode(self, material: Material, shape: Shape, rng: np.random.Generator) -> Episode | None:
        is_regression = rng.random() < 0.5
        targets = material.targets(shape.rows, is_regression)
        if self._own_targets and material.target in targets:
            targets = np.array([material.target])
        return material.cut(rng.choice(targets), shape, is_regression, rng) if len(targets) else None

    def batch(self, size: int, rng: np.random.Generator) -> list[Episode]:
        """It is short only if the tables seldom give an episode."""
        episodes: list[Episode] = []
        for _ in range(ATTEMPTS if self._materials else 0):
            columns = min(rng.choice(self._widths) - 1, rng.integers(2, 2 * SHAPE.columns), SHAPE.columns)
            shape = self._shape._replace(columns=int(columns))
            for position in rng.choice(np.flatnonzero(self._widths > columns), ATTEMPTS * size):
                episodes += filter(None, [self._episode(self._materials[position], shape, rng)])
                if len(episodes) == size:
                    break
            if episodes:
                return episodes
        raise GeneratorError("Its tables give nothing to predict: they need two columns that vary, and few gaps.")
