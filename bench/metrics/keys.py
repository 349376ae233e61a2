"""The metrics' public names, in the order of the columns of scores.csv."""

LEARNER_KEYS = ("xgboost", "catboost", "random_forest", "mlp")
WITH_AUGMENTED = tuple(key for learner in LEARNER_KEYS for key in (learner, f"{learner}_augmented"))
HEADLINE_KEYS = (
    *(f"{learner}{rows}" for rows in ("", "_augmented", "_real") for learner in LEARNER_KEYS),
    *("shape", "trend", "alpha_precision", "beta_recall", "whole_table", "detection_auc"),
    *("dcr_overfit", "membership_auc", "membership_null", "exact_copies", "exact_copies_real"),
)
LATER_KEYS = (
    *("overall", "quality", "leaks", "target_skill", "realism"),
    *("near_copies", "membership_tpr", "attribute_risk", "strong_detection_auc"),
    *("broken_rules", "broken_rules_real", "coefficient_overlap", "coefficient_overlap_real"),
)
"""Headline metrics that older records lack. A table has a column for one only if some record holds it."""
