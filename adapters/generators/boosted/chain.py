"""The columns in an order, each drawn given those before it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tabfrontier.adapters.generators.boosted import columns, conditional
from tabfrontier.adapters.generators.boosted.columns import SCORE, Column
from tabfrontier.adapters.generators.boosted.conditional import Conditional, Drawer
from tabfrontier.adapters.generators.boosted.rows import CHUNK_ROWS, Rows, every_core
from tabfrontier.adapters.generators.boosted.trees import PARTS, Folds
from tabfrontier.bench.support.progress import track
from tabfrontier.bench.tables.limits import MIN_ROWS_TO_TRAIN
from tabfrontier.bench.tables.training_data import TrainingData

Chain = dict[str, Any]
"""The `columns`, the `links` in order, each column `given_all` the others, those `redrawn` so, and a `pool` of rows."""

MOST_ROWS, MOST_CELLS = 50_000, 2_000_000
POOL_ROWS, POOL_CELLS = (1_000, 20_000), 500_000
LEAST_INPUTS, MOST_PAIRS = 24, 6_000
"""In a wide table, a column is drawn given only those that go with it most."""
MOST_REDRAWN, FEW_VALUES = 3, 12
LOST_SKILL = 0.03


def _learned_from(data: TrainingData, percent: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Shuffled rows, and their people numbered from 0. One seed's are nested, so the knob alone moves the frontier."""
    people = np.arange(len(data.values)) if data.people is None else np.unique(data.people, return_inverse=True)[1]
    people = rng.permutation(people.max() + 1)[people]
    rows = rng.permutation(np.flatnonzero(people < max(MIN_ROWS_TO_TRAIN, percent / 100 * (people.max() + 1))))
    rows = rows[: min(MOST_ROWS, MOST_CELLS // len(data.levels))]
    return data.values[rows], np.unique(people[rows], return_inverse=True)[1]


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


def _order(table: Sequence[Column], given_all: Sequence[Conditional], target: int | None) -> list[int]:
    """Categories first, from the fewest levels. Then numbers, ending with those that the rest decide most."""
    return sorted(
        range(len(table)),
        key=lambda i: (
            (0, len(table[i]["counts"]))
            if columns.is_category(table[i])
            else (1 + (i == target), given_all[i]["skill"])
        ),
    )


def _worth_redrawing(table: Sequence[Column], given_all: Sequence[Conditional], drawn: Rows) -> list[int]:
    """Columns of few values that the others predict clearly worse in drawn rows than in real ones, the worst last."""
    rows = np.arange(min(len(drawn.values), CHUNK_ROWS))
    lost = {
        model["column"]: model["skill"] - Drawer(table, model).skill(drawn.cells, rows)
        for column, model in zip(table, given_all, strict=True)
        if len(column["atoms"]) <= FEW_VALUES and not np.isnan(column["atoms"]).any()
    }
    return [index for index in sorted(lost, key=lost.__getitem__) if lost[index] > LOST_SKILL][-MOST_REDRAWN:]


def fit(data: TrainingData, percent: int, seed: int) -> Chain:
    rng = np.random.default_rng([seed, 6])
    values, people = _learned_from(data, percent, rng)
    width, parts, seeds = len(data.levels), people % PARTS, rng.integers(2**30, size=len(data.levels) + 1).tolist()
    with every_core() as each:
        table = _describe(values, data.levels, people)
        cells = [columns.read(*pair) for pair in zip(table, values.T, strict=True)]
        scores = columns.scores(table, values)
        relevance = np.abs(_correlation(scores)) + np.abs(_correlation(np.abs(scores)))

        most_inputs = max(LEAST_INPUTS, MOST_PAIRS // width)

        def fit_one(index: int, others: Sequence[int]) -> Conditional:
            ranked = sorted(others, key=lambda other: -relevance[index, other])[:most_inputs]
            folds = Folds(parts, seeds[index], is_thorough=index == data.target and len(others) == width - 1)
            return conditional.fit(table, cells, index, ranked, folds)

        others = (np.delete(np.arange(width), index) for index in range(width))
        given_all = list(track(each(fit_one, range(width), others), "Columns", width))
        order = _order(table, given_all, data.target)
        earlier = (order[:place] for place in range(width - 1))
        links = [*track(each(fit_one, order[:-1], earlier), "Links of the chain", width - 1), given_all[order[-1]]]

        pool_rows = min(np.clip(4 * len(values), *POOL_ROWS), POOL_CELLS // width)
        pool = Rows(table, np.zeros((pool_rows, width)), seeds[-1:], each)
        pool.draw(links)
        redrawn = [index for index in _worth_redrawing(table, given_all, pool) if index != data.target]
        if data.target is not None and [*order, *redrawn][-1] != data.target:
            redrawn.append(data.target)
        pool.draw(given_all[index] for index in redrawn)
    return {"columns": table, "links": links, "given_all": given_all, "redrawn": redrawn, "pool": pool.values}


def sample(chain: Chain, count: int, seed: int) -> np.ndarray:
    with every_core() as each:
        rows = Rows(chain["columns"], np.zeros((count, len(chain["columns"]))), [seed, 7], each)
        rows.draw(chain["links"] + [chain["given_all"][index] for index in chain["redrawn"]])
    return rows.values
