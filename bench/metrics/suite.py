"""The protocol's metrics, in the groups that jobs compute them in."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from tabfrontier.bench.metrics.attributes import attribute_risk
from tabfrontier.bench.metrics.detection import detection_auc, strong_detection_auc
from tabfrontier.bench.metrics.distance import dcr_scores, exact_copies
from tabfrontier.bench.metrics.learners import LEARNERS
from tabfrontier.bench.metrics.membership import membership
from tabfrontier.bench.metrics.near_copies import Exposure
from tabfrontier.bench.metrics.quality import combine
from tabfrontier.bench.metrics.regression import coefficient_overlap
from tabfrontier.bench.metrics.resemblance import shape, trend
from tabfrontier.bench.metrics.support import alpha_precision_beta_recall
from tabfrontier.bench.metrics.utility import Predictor, whole_table_skills
from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.support.progress import track
from tabfrontier.bench.tables.rules.rule_set import RuleSet
from tabfrontier.bench.tables.table import Table

Scores = dict[str, float]
OTHER_LEARNERS = [learner for learner in LEARNERS if learner != "xgboost"]
DCR_ROWS = 10_000
"""DCROverfit is a share of synthetic rows, so a random subset of a longer table estimates it fairly."""


def target_predictor(learner: str, rows: Table, seed: int) -> Predictor:
    if rows.target is None:
        raise InputError("Scoring needs a target column.")
    return Predictor(LEARNERS[learner], rows, rows.target, seed)


def _utility(learner: str, suffix: str, rows: Table, holdout: Table, seed: int) -> Scores:
    return {learner + suffix: target_predictor(learner, rows, seed).score(holdout)}


def _gathered(parts: Sequence[Callable[[], Scores]], title: str) -> Scores:
    return {key: value for part in track(parts, title) for key, value in part().items()}


def real_skills(train: Table, holdouts: Sequence[Table], seed: int) -> list[Scores]:
    """What the real training rows achieve in the parts of `quality`, for each holdout."""
    xgboost, by_chance = target_predictor("xgboost", train, seed), 0.5 if train.is_classification else 0.0
    return [
        {"xgboost_real": xgboost.score(holdout), "xgboost_chance": by_chance, "whole_table_skill_real": skill}
        for holdout, skill in zip(holdouts, whole_table_skills(train, train, holdouts, seed), strict=True)
    ]


def real_details(train: Table, holdout: Table, seed: int) -> Scores:
    """What the other learners achieve with the real training rows."""
    others = [partial(_utility, learner, "_real", train, holdout, seed) for learner in OTHER_LEARNERS]
    return _gathered(others, "Models on real rows")


def privacy_averages(
    train: Table, holdout: Table, reference: Table | None, synthetic: Table, seed: int, intervals: bool = True
) -> Scores:
    """With `Exposure.scores`, all that the verdict needs."""
    return {
        **dcr_scores(train, holdout, synthetic.at_most(DCR_ROWS, np.random.default_rng(seed))),
        "exact_copies": exact_copies(train, synthetic),
        "exact_copies_real": exact_copies(train, holdout),
        **membership(train, holdout, reference, synthetic, seed, intervals),
    }


def quality_scores(train: Table, holdouts: Sequence[Table], synthetic: Table, seed: int) -> list[Scores]:
    """What `quality` needs besides XGBoost, for each holdout."""
    return [
        {"whole_table_skill": skill, "strong_detection_auc": strong_detection_auc(holdout, synthetic, seed)}
        for holdout, skill in zip(holdouts, whole_table_skills(train, synthetic, holdouts, seed), strict=True)
    ]


def broken_rules(rules: RuleSet, holdout: Table, synthetic: Table) -> Scores:
    return {
        "broken_rules": float(rules.breaks_any(synthetic).mean()),
        "broken_rules_real": float(rules.breaks_any(holdout).mean()),
    }


def _overlaps(train: Table, holdout: Table, synthetic: Table, seed: int) -> Scores:
    sides = {"coefficient_overlap": synthetic, "coefficient_overlap_real": holdout}
    return {
        key: overlap for key, rows in sides.items() if (overlap := coefficient_overlap(train, rows, seed)) is not None
    }


def _resemblance(train: Table, synthetic: Table, seed: int) -> Scores:
    precision, recall = alpha_precision_beta_recall(train, synthetic, seed)
    return {
        "shape": shape(train, synthetic),
        "trend": trend(train, synthetic),
        "alpha_precision": precision,
        "beta_recall": recall,
    }


def detail_scores(train: Table, holdout: Table, synthetic: Table, seed: int) -> Scores:
    """The metrics that play no part in choosing or ranking."""
    augmented = train.stack(synthetic)
    parts: list[Callable[[], Scores]] = [
        *(partial(_utility, learner, "", synthetic, holdout, seed) for learner in OTHER_LEARNERS),
        *(partial(_utility, learner, "_augmented", augmented, holdout, seed) for learner in LEARNERS),
        lambda: _resemblance(train, synthetic, seed),
        lambda: {"detection_auc": detection_auc(holdout, synthetic, seed)},
        lambda: attribute_risk(train, holdout, synthetic, seed),
        lambda: _overlaps(train, holdout, synthetic, seed),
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
    parts: list[Callable[[], Scores]] = [
        partial(_utility, "xgboost", "", synthetic, holdout, seed),
        partial(privacy_averages, train, holdout, None, synthetic, seed),
        lambda: (exposure or Exposure(train, holdout, synthetic, seed)).scores(),
        lambda: quality_scores(train, [holdout], synthetic, seed)[0],
        lambda: broken_rules(RuleSet.find(train) if rules is None else rules, holdout, synthetic),
        lambda: real_skills(train, [holdout], seed)[0],
    ]
    scores = _gathered(parts, "Privacy and quality") | detail_scores(train, holdout, synthetic, seed)
    return combine(scores, real_details(train, holdout, seed))
