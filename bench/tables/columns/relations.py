"""How a table's columns go together, before any has its final type. Samples keep this quick on any table."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import special

SAMPLE = 2_000
STEADY = 0.85
"""How far from chance to always the rows of a group must agree. Real records have slips and changes."""
SIGNIFICANCE = 1e-3
DAY = 86_400
YEAR = 365 * DAY


def joint(codes: Sequence[np.ndarray]) -> np.ndarray:
    """One code from 0 for each combination of these codes, in which -1 is a gap."""
    combined = np.zeros(len(codes[0]), np.int64)
    for column in codes:
        combined = pd.factorize(combined * (int(column.max()) + 2) + column + 1)[0]
    return combined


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

    def steady_within(self, groups: np.ndarray) -> list[str]:
        """The columns in which the rows of a group agree, although the column varies."""
        line = self._shuffled[np.argsort(groups[self._shuffled], kind="stable")]
        pairs = np.flatnonzero((groups[line[1:]] == groups[line[:-1]]) & (groups[line[1:]] >= 0))
        pairs = pairs[:: len(pairs) // SAMPLE + 1]
        firsts, seconds = line[pairs], line[pairs + 1]
        steady = []
        for name, codes in self.codes.items():
            one, other, chance = codes[firsts], codes[seconds], self.chance[name]
            filled = (one >= 0) & (other >= 0)
            tries, hits = np.count_nonzero(filled), np.count_nonzero(filled & (one == other))
            if hits and hits >= tries * (chance + STEADY * (1 - chance)) and chance**hits < SIGNIFICANCE:
                steady.append(name)
        return steady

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
        is_age, is_year = low >= 0 and 20 <= middle <= 75 and high <= 100, 1900 <= low <= middle <= 2005
        return bool((is_age or (is_year and high < 2030)) and high - low >= 15 and not np.nansum(self.values[name] % 1))

    def describes_a_person(self, name: str) -> bool:
        """Whether this column settles something like a birth date. A town or a product seldom does."""
        return any(map(self.is_like_birth, self.steady(name)))

    @cached_property
    def _ranks(self) -> pd.DataFrame:
        rows = self._shuffled[:SAMPLE]
        return pd.DataFrame({name: values[rows] for name, values in self.values.items()}).rank(pct=True)

    def depends_on(self, name: str) -> list[str]:
        """The columns that tell something about the size of this number. Each of its values counts once."""
        ranks = self._ranks[self._ranks[name].notna() & ~self._ranks[name].duplicated()]
        count, level = len(ranks), 0.01 / len(self.codes)
        if count < 5:
            return []
        centred = np.nan_to_num(ranks.to_numpy() - ranks.mean().to_numpy())
        own = centred[:, ranks.columns.get_loc(name)]
        shares = (own @ centred) ** 2 / np.maximum((own @ own) * (centred**2).sum(axis=0), 1e-12)
        explained = {str(other): (share, 2) for other, share in zip(ranks.columns, shares, strict=True)}
        for other in self.codes.keys() - self.values.keys():
            groups = pd.factorize(self.codes[other][self._shuffled[ranks.index]])[0]
            if 1 <= groups.max() < count / 3:
                between = (np.bincount(groups, own) ** 2 / np.bincount(groups)).sum()
                explained[other] = (between / (own @ own), groups.max() + 1)
        return [
            other
            for other, (share, levels) in explained.items()
            if other != name and special.betaincc((levels - 1) / 2, (count - levels) / 2, min(share, 1)) < level
        ]
