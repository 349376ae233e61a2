"""Draws the cells that rows lack, given the cells that they have.

Columns that come after a row's last given one are simply drawn along the chain. For those before it, the row starts
from a similar one in a pool of drawn rows, and each cell is drawn again given all the others (Gibbs sampling). The
cost therefore does not depend on how rare the given values are.
"""

import numpy as np

from tabfrontier.adapters.generators.boosted import columns
from tabfrontier.adapters.generators.boosted.chain import Chain
from tabfrontier.adapters.generators.boosted.columns import SCORE
from tabfrontier.adapters.generators.boosted.rows import Rows, every_core

NEIGHBOURS = 10
MOST_NEIGHBOUR_SHARE = 0.02
MISMATCH = 4.0
"""The squared distance between two categories, where that between numbers is in normal scores."""
SWEEPS = 5
"""For a row with no exact match in the pool. A match is a true draw already, and one sweep makes it a new row."""
BLOCK_CELLS = 2_000_000


def _distances(scores: np.ndarray, pool: np.ndarray, is_category: np.ndarray) -> np.ndarray:
    """(rows, pool): squared, over the cells that each row of `scores` has."""
    known = ~np.isnan(scores)
    used = known.any(axis=0) & ~is_category
    ours, theirs = np.nan_to_num(scores[:, used]), pool[:, used]
    distances = (ours**2).sum(axis=1, keepdims=True) - 2 * ours @ theirs.T + known[:, used] @ (theirs**2).T
    for index in np.flatnonzero(known.any(axis=0) & is_category):
        distances += MISMATCH * (known[:, index, None] & (scores[:, index, None] != pool[:, index]))
    return distances


def _similar(
    scores: np.ndarray, pool: np.ndarray, is_category: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """A row of the pool for each row, and whether it matches exactly. Equal rows share out their matches."""
    _, group, counts = np.unique(np.nan_to_num(scores, nan=np.inf), axis=0, return_inverse=True, return_counts=True)
    groups = np.split(np.argsort(group, kind="stable"), counts.cumsum()[:-1])
    picks, is_exact = np.zeros(len(scores), int), np.zeros(len(scores), bool)
    step = BLOCK_CELLS // len(pool) + 1
    for block in (groups[at : at + step] for at in range(0, len(groups), step)):
        for rows, distances in zip(block, _distances(scores[[g[0] for g in block]], pool, is_category), strict=True):
            near = np.flatnonzero(distances < 1e-10)
            is_exact[rows] = len(near) >= NEIGHBOURS
            if len(near) < NEIGHBOURS:
                count = max(NEIGHBOURS, min(len(rows), int(MOST_NEIGHBOUR_SHARE * len(pool))))
                reach = min(np.partition(distances, count)[count], distances.min() + MISMATCH / 2)
                near = np.flatnonzero(distances <= reach)
            picks[rows] = rng.permutation(np.resize(rng.permutation(near), len(rows)))
    return picks, is_exact


def _moves(differences: np.ndarray, pool: np.ndarray) -> np.ndarray:
    """How far a linear regression says that the other scores move, when the known ones move by `differences`."""
    precision = np.linalg.inv(np.atleast_2d(np.cov(pool.T)) + 1e-3 * np.eye(pool.shape[1]))
    patterns, pattern, counts = np.unique(np.isnan(differences), axis=0, return_inverse=True, return_counts=True)
    pulls, moves = np.nan_to_num(differences) @ precision, np.zeros(differences.shape)
    for free, rows in zip(patterns, np.split(np.argsort(pattern), counts.cumsum()[:-1]), strict=True):
        moves[np.ix_(rows, free)] = -np.linalg.solve(precision[np.ix_(free, free)], pulls[np.ix_(rows, free)].T).T
    return moves


def _start(chain: Chain, given: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """First values for the empty cells, and which rows had an exact match."""
    table, pool = chain["columns"], columns.scores(chain["columns"], chain["pool"])
    is_category = np.array([columns.is_category(column) for column in table])
    scores = np.where(np.isnan(given), np.nan, columns.scores(table, np.nan_to_num(given)))
    picks, is_exact = _similar(scores, pool, is_category, rng)
    values, loose = chain["pool"][picks], np.flatnonzero(~is_exact)
    if len(loose):
        moved = pool[picks[loose]] + _moves(scores[loose] - pool[picks[loose]], pool)
        for index in np.flatnonzero(~is_category):
            values[loose, index] = columns.from_scale(table[index], SCORE, moved[:, index])
    return values, is_exact


def fill(chain: Chain, given: np.ndarray, seed: int) -> np.ndarray:
    order = np.array([model["column"] for model in chain["links"]])
    is_free, is_trailing = np.isnan(given), np.zeros(given.shape, bool)
    is_trailing[:, order[::-1]] = np.logical_and.accumulate(is_free[:, order[::-1]], axis=1)
    is_inner = is_free & ~is_trailing
    values, sweeps = np.nan_to_num(given), np.zeros(len(given), int)
    with every_core() as each:
        if len(hard := np.flatnonzero(is_inner.any(axis=1))):
            start, is_exact = _start(chain, given[hard], np.random.default_rng([seed, 8]))
            values[hard] = np.where(is_free[hard], start, given[hard])
            sweeps[hard] = np.where(is_exact | (is_free[hard].sum(axis=1) == 1), 1, SWEEPS)
        rows = Rows(chain["columns"], values, [seed, 9], each)
        for left in range(sweeps.max(initial=0), 0, -1):
            cells = (is_free if left > 1 else is_inner) & (sweeps >= left)[:, None]
            rows.draw([chain["given_all"][index] for index in order], cells)
        rows.draw(chain["links"], is_trailing)
        rows.draw([chain["given_all"][index] for index in chain["redrawn"]], is_free)
    return rows.values
