"""Four membership-inference attacks. Each scores a row; training rows should not score higher."""

from operator import attrgetter

import numpy as np
from scipy.stats import rankdata
from sklearn.metrics.pairwise import euclidean_distances

from tabfrontier.bench.metrics.auc import auc_of_rank_sum
from tabfrontier.bench.metrics.distance import Distance, blocks
from tabfrontier.bench.metrics.features import Features
from tabfrontier.bench.metrics.hits import TELLING, count_hits
from tabfrontier.bench.tables.table import Table

MAX_CANDIDATES = 1_500
"""Members, non-members and reference rows are each sampled down to this many."""
MAX_KERNELS = 10_000
"""The two density attacks see at most this many synthetic rows, and the two distance attacks see all."""
FALSE_POSITIVE_RATE = 0.01
GEN_LRA_NEIGHBOURS = 10
RESAMPLES = 400
BLOCK_CELLS = 250_000


def bandwidth(rows: int, width: int) -> float:
    """Silverman's rule, for standardised features."""
    return float((rows * (width + 2) / 4) ** (-1 / (width + 4)))


def _log_kernels(points: np.ndarray, centres: np.ndarray, width: float) -> np.ndarray:
    return euclidean_distances(points, centres, squared=True) / (-2 * width**2)


def log_kernel_sums(points: np.ndarray, centres: np.ndarray, width: float) -> np.ndarray:
    """A Gaussian kernel density at each point, up to a constant factor."""
    sums = []
    for part in blocks(len(points), BLOCK_CELLS // len(centres) + 1):
        # Several times faster than SciPy's logsumexp, which would be half of all the attacks' time.
        kernels = _log_kernels(points[part], centres, width)
        largest = kernels.max(axis=1)
        kernels -= largest[:, None]
        sums.append(largest + np.log(np.exp(kernels.clip(-50, None, kernels), kernels).sum(axis=1)))
    return np.concatenate(sums)


def domias(candidates: np.ndarray, synthetic: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """Log ratio of the synthetic density to the real one (van Breugel et al., arXiv 2302.12580)."""
    over, under = (log_kernel_sums(candidates, rows, bandwidth(*rows.shape)) for rows in (synthetic, reference))
    return over - under


def gen_lra(candidates: np.ndarray, synthetic: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """How much likelier a candidate's nearest synthetic rows become when it joins the reference rows.

    Ward et al., arXiv 2508.21146. Adding one row to a kernel density adds one kernel, so nothing is refitted.
    """
    width = bandwidth(*reference.shape)
    without = log_kernel_sums(synthetic, reference, width)
    neighbours = min(GEN_LRA_NEIGHBOURS, len(synthetic))
    scores = []
    for part in blocks(len(candidates), BLOCK_CELLS // len(synthetic) + 1):
        added = _log_kernels(candidates[part], synthetic, width)
        nearest = np.argpartition(added, -neighbours, axis=1)[:, -neighbours:]
        scores.append(np.logaddexp(0, np.take_along_axis(added, nearest, axis=1) - without[nearest]).sum(axis=1))
    return np.concatenate(scores)


def attack_scores(train: Table, candidates: Table, reference: Table, synthetic: Table) -> dict[str, np.ndarray]:
    distance, features = Distance(train), Features(train)
    to_synthetic = distance.to_closest(candidates, synthetic)
    kernels = synthetic.take(slice(None, None, -(-len(synthetic) // MAX_KERNELS)))
    points = [features(table, np.float64) for table in (candidates, kernels, reference)]
    # Rounding turns differences in the last bits back into the ties that they are.
    return {
        "distance": np.round(-to_synthetic, 9),
        "calibrated": np.round(distance.to_closest(candidates, reference) - to_synthetic, 9),
        "domias": np.round(domias(*points), 9),
        "gen_lra": np.round(gen_lra(*points), 12),
    }


def _rates(member_counts: np.ndarray, other_counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """AUC and the low-FPR true-positive rate, from (resamples, distinct scores) counts, highest first."""
    member_share = member_counts / member_counts.sum(axis=1, keepdims=True)
    other_share = other_counts / other_counts.sum(axis=1, keepdims=True)
    false_positives = other_share.cumsum(axis=1)
    auc = (member_share * (1 - false_positives + other_share / 2)).sum(axis=1)
    return auc, (member_share * (false_positives <= FALSE_POSITIVE_RATE + 1e-12)).sum(axis=1)


def _resampled_counts(positions: np.ndarray, distinct: int, resamples: int, rng: np.random.Generator) -> np.ndarray:
    """Row 0 counts the scores as they are; the other rows are bootstrap resamples."""
    drawn = np.vstack([positions, rng.choice(positions, (resamples, len(positions)))])
    return np.stack([np.bincount(row, minlength=distinct) for row in drawn])


def summarise(
    scores: dict[str, np.ndarray], members: int, rng: np.random.Generator, intervals: bool = True
) -> dict[str, float]:
    """Each attack's AUC and true-positive rate with 95% intervals. The first `members` scores are members'."""
    summary: dict[str, float] = {}
    for attack, score in scores.items():
        distinct, position = np.unique(-score, return_inverse=True)
        counts = (
            _resampled_counts(part, len(distinct), RESAMPLES * intervals, rng) for part in np.split(position, [members])
        )
        for rate, values in zip(("auc", "tpr"), _rates(*counts), strict=True):
            key = f"membership_{attack}_{rate}"
            summary[key] = float(values[0])
            if intervals:
                summary[f"{key}_low"], summary[f"{key}_high"] = np.quantile(values[1:], [0.025, 0.975]).tolist()
    summary["membership_auc"] = max(summary[f"membership_{attack}_auc"] for attack in scores)
    # The best of four attacks exceeds 0.5 by luck alone: shuffle who is a member to see by how much.
    ranks = rankdata(np.stack(list(scores.values())), axis=1)
    candidates = ranks.shape[1]
    rank_sums = np.stack([ranks[:, rng.permutation(candidates)[:members]].sum(axis=1) for _ in range(RESAMPLES)])
    null = auc_of_rank_sum(rank_sums, members, candidates - members).max(axis=1)
    summary["membership_null"] = float(null.mean())
    summary["membership_null_high"] = float(np.quantile(null, 0.95))
    return summary


def _hit_rate_by_luck(scores: np.ndarray, members: int, rng: np.random.Generator) -> float:
    """The best attack's true-positive rate, on average, when who is a member is shuffled."""
    rates = []
    for _ in range(RESAMPLES // 8):
        ours, theirs = np.split(rng.permutation(scores, axis=1), [members], axis=1)
        cut = np.sort(theirs)[:, -1 - int(FALSE_POSITIVE_RATE * theirs.shape[1] + 1e-9)]
        rates.append((ours > cut[:, None]).mean(axis=1).max())
    return float(np.mean(rates))


def _surest_hits(scores: dict[str, np.ndarray], members: int) -> dict[str, float]:
    best = min(
        (count_hits(score[:members], score[members:], TELLING) for score in scores.values()), key=attrgetter("p")
    )
    return {"membership_hits": best.excess, "membership_tpr_p": min(1.0, best.p * len(scores))}


def one_row_each(table: Table, people: int, rng: np.random.Generator) -> Table:
    """A random row of each of at most this many random people."""
    if table.people is not None:
        shuffled = table.at_most(len(table), rng)
        table = shuffled.take(np.unique(shuffled.person_of_row, return_index=True)[1])
    return table.at_most(people, rng)


def membership(
    train: Table, holdout: Table, reference: Table | None, synthetic: Table, seed: int, intervals: bool = True
) -> dict[str, float]:
    """Members come from `train`, non-members from `holdout`. With no `reference`, half of `holdout` is it."""
    rng = np.random.default_rng(seed)
    if reference is None:
        shuffled = one_row_each(holdout, len(holdout), rng)
        half = len(shuffled) // 2
        holdout, reference = shuffled.take(slice(half, None)), shuffled.take(slice(max(half, 1)))
    members, others, reference = (one_row_each(rows, MAX_CANDIDATES, rng) for rows in (train, holdout, reference))
    scores = attack_scores(train, members.stack(others), reference, synthetic)
    summary = summarise(scores, len(members), rng, intervals)
    summary["membership_tpr"] = max(summary[f"membership_{attack}_tpr"] for attack in scores)
    summary["membership_tpr_null"] = _hit_rate_by_luck(np.stack(list(scores.values())), len(members), rng)
    return summary | _surest_hits(scores, len(members))
