"""The figures that set a sample's scores against those of real rows, and the one that ranks generators.

Each part of `quality` is capped at what real rows achieve. So a target that is made easier to learn than the real
one gains nothing, and it cannot make up for a poor table.
"""

import math
from collections.abc import Mapping
from statistics import fmean

from tabfrontier.bench.metrics.keys import HEADLINE_KEYS, LATER_KEYS

LEAST_REAL_SKILL = 0.05


def _share_of_real(skill: float, real_skill: float) -> float:
    """Where even real rows predict nothing, the ratio would be noise."""
    return skill / real_skill if real_skill >= LEAST_REAL_SKILL else math.nan


def _capped(share: float) -> float:
    return share if math.isnan(share) else min(max(share, 0.0), 1.0)


def _quality(scores: Mapping[str, float]) -> dict[str, float]:
    chance = scores["xgboost_chance"]
    made, real = ((scores.get(key, math.nan) - chance) / (1 - chance) for key in ("xgboost", "xgboost_real"))
    parts = {
        "target_skill": _capped(_share_of_real(made, real)),
        "realism": _capped(2 * (1 - scores["strong_detection_auc"])),
    }
    defined = [share for share in (*parts.values(), _capped(scores["whole_table"])) if not math.isnan(share)]
    return parts | {"quality": fmean(defined)}


def combine(synthetic: Mapping[str, float], real: Mapping[str, float]) -> dict[str, float]:
    """Both sets of scores, with whichever figures follow from them. The headline metrics come first."""
    scores = {**synthetic, **real}
    if {"whole_table_skill", "whole_table_skill_real"} <= scores.keys():
        scores["whole_table"] = _share_of_real(scores["whole_table_skill"], scores["whole_table_skill_real"])
    if {"whole_table", "strong_detection_auc", "xgboost_chance"} <= scores.keys():
        scores |= _quality(scores)
    return {key: scores[key] for key in (*HEADLINE_KEYS, *LATER_KEYS) if key in scores} | scores


def overall(scores: Mapping[str, float], leaks: bool) -> float:
    """Rows that leak cannot be shared, so they are worth nothing, however good they are."""
    return 0.0 if leaks else scores.get("quality", math.nan)
