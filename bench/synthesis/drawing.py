"""Draws until every wanted row passes its tests. No row is mended, so none piles up on a boundary."""

import math
from collections import Counter
from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from tabfrontier.bench.support.errors import GeneratorError, InputError
from tabfrontier.bench.synthesis.checkpoints import Checkpoint
from tabfrontier.bench.synthesis.given import Given
from tabfrontier.bench.tables.table import Table

BLOCK_ROWS, BLOCK_CELLS, LEAST_SPARE_ROWS = 50_000, 3_000_000, 100
DRAWS_A_ROW, SPARE_DRAWS = 300, 20_000
MOST_ROUNDS = 400
PATIENT_ROUNDS, PATIENT_TRIES = 4, 3
"""A row that is only unlikely, such as a sum beyond the usual range, is accepted after the patient rounds."""
BROKE_A_RULE = "broke a rule"

Test = Callable[[Table, np.ndarray], np.ndarray]
"""From rows, and the mask of their given cells, to the rows that must be drawn again."""


class KeepsCopying(GeneratorError):
    def __init__(self) -> None:
        super().__init__("The generator keeps reproducing real rows. Choose another generator or step.")


def block_rows(layout: Table) -> int:
    return min(BLOCK_ROWS, BLOCK_CELLS // len(layout.names))


def _pair(wanted: np.ndarray, offered: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The positions of equal keys, each used once, in order."""
    sides = [pd.DataFrame({"key": keys, name: np.arange(len(keys))}) for name, keys in (("a", wanted), ("b", offered))]
    first, second = (side.assign(turn=side.groupby("key").cumcount()) for side in sides)
    pairs = first.merge(second, on=["key", "turn"])
    return pairs["a"].to_numpy(), pairs["b"].to_numpy()


class Drawing:
    """Of one block of rows."""

    def __init__(self, checkpoint: Checkpoint, wanted: Given, tests: Mapping[str, Test]) -> None:
        self._checkpoint, self._wanted = checkpoint, wanted
        rules = checkpoint.wrapping.rules
        self._tests: dict[str, Test] = {BROKE_A_RULE: lambda rows, _: rules.breaks_any(rows), **tests}
        self._is_direct = checkpoint.generator.can_fill and bool(wanted.known.any() or wanted.filled.any())
        self._conditions, self._pending = wanted.conditions(), np.arange(len(wanted))
        self._values = wanted.rows.values.copy()
        self.refused: Counter[str] = Counter()
        """How many drawn rows failed each test."""

    def run(self, seed: int) -> Table:
        drawn, size = 0, len(self._pending)
        limit = SPARE_DRAWS + DRAWS_A_ROW * size
        seeds = [seed, *map(int, np.random.SeedSequence(seed).generate_state(MOST_ROUNDS) // 2)]
        for round_number, its_seed in enumerate(seeds):
            before, is_patient = len(self._pending), round_number < PATIENT_ROUNDS
            rows = self._offer(size, its_seed, is_patient)
            if not len(self._pending):
                return rows.with_values(self._values)
            drawn, taken = drawn + size, before - len(self._pending)
            # Three more is what bad luck might have hidden.
            if not is_patient and drawn + len(self._pending) * size / (taken + 3) > limit:
                break
            tries = min(1.5 * size / max(taken, 1), PATIENT_TRIES if is_patient else math.inf)
            size = int(np.clip(tries * len(self._pending), LEAST_SPARE_ROWS, block_rows(rows)))
        raise self._failure(rows, drawn)

    def _offer(self, size: int, seed: int, is_patient: bool) -> Table:
        """Draws `size` rows, and gives the good ones to the wanted rows that they suit."""
        slots = np.resize(self._pending, size)
        asked = self._wanted.take(slots)
        rows = self._checkpoint.fill(asked, seed) if self._is_direct else self._checkpoint.sample(size, seed)
        known = asked.known & self._is_direct
        is_good = np.ones(size, bool)
        for reason, test in self._tests.items():
            is_bad = test(rows, known) & is_good
            self.refused[reason] += int(is_bad.sum())
            is_good &= ~is_bad
        if is_patient:
            is_good &= ~self._checkpoint.wrapping.recoding.strays(rows, known)
            is_good &= ~(np.isnan(rows.values) & asked.filled & rows.categorical).any(
                axis=1
            )  # The codec sees to numbers.
        pending = self._wanted.take(self._pending)
        for offered in [self._conditions[slots]] if self._is_direct else pending.conditions_met(rows):
            good = np.flatnonzero(is_good)
            places, taken = _pair(self._conditions[self._pending], offered[good])
            self._values[self._pending[places]] = rows.values[good[taken]]
            self._pending, is_good[good[taken]] = np.delete(self._pending, places), False
        return rows

    def _failure(self, last: Table, drawn: int) -> Exception:
        rules, row = self._checkpoint.wrapping.rules, self._pending[0]
        reason, count = self.refused.most_common(1)[0]
        is_a_test, is_conditional = count > 0.9 * drawn, self._wanted.known[row].any()
        broken = is_a_test and reason == BROKE_A_RULE and rules.sentences[rules.broken(last).sum(axis=0).argmax()]
        if is_conditional:
            advice = "" if self._is_direct else " The default generator draws such rows directly."
            cause = f" They break this rule: {broken}" if broken else advice
            return InputError(
                f"{self._wanted.places[row]} is impossible or too rare: {drawn:,} rows were drawn for it.{cause}"
            )
        if broken:
            return GeneratorError(
                f"Nearly all its rows break this rule: {broken} Choose another generator, or pass --no-rules."
            )
        return KeepsCopying()
