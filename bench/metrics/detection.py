"""Can a classifier tell held-out real rows from synthetic ones?"""

import numpy as np
from sklearn.model_selection import StratifiedKFold, cross_val_score

from tabfrontier.bench.metrics.features import Features
from tabfrontier.bench.metrics.learners import light_xgboost
from tabfrontier.bench.tables.table import Table

MAX_ROWS = 2_500


def detection_auc(holdout: Table, synthetic: Table, seed: int) -> float:
    """Cross-validated AUC on equally many rows of each kind: 0.5 when they cannot be told apart."""
    rng = np.random.default_rng(seed)
    rows = min(len(holdout), len(synthetic), MAX_ROWS)
    both = holdout.at_most(rows, rng).stack(synthetic.at_most(rows, rng))
    folds = StratifiedKFold(min(5, rows), shuffle=True, random_state=seed)
    model = light_xgboost(True, len(both), seed)
    is_synthetic = np.repeat([0, 1], rows)
    aucs = cross_val_score(model, Features(both)(both), is_synthetic, cv=folds, scoring="roc_auc", error_score="raise")
    return float(aucs.mean())
