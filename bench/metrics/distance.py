"""The protocol's distance, and the metrics that count nearest and identical rows."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from tabfrontier.bench.tables.table import Table

TIE = 1e-9
"""Sums of scaled differences that are equal on paper can differ in their last bits."""
QUERY_BLOCK, POOL_BLOCK = 128, 2048


def blocks(rows: int, size: int) -> Iterator[slice]:
    return (slice(start, start + size) for start in range(0, rows, size))


class Distance:
    """L1 with numbers scaled by the training range. A category mismatch, or a gap against a value, is 1."""

    def __init__(self, train: Table) -> None:
        frame = pd.DataFrame(train.values)
        self._low = frame.min().to_numpy()
        self._range = frame.max().to_numpy() - self._low
        self._numbers = ~train.categorical & (self._range > 0)
        self._matched = ~self._numbers & (frame.nunique(dropna=False).to_numpy() > 1)
        self._categorical = train.categorical

    def nearest(self, queries: Table, pool: Table, *, skip_self: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """Each query's distance to its closest row of `pool`, and that row. Exact, in bounded memory."""
        query_numbers, query_codes = self._prepare(queries)
        pool_numbers, pool_codes = self._prepare(pool)
        gappy = np.isnan(query_numbers).any(axis=0) | np.isnan(pool_numbers).any(axis=0)
        best, best_row = np.full(len(queries), np.inf), np.zeros(len(queries), int)
        for far in blocks(len(pool), POOL_BLOCK):
            far_whole, far_gappy = pool_numbers[far][:, ~gappy].copy(), pool_numbers[far][:, gappy].T.copy()
            for near in blocks(len(queries), QUERY_BLOCK):
                total = cdist(query_numbers[near][:, ~gappy].copy(), far_whole, "cityblock")
                for ours, theirs in zip(query_numbers[near][:, gappy].T, far_gappy, strict=True):
                    difference = np.abs(ours[:, None] - theirs)
                    one_gap = np.isnan(ours)[:, None] != np.isnan(theirs)
                    total += np.where(np.isnan(difference), one_gap, difference)
                if len(query_codes):
                    mismatches = np.zeros(total.shape, np.min_scalar_type(len(query_codes)))
                    for ours, theirs in zip(query_codes[:, near], pool_codes[:, far], strict=True):
                        mismatches += (ours[:, None] != theirs).view(np.uint8)
                    total += mismatches
                if skip_self:
                    total[np.eye(len(total), total.shape[1], k=near.start - far.start, dtype=bool)] = np.inf
                row = total.argmin(axis=1)
                closest = total[np.arange(len(total)), row]
                best_row[near] = np.where(closest < best[near], row + far.start, best_row[near])
                best[near] = np.minimum(closest, best[near])
        return best, best_row

    def to_closest(self, queries: Table, pool: Table) -> np.ndarray:
        return self.nearest(queries, pool)[0]

    def _prepare(self, table: Table) -> tuple[np.ndarray, np.ndarray]:
        numbers = (table.values[:, self._numbers] - self._low[self._numbers]) / self._range[self._numbers]
        matched = table.values[:, self._matched]
        # A number that is constant where present can only differ by being a gap.
        codes = np.where(np.isnan(matched), -1, np.where(self._categorical[self._matched], matched, 0))
        return numbers, np.ascontiguousarray(codes.T, np.int16)


def _won_at_random(distance: Distance, train: Table, holdout: Table, tied: Table) -> float:
    """The share of ties that training rows win when one of the nearest rows is picked at random.

    It is less than their share of all rows, since every tie has a held-out row in it.
    """
    order = np.random.default_rng(0).permutation(len(train) + len(holdout))
    return float(np.mean(order[distance.nearest(tied, train.stack(holdout).take(order))[1]] < len(train)))


def dcr_scores(train: Table, holdout: Table, synthetic: Table) -> dict[str, float]:
    """DCROverfit, and its standard error if people had been dealt to the two sides at random."""
    distance = Distance(train)
    (to_train, train_row), (to_holdout, holdout_row) = (distance.nearest(synthetic, real) for real in (train, holdout))
    margin = to_holdout - to_train
    members, others = train.person_of_row, holdout.person_of_row
    chance = (members.max() + 1) / (members.max() + others.max() + 2)
    nearer, tied = np.mean(margin > TIE), np.abs(margin) <= TIE
    won_ties = chance
    if tied.any() and len(train) != len(holdout):
        won_ties = _won_at_random(distance, train, holdout, synthetic.take(tied))
    overfit, fair = (min(1.0, (1 - nearer - share * tied.mean()) / (1 - chance)) for share in (chance, won_ties))
    # All the rows that are closest to one person change sides together.
    closest = np.where(margin > 0, members[train_row], members.max() + 1 + others[holdout_row])
    shares = np.bincount(closest[np.abs(margin) > TIE]) / len(synthetic)
    return {
        "dcr_overfit": float(overfit),
        "dcr_overfit_fair_ties": float(fair),
        "dcr_overfit_error": float(np.sqrt(chance / (1 - chance) * np.sum(shares**2))),
    }


def dcr_overfit(train: Table, holdout: Table, synthetic: Table) -> float:
    """1 when synthetic rows are no closer to training rows than to fresh ones, 0 when all of them are."""
    return dcr_scores(train, holdout, synthetic)["dcr_overfit"]


def exact_copies(train: Table, rows: Table) -> float:
    """The share of `rows` that equal a training row in every column."""
    known = set(train.row_keys())
    return float(np.mean([key in known for key in rows.row_keys()]))
