"""Every privacy metric compares training people with held-out ones, so a holdout must really have been held out."""

from collections import Counter

import numpy as np
from scipy.stats import beta, binom

from tabfrontier.bench.metrics.near_rows import NearRows
from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.tables.table import Table

LEAST_OVERLAP, PLAIN_OVERLAP = 0.02, 0.5
MOST_NAMESAKES, MOST_SHARED_RECORDS = 0.05, 0.5
MOST_NEAR, NEAR_ROWS = 0.25, 2_000


def check_holdout(train: Table, holdout: Table, people_by_key: bool, what: str) -> None:
    """Equal numbers in the two tables' `people` are one person."""
    known = Counter(train.row_keys())
    is_equal = np.array([key in known for key in holdout.row_keys()])
    problem = _equal_rows(known, is_equal) or _shared_people(train, holdout, people_by_key)
    if problem := problem or _near_rows(train, holdout.take(~is_equal)):
        raise InputError(
            f"{what} overlaps the training rows: {problem}. That would hide a leak. "
            "Hold out people of whom the generator saw no row."
        )


def _equal_rows(known: Counter[bytes], is_equal: np.ndarray) -> str | None:
    """Chance is how often a training row equals another."""
    repeated = sum(count for count in known.values() if count > 1)
    share, chance = is_equal.mean(), repeated / known.total()
    # Repeated rows come in pairs, so they tell only half as much about chance.
    at_most = beta.ppf(0.99, repeated / 2 + 1, (known.total() - repeated) / 2 + 1)
    is_sure = binom.sf(is_equal.sum() - 1, len(is_equal), at_most) < 0.01
    if share - chance > (LEAST_OVERLAP if is_sure else PLAIN_OVERLAP):
        return f"{share:.0%} of its rows are training rows, where chance gives {chance:.0%}"
    return None


def _shared_people(train: Table, holdout: Table, by_key: bool) -> str | None:
    if train.people is None or holdout.people is None:
        return None
    share = np.isin(np.unique(holdout.people), train.people).mean()
    if share > (MOST_NAMESAKES if by_key else MOST_SHARED_RECORDS):
        return f"{share:.0%} of its people have training rows too"
    return None


def _near_rows(train: Table, holdout: Table) -> str | None:
    """Such as training rows that were rounded, or saved again by another program."""
    if not len(holdout):
        return None
    near = NearRows(train)
    marked = near.marks(holdout.at_most(NEAR_ROWS, np.random.default_rng(0)))
    if marked.mean() > near.tolerated + MOST_NEAR and near.is_excess(int(marked.sum()), len(marked)):
        return f"{marked.mean():.0%} of its rows are almost the same as a training row"
    return None
