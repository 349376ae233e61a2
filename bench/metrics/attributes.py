"""Attribute inference: does knowing the rest of a person's row reveal one column, more than for a stranger?"""

import numpy as np

from tabfrontier.bench.metrics.membership import one_row_each
from tabfrontier.bench.metrics.neighbours import Neighbours, Ranks
from tabfrontier.bench.tables.table import Table

MAX_PEOPLE, MAX_SECRETS, MAX_SYNTHETIC = 1_000, 6, 100_000
CLOSE_ENOUGH = 0.025
"""A guess at a number is right within this much of its rank."""


def _without(table: Table, column: int) -> Table:
    kept = [index for index in range(len(table.names)) if index != column]
    return Table(table.values[:, kept], tuple(table.names[i] for i in kept), tuple(table.labels[i] for i in kept))


def attribute_risk(train: Table, holdout: Table, synthetic: Table, seed: int) -> dict[str, float]:
    """The attacker copies the secret from the nearest synthetic row, as in Anonymeter (arXiv 2211.10459).

    What it gets right for held-out people is knowledge of the population. The risk is the share of the
    remaining guesses that it gets right for training people.
    """
    rng = np.random.default_rng(seed)
    members, others = (one_row_each(real, MAX_PEOPLE, rng) for real in (train, holdout))
    people, synthetic = members.stack(others), synthetic.at_most(MAX_SYNTHETIC, rng)
    ranks = Ranks(people)
    truth = ranks(people.values)
    varying = np.flatnonzero(np.ptp(truth, axis=0) > 0)
    if len(varying) < 2:
        return {}
    is_right = []
    for secret in sorted(rng.permutation(varying), key=lambda column: column != train.target)[:MAX_SECRETS]:
        nearest = Neighbours(_without(synthetic, secret), seed).match(_without(people, secret).values).row
        is_right.append(np.abs(ranks(synthetic.values[nearest])[:, secret] - truth[:, secret]) <= CLOSE_ENOUGH)
    ours, theirs = np.split(np.mean(is_right, axis=0), [len(members)])
    unknown = max(1 - theirs.mean(), 1 / len(theirs))
    risk = (ours.mean() - theirs.mean()) / unknown
    error = np.sqrt(ours.var() / len(ours) + (1 - risk) ** 2 * theirs.var() / len(theirs)) / unknown
    value, low, high = np.clip([risk, risk - 1.96 * error, risk + 1.96 * error], 0, 1).tolist()
    return {"attribute_risk": value, "attribute_risk_low": low, "attribute_risk_high": high}
