"""The area under the ROC curve, from ranks. scikit-learn's checks of its input cost more than this on a small table."""

import numpy as np
from scipy.stats import rankdata


def auc_of_rank_sum(rank_sum: np.ndarray, positives: int, negatives: int) -> np.ndarray:
    return (rank_sum - positives * (positives + 1) / 2) / (positives * negatives)


def auc(is_positive: np.ndarray, scores: np.ndarray) -> float:
    ranks, positives = rankdata(scores), int(is_positive.sum())
    return float(auc_of_rank_sum(ranks[is_positive].sum(), positives, len(scores) - positives))
