"""Which checkpoint to report, judged on validation rows alone."""

from collections.abc import Mapping, Sequence

from pydantic import ConfigDict, Field

from tabfrontier.bench.support.settings_files import Settings


class Selection(Settings):
    model_config = ConfigDict(frozen=True)

    weight: float = Field(default=0.5, ge=0, le=1)
    """Of XGBoost; the rest is on DCROverfit."""
    privacy_floor: float | None = Field(default=None, ge=0, le=1)
    """If set, the best XGBoost among checkpoints whose DCROverfit reaches it."""

    def merit(self, validation: Mapping[str, float]) -> float:
        weight = self.weight if self.privacy_floor is None else 1.0
        return weight * validation["xgboost"] + (1 - weight) * validation["dcr_overfit"]

    def admits(self, validation: Mapping[str, float]) -> bool:
        return validation["dcr_overfit"] >= (self.privacy_floor or 0)

    def pick(self, validations: Sequence[Mapping[str, float]]) -> int | None:
        """The position of the best checkpoint, or None if none reaches the floor."""
        admitted = [index for index, validation in enumerate(validations) if self.admits(validation)]
        return max(admitted, key=lambda index: self.merit(validations[index]), default=None)

    def __str__(self) -> str:
        if self.privacy_floor is not None:
            return f"the best XGBoost with DCROverfit of at least {self.privacy_floor:g}"
        return f"the highest {self.weight:g} XGBoost + {1 - self.weight:g} DCROverfit"
