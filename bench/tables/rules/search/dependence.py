"""Columns that are, but for rounding, a linear function of others. On logarithms, that finds products."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular

from tabfrontier.bench.tables.rules.search.one_hot import as_bits

SPARE_ROWS = 12
"""A fit needs this many more rows than it has columns."""
NEIGHBOURS = 40
"""A column with gaps is compared with this many others: the closest by position and by correlation."""
FLOOR = 1e-13
"""Of a column's variance. Arithmetic on correlations cannot see less."""
MOST_NOISE = 0.05
"""Of a column's variance. A fit that leaves more is no equation, however coarse the columns are."""


class Block(NamedTuple):
    """Cells with no gap among them."""

    rows: np.ndarray
    columns: np.ndarray


def dependent_sets(values: np.ndarray, errors: np.ndarray) -> Iterator[tuple[int, ...]]:
    """Sets of columns of which each follows from the rest. `errors` are half of each cell's last digit."""
    seen = set()
    for rows, columns in _blocks(values):
        block = values[np.ix_(rows, columns)]
        varies = block.min(axis=0) < block.max(axis=0)
        block, columns = block[:, varies], columns[varies]
        if len(columns) < 2:
            continue
        block = block - block.mean(axis=0)
        spread = block.std(axis=0)
        block /= spread
        noise = ((errors[np.ix_(rows, columns)] / spread) ** 2).mean(axis=0) + FLOOR
        for members in _eliminate(block, noise):
            if (found := tuple(sorted(columns[members].tolist()))) not in seen:
                seen.add(found)
                yield found


def _blocks(values: np.ndarray) -> Iterator[Block]:
    """One with as many columns as will fit, and one round each column that it lacks."""
    present = ~np.isnan(values)
    counts, width = present.sum(axis=0), values.shape[1]
    bits = [as_bits(rows) for rows in present.T]

    def grow(order: np.ndarray, share: float, most: int) -> Block:
        rows = bits[order[0]]
        columns: list[int] = []
        least = share * rows.bit_count()
        for each in order.tolist():
            if (rows & bits[each]).bit_count() >= max(least, 1.2 * len(columns) + SPARE_ROWS) and len(columns) < most:
                rows &= bits[each]
                columns.append(each)
        return Block(np.flatnonzero(present[:, columns].all(axis=1)), np.sort(columns).astype(int))

    main = grow(np.argsort(-counts, kind="stable"), 0.25, width)
    if len(main.columns) > 1:
        yield main
    lacking = np.setdiff1d(np.flatnonzero(counts >= SPARE_ROWS), main.columns)
    centred = np.nan_to_num(values - np.nansum(values, axis=0) / np.maximum(counts, 1))
    centred /= np.linalg.norm(centred, axis=0) + 1e-300
    done = set()
    for each, alike in zip(lacking, np.abs(centred[:, lacking].T @ centred), strict=True):
        rank = np.minimum(np.argsort(np.argsort(-alike)) + 0.5, 2 * np.abs(np.arange(width) - each))
        block = grow(np.argsort(rank, kind="stable")[: 2 * NEIGHBOURS], 0.1, NEIGHBOURS)
        if len(block.columns) > 1 and block.columns.tobytes() not in done:
            done.add(block.columns.tobytes())
            yield Block(block.rows[:300], block.columns)


def _eliminate(block: np.ndarray, noise: np.ndarray) -> Iterator[np.ndarray]:
    """Goes through the columns, and fits each on the earlier ones that do not follow from others."""
    rows, width = block.shape
    ridged = block.T @ block / rows + FLOOR * width * np.eye(width)
    weights = np.linalg.inv(ridged)
    # One inverse fits every column on all the others, and shows that most blocks hold nothing.
    if (
        np.diag(weights) ** -1 > np.minimum((weights / np.diag(weights)).T ** 2 @ noise + FLOOR * width**2, MOST_NOISE)
    ).all():
        return
    factor, basis = np.zeros((width, width)), [0]
    relations: list[np.ndarray] = []
    factor[0, 0] = 1
    for each in range(1, width):
        lower = factor[: len(basis), : len(basis)]
        along = solve_triangular(lower, ridged[basis, each], lower=True, check_finite=False)
        slopes = solve_triangular(lower, along, lower=True, trans="T", check_finite=False)
        left = max(ridged[each, each] - along @ along, FLOOR)
        allowed = noise[each] + slopes**2 @ noise[basis] + 2 * FLOOR * width * (1 + slopes @ slopes)
        if left <= min(allowed, MOST_NOISE):
            relation = _prune(ridged, [*basis, each], left / max(rows - len(basis), 1))
            if (size := np.count_nonzero(relation)) > 1:
                # With as many terms as there are different rows, anything fits.
                if (
                    len(np.unique((block @ ((relation != 0) * np.sqrt(np.arange(width) + np.pi))).round(9)))
                    < size + SPARE_ROWS / 2
                ):
                    continue
                relations.append(_shorten(relation, relations))
                yield np.flatnonzero(relations[-1])
                continue
        factor[len(basis), : len(basis) + 1] = [*along, np.sqrt(left)]
        basis.append(each)


def _prune(correlation: np.ndarray, members: list[int], variance: float) -> np.ndarray:
    """The weights of a fit of the last member, without the terms that do nothing for it."""
    *terms, last = members
    inverse = np.linalg.inv(correlation[np.ix_(terms, terms)])
    slopes, kept = inverse @ correlation[terms, last], np.ones(len(terms), bool)
    while kept.any():
        gains = np.where(kept, slopes**2 / np.where(kept, np.diag(inverse), 1), np.inf)
        if gains.min() > 20 * variance:
            break
        # In a wide table most terms are idle, and go at once.
        idle = np.argsort(gains)[: max(1, int((gains < 4 * variance).sum()) - 15)]
        kept[idle] = False
        step = np.linalg.solve(inverse[np.ix_(idle, idle)], inverse[idle]).T
        slopes, inverse = slopes - step @ slopes[idle], inverse - step @ inverse[idle]
    relation = np.zeros(len(correlation))
    relation[terms], relation[last] = slopes * kept, -1
    return relation


def _shorten(relation: np.ndarray, earlier: list[np.ndarray]) -> np.ndarray:
    """total = a + b + tax becomes total = net + tax, if net = a + b."""
    for other in reversed(earlier):
        shared = np.flatnonzero(relation * other)
        for each in shared if 2 * len(shared) > np.count_nonzero(other) else ():
            shorter = relation - relation[each] / other[each] * other
            shorter[np.abs(shorter) < 0.02 * np.abs(relation)] = 0
            if 1 < np.count_nonzero(shorter) < np.count_nonzero(relation):
                relation = shorter
                break
    return relation
