"""The protocol's metrics, in the groups that jobs compute them in."""

import numpy as np

from tabfrontier.bench.metrics.attributes import attribute_risk
from tabfrontier.bench.metrics.detection import detection_auc, strong_detection_auc
from tabfrontier.bench.metrics.distance import dcr_scores, exact_copies
from tabfrontier.bench.metrics.keys import combine
from tabfrontier.bench.metrics.learners import LEARNERS
from tabfrontier.bench.metrics.membership import membership
from tabfrontier.bench.metrics.near_copies import Exposure
from tabfrontier.bench.metrics.regression import coefficient_overlap
from tabfrontier.bench.metrics.resemblance import shape, trend
from tabfrontier.bench.metrics.support import alpha_precision_beta_recall
from tabfrontier.bench.metrics.utility import Predictor, whole_table_skill
from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.tables.table import Table

Scores = dict[str, float]
DCR_ROWS = 10_000
"""DCROverfit is a share of synthetic rows, so a random subset of a longer table estimates it fairly."""


def _predictor(learner: str, rows: Table, seed: int) -> Predictor:
    if rows.target is None:
        raise InputError("Scoring needs a target column.")
    return Predictor(LEARNERS[learner], rows, rows.target, seed)


def real_scores(train: Table, holdout: Table, seed: int) -> Scores:
    """What the real training rows achieve. Every generator on this split is measured against it."""
    scores = {f"{learner}_real": _predictor(learner, train, seed).score(holdout) for learner in LEARNERS}
    return scores | {"whole_table_skill_real": whole_table_skill(train, train, holdout, seed)}


def privacy_averages(train: Table, holdout: Table, reference: Table | None, synthetic: Table, seed: int) -> Scores:
    """With `Exposure.scores`, all that the verdict needs."""
    return {
        **dcr_scores(train, holdout, synthetic.at_most(DCR_ROWS, np.random.default_rng(seed))),
        "exact_copies": exact_copies(train, synthetic),
        "exact_copies_real": exact_copies(train, holdout),
        **membership(train, holdout, reference, synthetic, seed),
    }


def frontier_scores(
    train: Table, holdouts: list[tuple[Table, Table | None]], synthetic: Table, seed: int
) -> list[Scores]:
    """XGBoost and the privacy averages, for each pair of holdout and the attacks' reference rows."""
    xgboost = _predictor("xgboost", synthetic, seed)
    return [
        {"xgboost": xgboost.score(holdout), **privacy_averages(train, holdout, reference, synthetic, seed)}
        for holdout, reference in holdouts
    ]


def _agreement(train: Table, holdout: Table, synthetic: Table, seed: int) -> Scores:
    """Whether the rows behave as the training rows do, beside how held-out rows fare."""
    scores = {}
    for suffix, rows in (("", synthetic), ("_real", holdout)):
        if (overlap := coefficient_overlap(train, rows, seed)) is not None:
            scores[f"coefficient_overlap{suffix}"] = overlap
    return scores


def detail_scores(train: Table, holdout: Table, synthetic: Table, seed: int) -> Scores:
    """Everything else."""
    augmented = train.stack(synthetic)
    alpha_precision, beta_recall = alpha_precision_beta_recall(train, synthetic, seed)
    return {
        **{
            learner: _predictor(learner, synthetic, seed).score(holdout) for learner in LEARNERS if learner != "xgboost"
        },
        **{f"{learner}_augmented": _predictor(learner, augmented, seed).score(holdout) for learner in LEARNERS},
        "shape": shape(train, synthetic),
        "trend": trend(train, synthetic),
        "alpha_precision": alpha_precision,
        "beta_recall": beta_recall,
        "whole_table_skill": whole_table_skill(train, synthetic, holdout, seed),
        "detection_auc": detection_auc(holdout, synthetic, seed),
        "strong_detection_auc": strong_detection_auc(holdout, synthetic, seed),
        **attribute_risk(train, holdout, synthetic, seed),
        **_agreement(train, holdout, synthetic, seed),
    }


def all_scores(train: Table, holdout: Table, synthetic: Table, seed: int = 0) -> Scores:
    (frontier,) = frontier_scores(train, [(holdout, None)], synthetic, seed)
    frontier |= Exposure(train, holdout, synthetic, seed).scores()
    return combine(frontier | detail_scores(train, holdout, synthetic, seed), real_scores(train, holdout, seed))
