"""How a table's columns go together, before any has its final type. Samples keep this quick on any table."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import compress

import numpy as np
import pandas as pd
from scipy import special

from tabfrontier.bench.tables.columns.hints import hints_age
from tabfrontier.bench.tables.table import DAY

SAMPLE = 2_000
PROBED_PAIRS, LEAST_PROBES = 1_000_000, 60
STEADY = 0.85
"""How far from chance to always the rows of a group must agree. Real records have slips and changes."""
SIGNIFICANCE = 1e-3
YEAR = 365 * DAY


def joint(codes: Sequence[np.ndarray]) -> np.ndarray:
    """One code from 0 for each combination of these codes, in which -1 is a gap."""
    combined, room = np.zeros(len(codes[0]), np.int64), 1
    for column in codes:
        levels = int(column.max()) + 2
        if room * levels >= 2**62:
            combined, room = pd.factorize(combined)[0], len(combined)
        combined, room = combined * levels + column + 1, room * levels
    return pd.factorize(combined)[0]


def count_distinct(codes: np.ndarray) -> int:
    return int(np.count_nonzero(np.bincount(codes[codes >= 0])))


class Relations:
    def __init__(self, codes: Mapping[str, np.ndarray], values: Mapping[str, np.ndarray], times: Sequence[str]) -> None:
        self.codes = codes
        """For every column, a number for each distinct cell, and -1 for a gap."""
        self.values = values
        """For the numbers and times, each row's value."""
        self.times = times
        self.rows = len(next(iter(codes.values())))
        self._shuffled = np.random.default_rng(0).permutation(self.rows)
        self._steady: dict[str, list[str]] = {}

    @cached_property
    def distinct(self) -> dict[str, int]:
        return {name: count_distinct(codes) for name, codes in self.codes.items()}

    @cached_property
    def chance(self) -> dict[str, float]:
        """For each column, how often two rows that have a value have the same."""
        counts = {name: np.bincount(codes[codes >= 0]).astype(float) for name, codes in self.codes.items()}
        return {name: float(n @ n / n.sum() ** 2) if n.any() else 1.0 for name, n in counts.items()}

    @cached_property
    def _matrix(self) -> np.ndarray:
        return np.stack(list(self.codes.values()), axis=1, dtype=np.int32)

    def steady_within(self, groups: np.ndarray) -> list[str]:
        """The columns in which the rows of a group agree, although the column varies."""
        line = self._shuffled[np.argsort(groups[self._shuffled], kind="stable")]
        pairs = np.flatnonzero((groups[line[1:]] == groups[line[:-1]]) & (groups[line[1:]] >= 0))
        pairs = pairs[:: len(pairs) // SAMPLE + 1]
        return self._steady_between(line[pairs], line[pairs + 1])

    def steady_among_closest(self, names: Sequence[str]) -> list[str]:
        """The columns in which rows agree with the row most like them in these, for the closer half of such pairs."""
        probes = self._shuffled[: max(LEAST_PROBES, PROBED_PAIRS // self.rows)]
        likeness = np.zeros((len(probes), self.rows), np.float32)
        for name in names:
            codes = self.codes[name] + 1
            rarity = -np.log(np.bincount(codes)[codes[probes]] / self.rows, dtype=np.float32)
            likeness += (codes[probes, None] == codes) * rarity[:, None]
        own = likeness[np.arange(len(probes)), probes] + 1e-6
        likeness[np.arange(len(probes)), probes] = -1
        closer = np.argsort(-likeness.max(axis=1) / own, kind="stable")[: len(probes) // 2]
        return self._steady_between(probes[closer], likeness[closer].argmax(axis=1))

    def _steady_between(self, rows: np.ndarray, partners: np.ndarray) -> list[str]:
        one, other = self._matrix[rows], self._matrix[partners]
        filled, chance = (one >= 0) & (other >= 0), np.array(list(self.chance.values()))
        tries, hits = filled.sum(axis=0), (filled & (one == other)).sum(axis=0)
        is_steady = (hits >= tries * (chance + STEADY * (1 - chance))) & (chance**hits < SIGNIFICANCE)
        return list(compress(self.codes, is_steady))

    def steady(self, name: str) -> list[str]:
        """The other columns that this one settles, as a customer settles a birth date."""
        if name not in self._steady:
            self._steady[name] = [other for other in self.steady_within(self.codes[name]) if other != name]
        return self._steady[name]

    def is_like_birth(self, name: str) -> bool:
        """Whether this could be a date of birth, a year of birth or an age."""
        if name not in self.values or self.distinct[name] <= 2:
            return False
        low, middle, high = np.nanquantile(self.values[name], [0.02, 0.5, 0.98])
        if name in self.times:
            return bool(high - low > 10 * YEAR)
        # Whole prices look much like ages, but start lower than those of adults.
        is_age = hints_age(name) or (low >= 15 and middle <= 75 and high <= 100)
        is_year = 1900 <= low <= middle <= 2005 and high < 2030
        return bool((is_age or is_year) and high - low >= 15 and not np.nansum(self.values[name] % 1))

    def describes_a_person(self, name: str) -> bool:
        """Whether this column settles something like a birth date. A town or a product seldom does."""
        return any(map(self.is_like_birth, self.steady(name)))

    @cached_property
    def _ranks(self) -> np.ndarray:
        """(sampled rows, numbers and times) centred on 0, which a gap gets too."""
        rows = self._shuffled[:SAMPLE]
        ranks = pd.DataFrame({name: values[rows] for name, values in self.values.items()}).rank(pct=True)
        return np.nan_to_num((ranks - ranks.mean()).to_numpy())

    @cached_property
    def _labels(self) -> dict[str, np.ndarray]:
        sampled = {name: self.codes[name][self._shuffled[:SAMPLE]] for name in self.codes if name not in self.values}
        return {name: pd.factorize(codes)[0] for name, codes in sampled.items()}

    def depends_on(self, name: str) -> list[str]:
        """The columns that tell something about the size of this number. Each of its values counts once."""
        numbers, rows = np.unique(self.values[name][self._shuffled[:SAMPLE]], return_index=True)
        rows = rows[~np.isnan(numbers)]
        if len(rows) < 5:
            return []
        own = np.linspace(-1, 1, len(rows))
        others = self._ranks[rows] - self._ranks[rows].mean(axis=0)
        explained = list((own @ others) ** 2 / np.maximum(np.einsum("ij,ij->j", others, others), 1e-12))
        names, levels = list(self.values), [2] * len(self.values)
        for other, codes in self._labels.items():
            sizes = np.bincount(groups := codes[rows])
            if 1 < (count := np.count_nonzero(sizes)) < len(rows) / 3:
                explained.append(np.bincount(groups, own) ** 2 @ (1 / np.maximum(sizes, 1)))
                names.append(other)
                levels.append(int(count))
        # The F test of the share of the variance explained.
        shares, freedom = np.minimum(np.array(explained) / (own @ own), 1), np.array(levels)
        by_chance = special.betainc((len(rows) - freedom) / 2, (freedom - 1) / 2, 1 - shares)
        return [other for other in compress(names, by_chance < 0.01 / len(self.codes)) if other != name]
