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
from tabfrontier.bench.support.errors import GeneratorError, InputError
from tabfrontier.bench.support.seeding import seeded
from tabfrontier.bench.synthesis.handling import Handling, Wrapping
from tabfrontier.bench.synthesis.head import target_head
from tabfrontier.bench.synthesis.head.target_head import TargetHead
from tabfrontier.bench.synthesis.on_demand.given import Given
from tabfrontier.bench.tables.codec import Codec
from tabfrontier.bench.tables.table import Table
from tabfrontier.bench.tables.training_data import has_stray_codes

NO_HEAD = (
    "No head was added. It needs at least 20 people, and a target that varies, has at most 32 classes, "
    "and does not follow from a rule."
)


@dataclass(frozen=True)
class Checkpoint:
    generator: Generator
    codec: Codec
    wrapping: Wrapping
    step: int
    state: Any
    train_seconds: float = 0.0
    """Of all the work that it needs, from the search for rules on, however many other checkpoints share it."""
    head: TargetHead | None = None

    @property
    def holds_rows(self) -> bool:
        return self.generator.holds_rows or self.head is not None

    def sample(self, rows: int, seed: int) -> Table:
        """One draw, which may still break a rule or copy a row. `release` draws those again."""
        values = self.codec.decode(self._raw(partial(self.generator.sample, self.state, rows), rows, seed), seed)
        recoding = self.wrapping.recoding
        drawn = recoding.inner.with_values(values)
        return recoding.back(
            self.head.redraw(drawn, self.codec, seed) if self.head else drawn, np.random.default_rng([seed, 5])
        )

    def fill(self, given: Given, seed: int) -> Table:
        """One draw of the cells that are not given, by a generator that `can_fill`."""
        recoding, rng = self.wrapping.recoding, np.random.default_rng([seed, 5])
        inner, known = recoding.forward_given(given.rows, given.known, rng)
        filled = pd.DataFrame(given.filled, columns=given.rows.names).reindex(columns=inner.names, fill_value=False)
        cells = self.codec.encode_given(inner.values, known, filled.to_numpy(bool))
        raw = self._raw(partial(self.generator.fill, self.state, cells), len(cells), seed)
        values = np.where(known, inner.values, self.codec.decode(raw, seed, keeps_shares=False))
        if self.head:
            redrawn = self.head.redraw(inner.with_values(values), self.codec, seed, keeps_shares=False)
            values = np.where(known, values, redrawn.values)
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
    handling = handling or Handling()
    if handling.has_head:
        if table.target is None:
            raise InputError("A head draws the target column. Name that column with --target.")
        target_head.prepare()
    started = time.perf_counter()
    wrapping, rows = handling.prepare(table, seed)
    codec = Codec.fit(rows)
    data = codec.encode(rows, seed)
    head = TargetHead.fit(rows, codec, seed) if handling.has_head else None
    if handling.has_head and head is None:
        wrapping = wrapping._replace(notes=(*wrapping.notes, NO_HEAD))
    checkpoints: list[Checkpoint] = []
    preparing, started = time.perf_counter() - started, time.perf_counter()

    def keep(step: int, state: Any) -> None:
        nonlocal started
        earlier = checkpoints[-1].train_seconds if checkpoints and not generator.separate_fits else preparing
        seconds = earlier + time.perf_counter() - started
        checkpoints.append(Checkpoint(generator, codec, wrapping, int(step), copy.deepcopy(state), seconds, head))
        started = time.perf_counter()

    with seeded(seed):
        generator.train(data, tuple(steps), seed, keep)
    reached = [checkpoint.step for checkpoint in checkpoints]
    if reached != list(steps):
        raise GeneratorError(f"train made checkpoints at {reached}, not at {list(steps)}.")
    return checkpoints
