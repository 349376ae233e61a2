"""Drives a generator: one training run, every checkpoint, and checked samples."""

import copy
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tabfrontier.bench.plugins.generator import Generator
from tabfrontier.bench.support.errors import GeneratorError
from tabfrontier.bench.support.seeding import seeded
from tabfrontier.bench.synthesis.handling import Handling, Wrapping
from tabfrontier.bench.synthesis.on_demand.given import Given
from tabfrontier.bench.tables.codec import Codec
from tabfrontier.bench.tables.table import Table
from tabfrontier.bench.tables.training_data import has_stray_codes


@dataclass(frozen=True)
class Checkpoint:
    generator: Generator
    codec: Codec
    wrapping: Wrapping
    step: int
    state: Any
    train_seconds: float = 0.0
    """Of all the work that it needs, from the search for rules on, however many other checkpoints share it."""

    def sample(self, rows: int, seed: int) -> Table:
        """One draw, which may still break a rule or copy a row. `release` draws those again."""
        values = self.codec.decode(self._raw(partial(self.generator.sample, self.state, rows), rows, seed), seed)
        recoding = self.wrapping.recoding
        return recoding.back(recoding.inner.with_values(values), np.random.default_rng([seed, 5]))

    def fill(self, given: Given, seed: int) -> Table:
        """One draw of the cells that are not given, by a generator that `can_fill`."""
        recoding, rng = self.wrapping.recoding, np.random.default_rng([seed, 5])
        inner, known = recoding.forward_given(given.rows, given.known, rng)
        filled = pd.DataFrame(given.filled, columns=given.rows.names).reindex(columns=inner.names, fill_value=False)
        cells = self.codec.encode_given(inner.values, known, filled.to_numpy(bool))
        raw = self._raw(partial(self.generator.fill, self.state, cells), len(cells), seed)
        values = np.where(known, inner.values, self.codec.decode(raw, seed, keeps_shares=False))
        return recoding.back(inner.with_values(values), rng, (given.rows, given.known))

    def _raw(self, draw: Callable[[int], np.ndarray], rows: int, seed: int) -> np.ndarray:
        self.generator.prepare()
        with seeded(seed):
            raw = np.asarray(draw(seed), dtype=float)
        _check_sample(raw, rows, np.array(self.codec.levels))
        return raw


def _check_sample(raw: np.ndarray, rows: int, levels: np.ndarray) -> None:
    if raw.shape != (rows, len(levels)):
        raise GeneratorError(f"sample returned shape {raw.shape}, not {(rows, len(levels))}.")
    if not np.isfinite(raw).all():
        raise GeneratorError("sample returned values that are NaN or infinite.")
    if has_stray_codes(raw, levels):
        raise GeneratorError("sample returned category codes that are not whole numbers from 0 to levels - 1.")


def train(
    generator: Generator, table: Table, steps: Sequence[int], seed: int, handling: Handling | None = None
) -> list[Checkpoint]:
    generator.prepare()
    started = time.perf_counter()
    wrapping, rows = (handling or Handling()).prepare(table, seed)
    codec = Codec.fit(rows)
    data = codec.encode(rows, seed)
    checkpoints: list[Checkpoint] = []
    preparing, started = time.perf_counter() - started, time.perf_counter()

    def keep(step: int, state: Any) -> None:
        nonlocal started
        earlier = checkpoints[-1].train_seconds if checkpoints and not generator.separate_fits else preparing
        seconds = earlier + time.perf_counter() - started
        checkpoints.append(Checkpoint(generator, codec, wrapping, int(step), copy.deepcopy(state), seconds))
        started = time.perf_counter()

    with seeded(seed):
        generator.train(data, tuple(steps), seed, keep)
    reached = [checkpoint.step for checkpoint in checkpoints]
    if reached != list(steps):
        raise GeneratorError(f"train made checkpoints at {reached}, not at {list(steps)}.")
    return checkpoints
