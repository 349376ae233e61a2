"""How well XGBoost tells two sets of tables apart."""

import numpy as np

TREES, TRAINING_SHARE = 100, 0.7
SETTINGS = {"objective": "binary:logistic", "max_bin": 32, "nthread": 1}


def discriminate(
    a: np.ndarray, b: np.ndarray, rng: np.random.Generator, bootstrap: bool = False
) -> tuple[float, np.ndarray]:
    """The AUC on a random 30% of each side, and each feature's share of the trees' gain.

    A bootstrap resamples within each part after the split, so no table is on both sides of it.
    """
    import xgboost
    from sklearn.metrics import roc_auc_score

    def parts(points: np.ndarray) -> list[np.ndarray]:
        halves = np.split(rng.permutation(points), [round(TRAINING_SHARE * len(points))])
        return [rng.choice(half, len(half)) for half in halves] if bootstrap else halves

    (a_fit, a_test), (b_fit, b_test) = parts(a), parts(b)
    labels = np.repeat([0, 1], [len(a_fit), len(b_fit)])
    examples = xgboost.QuantileDMatrix(np.vstack([a_fit, b_fit]), labels, max_bin=SETTINGS["max_bin"], nthread=1)
    trees = xgboost.train(SETTINGS, examples, TREES)
    by_name = trees.get_score(importance_type="total_gain")
    gains = np.array([by_name.get(f"f{index}", 0.0) for index in range(a.shape[1])])
    is_b, scores = np.repeat([0, 1], [len(a_test), len(b_test)]), trees.inplace_predict(np.vstack([a_test, b_test]))
    return float(roc_auc_score(is_b, scores)), gains / (gains.sum() or 1)
