"""Rows in the making, drawn a column at a time on every core."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, partial

import joblib
import numpy as np
from threadpoolctl import ThreadpoolController

from tabfrontier.adapters.generators.boosted import columns
from tabfrontier.adapters.generators.boosted.columns import Column
from tabfrontier.adapters.generators.boosted.conditional import Conditional, Drawer

Map = Callable[..., Iterator]

CHUNK_ROWS = 2_500

_thread_pools = cache(ThreadpoolController)


@contextmanager
def every_core() -> Iterator[Map]:
    """Each task keeps to one thread and has its own seed, so the rows do not depend on the number of cores."""
    with _thread_pools().limit(limits=1, user_api="blas"), ThreadPoolExecutor(joblib.cpu_count()) as pool:
        yield pool.map


class Rows:
    def __init__(self, table: Sequence[Column], values: np.ndarray, seed: Sequence[int], each: Map) -> None:
        self.values, self._table, self._each = values, table, each
        self.cells = [columns.read(*pair) for pair in zip(table, values.T, strict=True)]
        self._rng = np.random.default_rng(seed)

    def draw(self, models: Iterable[Conditional], where: np.ndarray | None = None) -> None:
        """Draws each model's column anew, in turn: in every row, or in the cells that `where` marks."""
        for model in models:
            rows = np.arange(len(self.values)) if where is None else np.flatnonzero(where[:, model["column"]])
            if len(rows):
                chunks = np.array_split(rows, -(-len(rows) // CHUNK_ROWS))
                draw = partial(self._draw_chunk, Drawer(self._table, model), model["column"])
                list(self._each(draw, chunks, self._rng.spawn(len(chunks))))

    def _draw_chunk(self, drawer: Drawer, index: int, chunk: np.ndarray, rng: np.random.Generator) -> None:
        self.values[chunk, index] = drawn = drawer.draw(self.cells, chunk, rng)
        for kept, new in zip(self.cells[index], columns.read(self._table[index], drawn), strict=True):
            kept[chunk] = new
