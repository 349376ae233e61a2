"""One of a paper's claims, the figures that it rests on, and the one rule that judges them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from tabfrontier.analyses.exhibits.display import signed
from tabfrontier.analyses.studies.claims.estimates import Estimate

LEVEL = 0.05
MOST_LISTED = 6
RULE = (
    "A claim holds if the 95% interval of every figure that it rests on lies on its side. It does not hold if one "
    "lies on the other side, even when widened for the number of figures (Bonferroni). Otherwise it is inconclusive, "
    "or not testable here if most of its figures were not measured."
)


class Verdict(StrEnum):
    HOLDS = "holds"
    FAILS = "does not hold"
    INCONCLUSIVE = "inconclusive"
    UNTESTABLE = "not testable here"


@dataclass(frozen=True)
class Figure:
    """An estimate, and the range in which the claim puts it."""

    label: str
    estimate: Estimate
    above: float = -math.inf
    below: float = math.inf
    slack: float = 0.0
    """No data can show that a figure is exactly 0, so within this much of its range it counts as shown."""
    style: Callable[[float], str] = signed

    @property
    def is_measured(self) -> bool:
        return not math.isnan(self.estimate.value)

    @property
    def margin(self) -> float:
        return min(self.estimate.value - self.above, self.below - self.estimate.value)

    @property
    def claimed(self) -> str:
        if self.slack:
            return f"{self.style(self.above - self.slack)} to {self.style(self.below + self.slack)}"
        return f"over {self.style(self.above)}" if math.isfinite(self.above) else f"under {self.style(self.below)}"

    def verdict(self, level_for: float, level_against: float) -> Verdict:
        if not self.is_measured:
            return Verdict.UNTESTABLE
        low, high = self.estimate.interval(level_against)
        if high < self.above or low > self.below:
            return Verdict.FAILS
        low, high = self.estimate.interval(level_for)
        is_shown = self.above - self.slack < low and high < self.below + self.slack
        return Verdict.HOLDS if is_shown else Verdict.INCONCLUSIVE

    def __str__(self) -> str:
        if not self.is_measured:
            return "not measured"
        low, high = self.estimate.interval(LEVEL)
        interval = "no interval" if math.isnan(low) else f"{self.style(low)} to {self.style(high)}"
        return f"{self.style(self.estimate.value)} ({interval})"


@dataclass(frozen=True)
class Claim:
    statement: str
    theirs: str
    measure: str
    """What its figures are."""
    figures: Sequence[Figure]
    exceptions: int = 0
    """How many of them may go against it, as in "among the three fastest"."""
    lacking: str = "Not run."
    """Why, if no figure was measured."""

    @cached_property
    def verdicts(self) -> list[Verdict]:
        """Of each figure. Where any one of k figures could decide, each gets a k-th of the level."""
        levels = LEVEL / (self.exceptions + 1), LEVEL / max(1, len(self.figures) - self.exceptions)
        return [figure.verdict(*levels) for figure in self.figures]

    @property
    def verdict(self) -> Verdict:
        verdicts = self.verdicts
        if len(verdicts) <= self.exceptions:
            return Verdict.UNTESTABLE
        if verdicts.count(Verdict.FAILS) > self.exceptions:
            return Verdict.FAILS
        if verdicts.count(Verdict.HOLDS) >= len(verdicts) - self.exceptions:
            return Verdict.HOLDS
        return Verdict.UNTESTABLE if verdicts.count(Verdict.UNTESTABLE) > len(verdicts) / 2 else Verdict.INCONCLUSIVE

    @property
    def ours(self) -> str:
        verdicts, total = self.verdicts, len(self.figures)
        measured = [
            (figure, verdict) for figure, verdict in zip(self.figures, verdicts, strict=True) if figure.is_measured
        ]
        if not measured:
            return self.lacking
        missing = f" Not measured: {total - len(measured)} of its {total} figures." * (len(measured) < total)
        if len(measured) <= MOST_LISTED:
            return f"{self.measure}: {'; '.join(f'{figure.label} {figure}' for figure, _ in measured)}.{missing}"
        worst, _ = min(measured, key=lambda each: (each[1] != Verdict.FAILS, each[1] == Verdict.HOLDS, each[0].margin))
        leaning = sum(figure.margin + figure.slack > 0 for figure, _ in measured)
        return (
            f"{self.measure}: {leaning} of {len(measured)} figures favour the claim, "
            f"{verdicts.count(Verdict.HOLDS)} of them clearly. By widened intervals, {verdicts.count(Verdict.FAILS)} "
            f"can refute it. The least favourable: {worst.label}, {worst}.{missing}"
        )
