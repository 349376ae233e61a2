"""The columns in an order, each drawn given those before it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import joblib
import numpy as np
from threadpoolctl import threadpool_limits

from tabfrontier.adapters.generators.boosted import columns, conditional
from tabfrontier.adapters.generators.boosted.columns import SCORE, Cells, Column
from tabfrontier.adapters.generators.boosted.conditional import Conditional, Drawer
from tabfrontier.adapters.generators.boosted.trees import PARTS, Folds
from tabfrontier.bench.tables.training_data import TrainingData

Chain = dict[str, Any]
Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]

MOST_ROWS, MOST_CELLS = 50_000, 2_000_000
LEAST_PEOPLE = 5
CHUNK_ROWS = 2_500
POOL_ROWS, POOL_CELLS = (1_000, 20_000), 500_000


@contextmanager
def every_core() -> Iterator[Map]:
    """Each task keeps to one thread and has its own seed, so the rows do not depend on the number of cores."""
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(joblib.cpu_count()) as pool:
        yield pool.map


def _describe(values: np.ndarray, levels: Sequence[int], people: np.ndarray) -> list[Column]:
    table = [
        columns.describe_category(column, count, np.empty(0)) if count else columns.describe_number(column, people)
        for column, count in zip(values.T, levels, strict=True)
    ]
    scores = columns.scores(table, values)
    # The second pass lines each category up against the others' new orders.
    for index in np.tile(np.flatnonzero(np.array(levels) > 2), 2):
        others = np.delete(scores, index, axis=1)[:, :100]
        table[index] = columns.describe_category(values[:, index], levels[index], others)
        scores[:, index] = columns.read(table[index], values[:, index]).scaled[:, SCORE]
    return table


def _correlation(values: np.ndarray) -> np.ndarray:
    standard = (values - values.mean(axis=0)) / values.std(axis=0).clip(1e-6)
    return standard.T @ standard / len(values)


def _order(table: Sequence[Column], correlation: np.ndarray) -> list[int]:
    """Categories first, then numbers, and of each those with the fewest pieces."""
    return sorted(
        range(len(table)), key=lambda index: (not columns.is_category(table[index]), len(table[index]["counts"]))
    )


def fit(data: TrainingData, percent: int, seed: int) -> Chain:
    """On `percent` of the people. Those of one seed are nested, so that the knob alone moves the frontier."""
    rng = np.random.default_rng([seed, 6])
    people = np.arange(len(data.values)) if data.people is None else np.unique(data.people, return_inverse=True)[1]
    people = rng.permutation(people.max() + 1)[people]
    rows = rng.permutation(np.flatnonzero(people < max(LEAST_PEOPLE, percent / 100 * (people.max() + 1))))
    rows = rows[: min(MOST_ROWS, MOST_CELLS // len(data.levels))]
    values, people = data.values[rows], np.unique(people[rows], return_inverse=True)[1]
    with every_core() as each:
        table = _describe(values, data.levels, people)
        cells = [columns.read(*pair) for pair in zip(table, values.T, strict=True)]
        scores = columns.scores(table, values)
        correlation = _correlation(scores)
        relevance = np.abs(correlation) + np.abs(_correlation(np.abs(scores)))
        order = _order(table, correlation)

        def fit_one(task: tuple[int, list[int]]) -> Conditional:
            index, others = task
            ranked = sorted(others, key=lambda other: -relevance[index, other])
            is_thorough = index == data.target and len(others) == len(table) - 1
            folds = Folds(people % PARTS, (seed + PARTS * index) % 2**30, is_thorough)
            return conditional.fit(table, cells, index, ranked, folds)

        tasks = [(index, order[:place]) for place, index in enumerate(order)]
        tasks += [(index, [other for other in order if other != index]) for index in order[:-1]]
        models = list(each(fit_one, tasks))
    links = models[: len(order)]
    chain = {"columns": table, "links": links, "given_all": [*models[len(order) :], links[-1]], "target": data.target}
    pool_rows = min(np.clip(4 * len(rows), *POOL_ROWS), POOL_CELLS // len(table))
    return chain | {"pool": sample(chain, pool_rows, int(rng.integers(2**31)))}


class Rows:
    """Rows in the making."""

    def __init__(self, table: Sequence[Column], values: np.ndarray, seed: Sequence[int], each: Map) -> None:
        self.values, self._table, self._each = values, table, each
        self._cells: list[Cells] = [columns.read(*pair) for pair in zip(table, values.T, strict=True)]
        self._rng = np.random.default_rng(seed)

    def draw(self, model: Conditional, rows: np.ndarray) -> None:
        """Draws the model's column anew in these rows."""
        if not len(rows):
            return
        index, drawer = model["column"], Drawer(self._table, model)

        def draw_chunk(task: tuple[np.ndarray, np.random.Generator]) -> None:
            chunk, rng = task
            self.values[chunk, index] = drawn = drawer.draw(self._cells, chunk, len(chunk), rng)
            for kept, new in zip(self._cells[index], columns.read(self._table[index], drawn), strict=True):
                kept[chunk] = new

        chunks = np.array_split(rows, -(-len(rows) // CHUNK_ROWS))
        list(self._each(draw_chunk, zip(chunks, self._rng.spawn(len(chunks)), strict=True)))

    def complete(self, chain: Chain, along_chain: np.ndarray, is_free: np.ndarray) -> None:
        """Draws the cells `along_chain`, and then any free target once more, given all the other columns."""
        for model in chain["links"]:
            self.draw(model, np.flatnonzero(along_chain[:, model["column"]]))
        for model in chain["given_all"]:
            if model["column"] == chain["target"]:
                self.draw(model, np.flatnonzero(is_free[:, model["column"]]))


def sample(chain: Chain, count: int, seed: int) -> np.ndarray:
    everything = np.ones((count, len(chain["columns"])), bool)
    with every_core() as each:
        rows = Rows(chain["columns"], np.zeros(everything.shape), [seed, 7], each)
        rows.complete(chain, everything, everything)
    return rows.values
