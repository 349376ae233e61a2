"""Can a classifier tell held-out real rows from synthetic ones?"""

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold, cross_val_score

from tabfrontier.bench.metrics.features import Features
from tabfrontier.bench.metrics.learners import Learner, default_xgboost, light_xgboost
from tabfrontier.bench.tables.table import Table

MAX_ROWS = 2_500


def detection_auc(holdout: Table, synthetic: Table, seed: int) -> float:
    """Cross-validated AUC on equally many rows of each kind: 0.5 when they cannot be told apart."""
    return _cross_validated_auc(light_xgboost, 5, holdout, synthetic, seed)


def strong_detection_auc(holdout: Table, synthetic: Table, seed: int) -> float:
    """The same with XGBoost at its own defaults and three folds, as recent papers have it."""
    return _cross_validated_auc(default_xgboost, 3, holdout, synthetic, seed)


def _cross_validated_auc(learner: Learner, folds: int, holdout: Table, synthetic: Table, seed: int) -> float:
    rng = np.random.default_rng(seed)
    rows = min(len(holdout), len(synthetic), MAX_ROWS)
    real = holdout.at_most(rows, rng)
    both = real.stack(synthetic.at_most(rows, rng))
    people = real.person_of_row.max() + 1
    if real.people is None or people < 2:
        groups, splitter = None, StratifiedKFold(min(folds, rows), shuffle=True, random_state=seed)
    else:
        # With a person on both sides of a fold, the classifier would only have to know them again.
        groups = np.concatenate([real.person_of_row, people + np.arange(rows) % people])
        splitter = StratifiedGroupKFold(min(folds, people), shuffle=True, random_state=seed)
    aucs = cross_val_score(
        learner(True, len(both), seed),
        Features(both)(both),
        np.repeat([0, 1], rows),
        groups=groups,
        cv=splitter,
        scoring="roc_auc",
        error_score="raise",
    )
    return float(aucs.mean())
