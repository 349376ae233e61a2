"""Rows that leave the harness: sampled from a checkpoint, with copies of real rows withheld."""

import hashlib
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tabfrontier.bench.support.errors import GeneratorError
from tabfrontier.bench.synthesis.checkpoints import Checkpoint
from tabfrontier.bench.tables.table import Table

COMMON = 5
"""A row that this many real rows share describes no one in particular."""
COARSE_SHARE = 0.05
REDRAWS = 30


def _hashes(table: Table) -> np.ndarray:
    return np.frombuffer(b"".join(hashlib.blake2b(key, digest_size=8).digest() for key in table.row_keys()), np.uint64)


@dataclass(frozen=True)
class RowGuard:
    private: np.ndarray
    """Hashes of the real rows that no output may hold."""
    is_coarse: bool = False

    @classmethod
    def fit(cls, real: Table) -> "RowGuard":
        hashes, counts = np.unique(_hashes(real), return_counts=True)
        private = hashes[counts < COMMON]
        # If even shuffled columns often spell a real row, matches are chance. Withholding them would
        # distort the table, and give the real rows away by their absence.
        rng = np.random.default_rng(0)
        shuffled = rng.permuted(real.values[rng.integers(len(real), size=5_000)], axis=0)
        is_coarse = bool(np.isin(_hashes(real.with_values(shuffled)), private).mean() > COARSE_SHARE)
        return cls(private[:0] if is_coarse else private, is_coarse)

    def allows(self, rows: Table) -> np.ndarray:
        return ~np.isin(_hashes(rows), self.private)


class Release(NamedTuple):
    table: Table
    notes: list[str]


def release(checkpoint: Checkpoint, rows: int, seed: int, guard: RowGuard) -> Release:
    table = checkpoint.sample(rows, seed)
    counts = checkpoint.generator.sample_counts()
    counted = [", ".join(f"{name.replace('_', ' ')}: {count:,g}" for name, count in counts.items()).capitalize() + "."]
    table, notes = _withhold_copies(checkpoint, table, seed, guard)
    return Release(table, counted * bool(counts) + notes)


def _withhold_copies(checkpoint: Checkpoint, table: Table, seed: int, guard: RowGuard) -> Release:
    if checkpoint.generator.control:
        return Release(table, ["This generator is a control for testing the metrics. Do not share its rows."])
    if guard.is_coarse:
        return Release(table, ["The columns allow so few combinations that some rows equal real ones by chance."])
    to_replace = np.flatnonzero(~guard.allows(table))
    notes = [f"{len(to_replace):,} drawn rows equalled a real row and were drawn again."] if len(to_replace) else []
    for redraw_seed in np.random.SeedSequence(seed).generate_state(REDRAWS) // 2:
        if not len(to_replace):
            break
        spare = checkpoint.sample(max(100, 2 * len(to_replace)), int(redraw_seed))
        fresh = spare.values[guard.allows(spare)][: len(to_replace)]
        table.values[to_replace[: len(fresh)]] = fresh
        to_replace = to_replace[len(fresh) :]
    if len(to_replace):
        raise GeneratorError("The generator keeps reproducing real rows. Choose another generator or step.")
    return Release(table, notes)
