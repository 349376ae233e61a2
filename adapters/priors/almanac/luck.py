"""Every decision about a table is a named question, so that its odds can be fitted to real tables."""

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

Tilts = Mapping[str, Mapping[str, list[float]]]
"""By question and then by circumstance, what to add to each answer's log odds."""
VARIETIES = {"little": 0.7, "some": 3.0, "much": 30.0}


class Decision(NamedTuple):
    question: str
    circumstances: tuple[str, ...]
    chances: np.ndarray
    answer: int


class Luck:
    """The odds in the code are first guesses, which `tilts` corrects. A question is named "topic: detail"."""

    def __init__(self, rng: np.random.Generator, tilts: Tilts, circumstances: tuple[str, ...]) -> None:
        self.rng, self.tilts, self.circumstances = rng, tilts, circumstances
        self.decisions: list[Decision] = []
        self._answers: dict[str, list[int]] = defaultdict(list)
        self._variety: dict[str, float] = {}

    def _decide(self, question: str, odds: list[float]) -> int:
        # A table has habits: the more often a question has come up, the likelier an earlier answer is given again.
        if earlier := self._answers[question]:
            topic = question.partition(":")[0]
            if topic not in self._variety:
                self._variety[topic] = VARIETIES[self.pick(f"variety: {topic}", little=1, some=2, much=1)]
            if (place := self.rng.random() * (len(earlier) + self._variety[topic])) < len(earlier):
                earlier.append(earlier[int(place)])
                return earlier[-1]
        tilts = self.tilts.get(question, {})
        chances = np.exp(sum((tilts[each] for each in self.circumstances if each in tilts), np.zeros(len(odds)))) * odds
        chances /= chances.sum()
        earlier.append(int(chances.cumsum()[:-1].searchsorted(self.rng.random(), "right")))
        self.decisions.append(Decision(question, self.circumstances, chances, earlier[-1]))
        return earlier[-1]

    def pick(self, question: str, **odds: float) -> str:
        return list(odds)[self._decide(question, list(odds.values()))]

    def happens(self, question: str, chance: float) -> bool:
        return self._decide(question, [1 - chance, chance]) == 1

    def between(self, question: str, *marks: float) -> float:
        """A number from one of the ranges between the marks. The first guess is that the ranges are equally likely."""
        chosen = self._decide(question, [1] * (len(marks) - 1))
        return self.rng.uniform(marks[chosen], marks[chosen + 1])

    def scale(self, question: str, *marks: float) -> float:
        """Like `between`, but even in the logarithm."""
        return math.exp(self.between(question, *map(math.log, marks)))

    def count(self, question: str, *marks: int) -> int:
        """A whole number from the first mark to just below the last."""
        return int(self.scale(question, *marks))
