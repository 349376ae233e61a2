"""What `tune` stores beside an ordinary run: every trial of each search, and its winner."""

from typing import Any

from pydantic import BaseModel

from tabfrontier.bench.metrics.selection import Selection
from tabfrontier.bench.support.stored import Stored

TUNING, PROFILES = "tuning.json", "profiles"


class TrialCheckpoint(BaseModel):
    step: int
    validation: dict[str, float]
    leaks: bool
    """Whether its validation scores show a leak, or a sign of one."""


class Trial(BaseModel):
    chosen: dict[str, Any] = {}
    """Its values of the space's parameters. The default has none."""
    core_seconds: float
    checkpoints: list[TrialCheckpoint] = []
    failure: str | None = None

    @property
    def is_repeat(self) -> bool:
        """Of an earlier trial's settings, whose outcome it took at no cost."""
        return not self.core_seconds

    def best(self, selection: Selection) -> TrialCheckpoint | None:
        safe = [checkpoint for checkpoint in self.checkpoints if not checkpoint.leaks]
        position = selection.pick([checkpoint.validation for checkpoint in safe])
        return None if position is None else safe[position]

    def merit(self, selection: Selection) -> float:
        return selection.merit(best.validation) if (best := self.best(selection)) else -float("inf")


class Search(BaseModel):
    dataset: str
    seed: int
    trials: list[Trial]
    """The default, then those that ended within the budget."""
    winner: int | None
    """A position in `trials`, or None if no trial has a checkpoint that may be chosen."""

    @property
    def settings_tried(self) -> int:
        return sum(not trial.is_repeat for trial in self.trials)


class Tuning(Stored):
    format: int = 2
    """In format 1, the selection is always the DiffICL paper's."""
    generator: dict[str, Any]
    space: dict[str, dict[str, Any]]
    selection: Selection
    minutes: float
    scale: str = ""
    searches: list[Search]
