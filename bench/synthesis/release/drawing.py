"""Draws until every wanted row passes its tests. No row is mended, so none piles up on a boundary."""

import math
from collections import Counter
from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from tabfrontier.bench.support.errors import GeneratorError, InputError
from tabfrontier.bench.synthesis.checkpoints import Checkpoint
from tabfrontier.bench.synthesis.on_demand import totals
from tabfrontier.bench.synthesis.on_demand.given import Given
from tabfrontier.bench.synthesis.release.keepable import keepable
from tabfrontier.bench.tables.table import Table

BLOCK_ROWS, BLOCK_CELLS, LEAST_SPARE_ROWS = 50_000, 3_000_000, 100
DRAWS_A_ROW, SPARE_DRAWS = 300, 20_000
MOST_ROUNDS = 400
PATIENT_ROUNDS, PATIENT_TRIES = 4, 3
"""A row that is only unlikely, such as a sum beyond the usual range, is accepted after the patient rounds."""
FORCED_SLACK = 0.25
"""How far given values may push another column beyond its range, as a share of that range."""
BROKE_A_RULE, LEFT_THE_RANGE = "broke a rule", "left the table's range"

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
    """Fills one block of wanted rows, in rounds. Each round draws rows, tests them, and keeps those that suit."""

    def __init__(self, checkpoint: Checkpoint, wanted: Given, tests: Mapping[str, Test]) -> None:
        self._checkpoint, self._wanted = checkpoint, wanted
        self.rules = checkpoint.wrapping.rules
        """Those that are kept."""
        self._are_rules_settled = False
        self._tests: dict[str, Test] = {BROKE_A_RULE: lambda rows, _: self.rules.breaks_any(rows), **tests}
        self._is_direct = checkpoint.generator.can_fill and bool(wanted.known.any() or wanted.filled.any())
        if self._is_direct and not wanted.is_from_file:
            self._tests[LEFT_THE_RANGE] = self._leaves_the_range
        self._values, self._pending = wanted.rows.values.copy(), np.arange(len(wanted))
        """The block's rows so far, and the places of those that are still wanted."""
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
            still_to_draw = len(self._pending) * size / (taken + 3)
            if not is_patient and drawn + still_to_draw > limit:
                break
            tries = min(1.5 * size / max(taken, 1), PATIENT_TRIES if is_patient else math.inf)
            size = int(np.clip(tries * len(self._pending), LEAST_SPARE_ROWS, block_rows(rows)))
        raise self._failure(rows, drawn)

    def _offer(self, size: int, seed: int, is_patient: bool) -> Table:
        """Draws `size` rows, and gives the good ones to the wanted rows that they suit."""
        asked = self._wanted.take(np.resize(self._pending, size))
        if self._is_direct:
            rows, known = totals.fill(self._checkpoint, asked, seed), asked.known
        else:
            rows, known = self._checkpoint.sample(size, seed), np.zeros_like(asked.known)
        if not (self._are_rules_settled or known.any()) and size >= LEAST_SPARE_ROWS:
            self.rules, self._are_rules_settled = keepable(self.rules, rows), True
        is_good = self._passes_tests(rows, known)
        if is_patient:
            # The codec sees to it that numbers are filled.
            is_unfilled = (np.isnan(rows.values) & asked.filled & rows.categorical).any(axis=1)
            is_good &= ~(is_unfilled | self._checkpoint.wrapping.recoding.strays(rows, known))
        if self._wanted.known.any():
            self._take_matching(rows, is_good, asked)
        else:
            good = np.flatnonzero(is_good)[: len(self._pending)]
            self._take(np.arange(len(good)), rows.values[good])
        return rows

    def _take_matching(self, rows: Table, is_good: np.ndarray, asked: Given) -> None:
        """A row that was drawn directly meets the condition that it was drawn for. Any other may meet one by luck."""
        pending = self._wanted.take(self._pending)
        conditions = pending.conditions()
        for met in [asked.conditions()] if self._is_direct else pending.conditions_met(rows):
            good = np.flatnonzero(is_good)
            places, taken = _pair(conditions, met[good])
            self._take(places, rows.values[good[taken]])
            conditions, is_good[good[taken]] = np.delete(conditions, places), False

    def _take(self, places: np.ndarray, values: np.ndarray) -> None:
        """`places` count among the pending rows."""
        self._values[self._pending[places]] = values
        self._pending = np.delete(self._pending, places)

    def _passes_tests(self, rows: Table, known: np.ndarray) -> np.ndarray:
        is_good = np.ones(len(rows), bool)
        for reason, test in self._tests.items():
            is_bad = test(rows, known) & is_good
            self.refused[reason] += int(is_bad.sum())
            is_good &= ~is_bad
        return is_good

    def _cells_out_of_range(self, rows: Table, known: np.ndarray) -> np.ndarray:
        """Such as the price that a high given total and a low given count demand."""
        return self._checkpoint.wrapping.out_of_range(rows, FORCED_SLACK) & ~known

    def _leaves_the_range(self, rows: Table, known: np.ndarray) -> np.ndarray:
        return self._cells_out_of_range(rows, known).sum(axis=1) > 0

    def _failure(self, last: Table, drawn: int) -> Exception:
        """`last` is the last round's rows."""
        rules, row = self.rules, self._pending[0]
        reason, count = self.refused.most_common(1)[0]
        rule = None
        if reason == BROKE_A_RULE and count > 0.9 * drawn:
            rule = rules.sentences[rules.broken(last).sum(axis=0).argmax()]
        known = self._wanted.known[row]
        if not known.any():
            advice = "Choose another generator, or leave the rule out."
            return GeneratorError(f"Nearly all its rows break this rule: {rule} {advice}") if rule else KeepsCopying()
        message = f"{self._wanted.places[row]} is impossible or too rare: {drawn:,} rows were drawn for it."
        if rule:
            message += f" They break this rule: {rule}"
        elif self.refused[LEFT_THE_RANGE] > 0.1 * drawn:
            name = last.names[self._cells_out_of_range(last, known).sum(axis=0).argmax()]
            message += f" It puts {name} outside the table's range."
        elif not self._is_direct:
            message += " The default generator draws such rows directly."
        return InputError(message)
