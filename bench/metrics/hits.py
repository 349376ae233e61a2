"""Do the people whom an attack is surest about come from the training rows more often than chance allows?

If nothing leaks, training and held-out people are interchangeable, so their counts among the most suspected follow
a hypergeometric law whatever the table is like.
"""

from typing import NamedTuple

import numpy as np
from scipy.stats import binom, hypergeom

from tabfrontier.bench.metrics.verdict import SUSPECT

Counts = np.ndarray | int
FEW_FALSE_ALARMS = 0.01
TELLING = 3
"""An attack tells something once it hits this many times the share of held-out people that it accuses falsely."""


class Hits(NamedTuple):
    excess: float
    """The share of training people who are hit beyond chance."""
    p: float
    """At most the chance of such hits if training people were hit only `tolerated` times as often as others."""


def chance_of(hits: Counts, false_alarms: Counts, members: int, others: int, tolerated: float) -> np.ndarray:
    """The chance of at least `hits` members before one more false alarm, where each counts `tolerated` times."""
    weighted = round(members * tolerated)
    return hypergeom.sf(hits - 1, weighted + others, weighted, hits + false_alarms)


def count_hits(members: np.ndarray, others: np.ndarray, tolerated: float) -> Hits:
    """From each person's suspicion, with -inf for none. It tries cuts that allow 0, 1, 3, 7... false alarms."""
    false_alarms = 2 ** np.arange(len(others).bit_length()) - 1
    cuts = np.sort(others)[::-1][false_alarms]
    hits = len(members) - np.searchsorted(np.sort(members), cuts, side="right")
    hit_rate, by_chance = hits / len(members), (false_alarms + 1) / (len(others) + 1)
    # Where the suspects run out before the cut, fewer false alarms were raised than it allows.
    raised = np.minimum(false_alarms, np.isfinite(others).sum())
    is_telling = hit_rate >= TELLING * raised / len(others)
    # The cuts share the risk of a false finding, and the strictest takes half.
    order = np.arange(1, len(cuts) + 1)
    p = chance_of(hits, false_alarms, len(members), len(others), tolerated) * order * (order + 1)
    excess = (hit_rate - by_chance) / (1 - by_chance)
    surely = excess - 3 * by_chance / np.sqrt(false_alarms + 1)
    # A lenient cut would count luck, or a slight nearness of everyone, unless its hits are beyond doubt.
    counts = is_telling & ((false_alarms <= FEW_FALSE_ALARMS * len(others)) | (p < SUSPECT))
    return Hits(
        max(0.0, float(excess[np.where(counts, surely, -np.inf).argmax()])), min(1.0, float(p[is_telling].min()))
    )


def chance_among_pairs(copied: int, repeats: float, members: int, others: int, made: float) -> float:
    """For matches so exact that no held-out person has one. Real people's `repeats` of each other show chance.

    A coincidence is as likely in any pair of rows, and only some pairs join a made row to a member.
    """
    real = members + others
    ours, between_real = made * members, real * (real - 1) / 2
    if not copied or copied / ours < TELLING * repeats / between_real:
        return 1.0
    return float(binom.sf(copied - 1, copied + np.ceil(repeats), ours / (made * real + between_real)))
