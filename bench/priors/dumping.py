"""A prior's draws as tasks for a dump: features with no gaps, one target, and a split."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice

import numpy as np
from scipy.stats import rankdata

from tabfrontier.bench.plugins.prior_spec import PriorSpec
from tabfrontier.bench.priors.draws import Draw
from tabfrontier.bench.runs.executors import Executor
from tabfrontier.bench.support.errors import GeneratorError
from tabfrontier.bench.support.progress import counting
from tabfrontier.bench.tables.corpora.dumps import Layout, Tasks
from tabfrontier.bench.tables.table import Table

USUAL, MOST_DUMPED = Layout(150, 5, 2), 10_000_000
"""The layout is nanoTabPFN's."""
BLOCK_CELLS, BLOCKS_AT_ONCE, TRIES = 2**17, 64, 50
LEAST_NUMBERS = 10
"""A column with fewer values is no target for regression."""
TRAINING_SHARES = (0.1, 0.9)


def _filled(column: np.ndarray, is_label: bool) -> np.ndarray:
    """Gaps take the commonest label, or the median. Numbers are standardised, so that float32 can hold them."""
    known = column[~np.isnan(column)]
    if not len(known):
        return np.zeros_like(column)
    if is_label:
        return np.nan_to_num(column, nan=float(np.bincount(known.astype(int)).argmax()))
    scale = np.abs(known).max() or 1
    numbers = np.nan_to_num(column / scale, nan=np.median(known / scale))
    return (numbers - numbers.mean()) / numbers.std() if np.ptp(numbers) else np.zeros_like(column)


def _target(table: Table, classes: int, rng: np.random.Generator) -> int | None:
    """The prior's own if it can serve. Otherwise any column that can, and one without gaps if there is one."""
    distinct = np.array([len(np.unique(column[~np.isnan(column)])) for column in table.values.T])
    can_serve = distinct > 1 if classes else (distinct >= LEAST_NUMBERS) & ~table.categorical
    if table.target is not None and can_serve[table.target]:
        return table.target
    gaps = np.isnan(table.values).sum(axis=0)
    return min(rng.permutation(np.flatnonzero(can_serve)).tolist(), key=gaps.__getitem__, default=None)


def _as_classes(column: np.ndarray, is_label: bool, classes: int, rng: np.random.Generator) -> np.ndarray:
    """Few values are kept. More are merged into classes of about equal size: neighbours, or labels at random."""
    values, codes = np.unique(column, return_inverse=True)
    if len(values) > classes:
        order = rng.permutation(len(values))[codes] if is_label else codes
        codes = np.unique((rankdata(order) - 0.5) * classes // len(column), return_inverse=True)[1]
    return rng.permutation(codes.max() + 1)[codes]


def _task(prior: PriorSpec, layout: Layout, widths: Sequence[int], seed: int, number: int) -> Tasks:
    rng = np.random.default_rng([seed, number, 0])
    for attempt in range(1, TRIES + 1):
        table = Draw(prior, (layout.rows, int(rng.choice(widths)) + 1), (seed, number, attempt)).table()
        if len(table.names) < 2 or (target := _target(table, layout.classes, rng)) is None:
            continue
        # Shuffled, since a prior may write its rows in order, and loaders split them by position.
        columns = np.array(list(map(_filled, rng.permutation(table.values).T, table.categorical)))
        y, is_label = columns[target], table.categorical
        y = _as_classes(y, is_label[target], layout.classes, rng) if layout.classes else y
        if np.ptp(y):
            features, padding = len(columns) - 1, (0, layout.features + 1 - len(columns))
            x = np.pad(np.delete(columns, target, axis=0).T, [(0, 0), padding]).astype(np.float32)
            split = np.rint(rng.uniform(*TRAINING_SHARES) * layout.rows)
            are_labels = np.pad(np.delete(is_label, target), padding)
            return Tasks(x, y.astype(np.float32), np.array(features), split, are_labels)
    wanted = "varies" if layout.classes else f"holds {LEAST_NUMBERS} different numbers"
    raise GeneratorError(f"None of {TRIES} draws has a feature, and a column for the target that {wanted}.")


def _block(prior: PriorSpec, layout: Layout, widths: Sequence[int], seed: int, numbers: range) -> Tasks:
    return Tasks(*map(np.stack, zip(*(_task(prior, layout, widths, seed, each) for each in numbers), strict=True)))


def draw_tasks(
    prior: PriorSpec, tables: int, layout: Layout, widths: Sequence[int], seed: int, executor: Executor
) -> Iterator[Tasks]:
    """In order, and only a few blocks ahead of their reader. Each table asks for one of `widths` features."""
    size = int(np.clip(BLOCK_CELLS // (layout.rows * layout.features), 1, 50))
    blocks = (range(start, min(start + size, tables)) for start in range(0, tables, size))
    with executor.opened() as workers, counting("Drawing tables", tables) as count:
        while some := list(islice(blocks, BLOCKS_AT_ONCE)):
            for block in workers.map_or_raise(partial(_block, prior, layout, widths, seed), some, "The prior", 1):
                count.done += len(block.y)
                yield block
