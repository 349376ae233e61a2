"""The default generator: DiffICL, the boosted chain or half of the rows from each, by the size of the table."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from tabfrontier.adapters.generators.boosted import Boosted
from tabfrontier.adapters.generators.boosted.rows import CHUNK_ROWS, Map, every_core
from tabfrontier.adapters.generators.difficl.generator import MAX_COLUMNS, DiffICL
from tabfrontier.bench.plugins.generator import Generator, OnCheckpoint
from tabfrontier.bench.support import plain_data
from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.tables.training_data import TrainingData

LEAST_BOOSTED_ROWS = 60
"""With fewer, held-out rows are too few to tell the chain what is luck."""
MOST_DIFFICL_ROWS = 500
"""With more, the table teaches as much as pretraining did."""


@contextmanager
def _one_thread_a_task() -> Iterator[Map]:
    import torch

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with every_core() as each:
            yield each
    finally:
        torch.set_num_threads(threads)


class _ChunkedDiffICL(DiffICL):
    """Sums round differently on another number of threads, so each chunk of rows gets one thread to itself."""

    def train(self, data: TrainingData, steps: Sequence[int], seed: int, checkpoint: OnCheckpoint) -> None:
        with _one_thread_a_task():
            super().train(data, steps, seed, checkpoint)

    def sample(self, state: Any, rows: int, seed: int) -> np.ndarray:
        draw = partial(super().sample, state)
        return self._in_chunks(lambda chunk, its_seed: draw(len(chunk), its_seed), np.arange(rows), seed)

    def fill(self, state: Any, given: np.ndarray, seed: int) -> np.ndarray:
        return self._in_chunks(partial(super().fill, state), given, seed)

    @staticmethod
    def _in_chunks(draw: Callable[[np.ndarray, int], np.ndarray], rows: np.ndarray, seed: int) -> np.ndarray:
        chunks = np.array_split(rows, -(-len(rows) // CHUNK_ROWS))
        seeds = np.random.default_rng([seed, 11]).integers(2**31, size=len(chunks)).tolist()
        with _one_thread_a_task() as each:
            return np.concatenate(list(each(draw, chunks, seeds)))


def choose(data: TrainingData) -> list[str]:
    rows, columns = data.values.shape
    if rows > MOST_DIFFICL_ROWS or columns > MAX_COLUMNS:
        return ["boosted"]
    return ["boosted", "difficl"] if rows >= LEAST_BOOSTED_ROWS else ["difficl"]


class Auto(Generator):
    """The boosted chain, joined by DiffICL on small tables. A state has the state of each member that was chosen."""

    knob = "% of the table"
    steps = (30, 60, 100)
    separate_fits = True
    holds_rows = True
    """Until `train` or `load` has found that DiffICL is no member."""

    def __init__(self) -> None:
        self._members: dict[str, Generator] = {"boosted": Boosted(), "difficl": _ChunkedDiffICL(target_head=True)}

    def revision(self) -> str:
        return "-".join(["1", *(member.revision() for member in self._members.values())])

    def _settle(self, names: Sequence[str]) -> None:
        self.holds_rows = any(self._members[name].holds_rows for name in names)

    def train(self, data: TrainingData, steps: Sequence[int], seed: int, checkpoint: OnCheckpoint) -> None:
        if steps[-1] > 100:
            raise InputError("The step of auto is the percentage of the table that it learns from: 100 at most.")
        self._settle(names := choose(data))
        for step in steps:
            checkpoint(step, {name: self._state(name, data, step, seed) for name in names})

    def _state(self, name: str, data: TrainingData, step: int, seed: int) -> Any:
        states = []
        self._members[name].train(data, [step], seed, lambda _, state: states.append(state))
        return states[0]

    def _share_out(self, state: Any, rows: int, seed: int, draw: Callable[[str, np.ndarray], np.ndarray]) -> np.ndarray:
        """Deals the rows evenly among the members, at random."""
        rng = np.random.default_rng([seed, 10])
        shares = np.array_split(rng.permutation(rows), len(state))
        drawn = [
            draw(name, share) for name, share in zip(rng.permutation(list(state)), shares, strict=True) if len(share)
        ]
        return np.concatenate(drawn)[np.argsort(np.concatenate(shares))]

    def sample(self, state: Any, rows: int, seed: int) -> np.ndarray:
        return self._share_out(
            state, rows, seed, lambda name, share: self._members[name].sample(state[name], len(share), seed)
        )

    def fill(self, state: Any, given: np.ndarray, seed: int) -> np.ndarray:
        return self._share_out(
            state, len(given), seed, lambda name, share: self._members[name].fill(state[name], given[share], seed)
        )

    def save(self, state: Any, folder: Path) -> None:
        plain_data.save(list(state), folder / "members.npz")
        for name, member_state in state.items():
            (folder / name).mkdir()
            self._members[name].save(member_state, folder / name)

    def load(self, folder: Path) -> Any:
        self._settle(names := plain_data.load(folder / "members.npz"))
        return {name: self._members[name].load(folder / name) for name in names}
