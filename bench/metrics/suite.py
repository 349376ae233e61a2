"""The protocol's metrics, in the groups that jobs compute them in."""

from collections.abc import Callable
from functools import partial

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
from tabfrontier.bench.support.progress import track
from tabfrontier.bench.tables.rules.rule_set import RuleSet
from tabfrontier.bench.tables.table import Table

Scores = dict[str, float]
DCR_ROWS = 10_000
"""DCROverfit is a share of synthetic rows, so a random subset of a longer table estimates it fairly."""


def _predictor(learner: str, rows: Table, seed: int) -> Predictor:
    if rows.target is None:
        raise InputError("Scoring needs a target column.")
    return Predictor(LEARNERS[learner], rows, rows.target, seed)


def _utility(learner: str, suffix: str, rows: Table, holdout: Table, seed: int) -> Scores:
    return {learner + suffix: _predictor(learner, rows, seed).score(holdout)}


def _gathered(parts: list[Callable[[], Scores]], title: str) -> Scores:
    return {key: value for part in track(parts, title) for key, value in part().items()}


def real_scores(train: Table, holdout: Table, seed: int) -> Scores:
    """What the real training rows achieve. Every generator on this split is measured against it."""
    parts: list[Callable[[], Scores]] = [
        *(partial(_utility, learner, "_real", train, holdout, seed) for learner in LEARNERS),
        lambda: {"whole_table_skill_real": whole_table_skill(train, train, holdout, seed)},
    ]
    return _gathered(parts, "Models on real rows")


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


def _agreement(train: Table, holdout: Table, synthetic: Table, seed: int, rules: RuleSet | None) -> Scores:
    """Whether the rows behave as the training rows do, beside how held-out rows fare."""
    scores, rules = {}, RuleSet.find(train) if rules is None else rules
    for suffix, rows in (("", synthetic), ("_real", holdout)):
        scores[f"broken_rules{suffix}"] = float(rules.breaks_any(rows).mean())
        if (overlap := coefficient_overlap(train, rows, seed)) is not None:
            scores[f"coefficient_overlap{suffix}"] = overlap
    return scores


def _resemblance(train: Table, synthetic: Table, seed: int) -> Scores:
    precision, recall = alpha_precision_beta_recall(train, synthetic, seed)
    return {
        "shape": shape(train, synthetic),
        "trend": trend(train, synthetic),
        "alpha_precision": precision,
        "beta_recall": recall,
    }


def detail_scores(train: Table, holdout: Table, synthetic: Table, seed: int, rules: RuleSet | None = None) -> Scores:
    """Everything else. Without `rules`, they are found from `train`."""
    augmented = train.stack(synthetic)
    parts: list[Callable[[], Scores]] = [
        *(partial(_utility, learner, "", synthetic, holdout, seed) for learner in LEARNERS if learner != "xgboost"),
        *(partial(_utility, learner, "_augmented", augmented, holdout, seed) for learner in LEARNERS),
        lambda: _resemblance(train, synthetic, seed),
        lambda: {"whole_table_skill": whole_table_skill(train, synthetic, holdout, seed)},
        lambda: {"detection_auc": detection_auc(holdout, synthetic, seed)},
        lambda: {"strong_detection_auc": strong_detection_auc(holdout, synthetic, seed)},
        lambda: attribute_risk(train, holdout, synthetic, seed),
        lambda: _agreement(train, holdout, synthetic, seed, rules),
    ]
    return _gathered(parts, "Metrics")


def all_scores(
    train: Table,
    holdout: Table,
    synthetic: Table,
    seed: int = 0,
    rules: RuleSet | None = None,
    exposure: Exposure | None = None,
) -> Scores:
    """A caller who needs `rules` or `exposure` too can pass them, so that they are found only once."""
    (scores,) = frontier_scores(train, [(holdout, None)], synthetic, seed)
    scores |= (exposure or Exposure(train, holdout, synthetic, seed)).scores()
    return combine(scores | detail_scores(train, holdout, synthetic, seed, rules), real_scores(train, holdout, seed))
