import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from tabfrontier.bench.metrics.auc import auc


@pytest.mark.parametrize(("rows", "decimals"), [(7, 0), (300, 1), (50_000, 5)])
def test_it_agrees_with_scikit_learn_with_and_without_ties(rows, decimals):
    rng = np.random.default_rng(0)
    is_positive = np.arange(rows) % 3 == 0
    scores = (is_positive + rng.normal(size=rows)).round(decimals).astype(np.float32)
    assert auc(is_positive, scores) == pytest.approx(roc_auc_score(is_positive, scores), abs=1e-12)
