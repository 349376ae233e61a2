"""What no output may hold: a real row of fewer than five people, or one person's fine value."""

import hashlib
from dataclasses import dataclass, field, replace

import numpy as np

from tabfrontier.bench.synthesis.protection.fine_values import FineValues, safe_to_avoid
from tabfrontier.bench.synthesis.protection.numbers import protected_numbers
from tabfrontier.bench.tables.limits import ENOUGH_PEOPLE
from tabfrontier.bench.tables.table import Table

COARSE_SHARE = 0.05
MOST_CHANCE_HITS = 0.05
"""Lower than for the blur, since drawing rows again also thins the crowded values."""
OFTEN, LEAST_OFTEN = 0.1, 10


def _hashes(table: Table) -> np.ndarray:
    return np.frombuffer(b"".join(hashlib.blake2b(key, digest_size=8).digest() for key in table.row_keys()), np.uint64)


@dataclass(frozen=True)
class RowGuard:
    private: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint64))
    """Hashes of the real rows that no output may hold."""
    is_coarse: bool = False
    fine: tuple[tuple[int, float, np.ndarray], ...] = ()
    """For each column that has fine values: its position, the chance of hitting a given one, and the values."""

    @classmethod
    def fit(cls, real: Table, public: tuple[str, ...] = ()) -> "RowGuard":
        hashes, group = np.unique(_hashes(real), return_inverse=True)
        people = real.count_people(group)
        private = hashes[people < ENOUGH_PEOPLE]
        found = {column: FineValues.of(real, column) for column in protected_numbers(real, public)}
        fine = tuple((column, each.chance, each.private) for column, each in found.items() if len(each.private))
        # If shuffled columns or other people often spell a real row, matches are chance. Withholding them would
        # distort the table, and give the real rows away by their absence.
        rng = np.random.default_rng(0)
        shuffled = rng.permuted(real.values[rng.integers(len(real), size=5_000)], axis=0)
        by_shuffling = np.isin(_hashes(real.with_values(shuffled)), private).mean()
        by_others = 0 if fine else people[(people > 1) & (people < ENOUGH_PEOPLE)].sum() / people.sum()
        is_coarse = bool(max(by_shuffling, by_others) > COARSE_SHARE)
        return cls(private[:0] if is_coarse else private, is_coarse, fine)

    def for_output(self, rows: int) -> "RowGuard":
        avoided = safe_to_avoid([chance for _, chance, _ in self.fine], rows, MOST_CHANCE_HITS)
        return replace(self, fine=tuple(self.fine[place] for place in avoided))

    def copies_a_row(self, rows: Table) -> np.ndarray:
        return np.isin(_hashes(rows), self.private) if len(self.private) else np.zeros(len(rows), bool)

    def copies_a_value(self, rows: Table) -> np.ndarray:
        copies = np.zeros(len(rows), bool)
        for column, _, values in self.fine:
            hits = np.isin(rows.values[:, column], values)
            # No generator saw these values. If it hits them often they are not fine after all, like firsts of months.
            if hits.sum() < max(LEAST_OFTEN, OFTEN * len(rows)):
                copies |= hits
        return copies
