"""Which checkpoint to report, judged on validation rows alone."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import ConfigDict, Field, model_validator

from tabfrontier.bench.support.settings_files import Settings


class Selection(Settings):
    """By default, the best quality with no sign of a leak. A weight or a floor asks for the DiffICL paper's rule."""

    model_config = ConfigDict(frozen=True)

    weight: float | None = Field(default=None, ge=0, le=1)
    """Of XGBoost; the rest is on DCROverfit."""
    privacy_floor: float | None = Field(default=None, ge=0, le=1)
    """If set, the best XGBoost among checkpoints whose DCROverfit reaches it."""

    @model_validator(mode="before")
    @classmethod
    def _floor_has_no_weight(cls, given: dict[str, Any]) -> dict[str, Any]:
        return given if given.get("privacy_floor") is None else given | {"weight": None}

    @property
    def is_papers(self) -> bool:
        return self.weight is not None or self.privacy_floor is not None

    def merit(self, scores: Mapping[str, float]) -> float:
        if not self.is_papers:
            return scores.get("overall", math.nan)
        weight = 1.0 if self.weight is None else self.weight
        return weight * scores.get("xgboost", math.nan) + (1 - weight) * scores["dcr_overfit"]

    def admits(self, validation: Mapping[str, float]) -> bool:
        return validation["dcr_overfit"] >= (self.privacy_floor or 0)

    def pick(self, validations: Sequence[Mapping[str, float]]) -> int | None:
        """The position of the best checkpoint, or None if none reaches the floor.

        Among equals, as when all of them leak, it is the one that is furthest from the training rows.
        """

        def standing(index: int) -> tuple[float, float]:
            merit = self.merit(validations[index])
            return -math.inf if math.isnan(merit) else merit, validations[index]["dcr_overfit"]

        admitted = [index for index, validation in enumerate(validations) if self.admits(validation)]
        return max(admitted, key=standing, default=None)

    def __str__(self) -> str:
        if self.privacy_floor is not None:
            return f"the best XGBoost with a DCROverfit of at least {100 * self.privacy_floor:g}%"
        if self.weight is not None:
            return f"the best balance of XGBoost ({100 * self.weight:g}%) and DCROverfit ({100 - 100 * self.weight:g}%)"
        return "the best quality and no sign of a leak"


BALANCED = Selection(weight=0.5)
"""The DiffICL paper's own rule."""
