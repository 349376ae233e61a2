"""Drives a generator: one training run, every checkpoint, and checked samples."""

import copy
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tabfrontier.bench.plugins.generator import Generator
from tabfrontier.bench.support.errors import GeneratorError
from tabfrontier.bench.support.seeding import seeded
from tabfrontier.bench.tables.codec import Codec
from tabfrontier.bench.tables.table import Table
from tabfrontier.bench.tables.training_data import has_stray_codes


@dataclass(frozen=True)
class Checkpoint:
    generator: Generator
    codec: Codec
    layout: Table
    """The training table's columns, with no rows."""
    step: int
    state: Any
    train_seconds: float = 0.0

    def sample(self, rows: int, seed: int) -> Table:
        self.generator.prepare()
        with seeded(seed):
            raw = np.asarray(self.generator.sample(self.state, rows, seed), dtype=float)
        _check_sample(raw, rows, np.array(self.codec.levels))
        return self.layout.with_values(self.codec.decode(raw, seed))


def _check_sample(raw: np.ndarray, rows: int, levels: np.ndarray) -> None:
    if raw.shape != (rows, len(levels)):
        raise GeneratorError(f"sample returned shape {raw.shape}, not {(rows, len(levels))}.")
    if not np.isfinite(raw).all():
        raise GeneratorError("sample returned values that are NaN or infinite.")
    if has_stray_codes(raw, levels):
        raise GeneratorError("sample returned category codes that are not whole numbers from 0 to levels - 1.")


def train(generator: Generator, table: Table, steps: Sequence[int], seed: int) -> list[Checkpoint]:
    codec = Codec.fit(table)
    data = codec.encode(table, seed)
    layout = table.with_values(table.values[:0].copy())
    checkpoints: list[Checkpoint] = []
    generator.prepare()
    started = time.perf_counter()

    def keep(step: int, state: Any) -> None:
        nonlocal started
        seconds = time.perf_counter() - started
        # Optimizer steps add up; each value of another knob is a fit of its own.
        if checkpoints and generator.knob == "step":
            seconds += checkpoints[-1].train_seconds
        checkpoints.append(Checkpoint(generator, codec, layout, int(step), copy.deepcopy(state), seconds))
        started = time.perf_counter()

    with seeded(seed):
        generator.train(data, tuple(steps), seed, keep)
    reached = [checkpoint.step for checkpoint in checkpoints]
    if reached != list(steps):
        raise GeneratorError(f"train made checkpoints at {reached}, not at {list(steps)}.")
    return checkpoints
