"""One of a paper's claims, with its figures and ours."""

from dataclasses import dataclass

VERDICTS = {True: "holds", False: "does not hold", None: "not testable here"}


@dataclass(frozen=True)
class Claim:
    statement: str
    theirs: str
    ours: str = "Not run."
    holds: bool | None = None

    def judged(self, ours: str, holds: bool | None) -> "Claim":
        return Claim(self.statement, self.theirs, ours, holds)

    @property
    def verdict(self) -> str:
        return VERDICTS[self.holds]
