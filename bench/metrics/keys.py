"""The metrics' public names, and the one metric that joins two jobs' results."""

LEARNER_KEYS = ("xgboost", "catboost", "random_forest", "mlp")
WITH_AUGMENTED = tuple(key for learner in LEARNER_KEYS for key in (learner, f"{learner}_augmented"))
HEADLINE_KEYS = (
    *(f"{learner}{rows}" for rows in ("", "_augmented", "_real") for learner in LEARNER_KEYS),
    *("shape", "trend", "alpha_precision", "beta_recall", "whole_table", "detection_auc"),
    *("dcr_overfit", "membership_auc", "membership_null", "exact_copies", "exact_copies_real"),
)
LATER_KEYS = (
    *("near_copies", "membership_tpr", "attribute_risk", "strong_detection_auc"),
    *("broken_rules", "broken_rules_real", "coefficient_overlap", "coefficient_overlap_real"),
)
"""Headline metrics that older records lack. A table has a column for one only if some record holds it."""
LEAST_REAL_SKILL = 0.05


def combine(synthetic: dict[str, float], real: dict[str, float]) -> dict[str, float]:
    """Both sets of scores with `whole_table` added, headline metrics first."""
    scores = synthetic | real
    if "whole_table_skill" in synthetic and real:
        skill, real_skill = synthetic["whole_table_skill"], real["whole_table_skill_real"]
        # Where even real rows predict nothing, there is nothing to lose, and the ratio would be noise.
        scores["whole_table"] = skill / real_skill if real_skill >= LEAST_REAL_SKILL else 1.0
    return {key: scores[key] for key in (*HEADLINE_KEYS, *LATER_KEYS) if key in scores} | scores
