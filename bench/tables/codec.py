"""Gaps, constants, precision and ranges, handled once around every generator.

The codec is fitted on training rows only. It turns a `Table` into `TrainingData`, and a generator's
raw values back into rows that could have come from that table.
"""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.tables.table import Table
from tabfrontier.bench.tables.training_data import TrainingData

MAX_LEVELS = 200
"""Generators see at most this many categories a column; the rarest share the last code."""
MAX_DECIMALS = 12
TIME_GRIDS = (86_400, 3_600, 900, 60, 1)


def _share_has_drifted(flags: np.ndarray, share: float) -> bool:
    return bool(abs(flags.mean() - share) > 2.5 * np.sqrt(share * (1 - share) / len(flags)))


def nearest(sorted_values: np.ndarray, values: np.ndarray) -> np.ndarray:
    return sorted_values[np.searchsorted((sorted_values[1:] + sorted_values[:-1]) / 2, values)]


def decimals_of(distinct: np.ndarray) -> int | None:
    """The fewest that spell nearly all the values."""
    return next((d for d in range(MAX_DECIMALS + 1) if (np.round(distinct, d) == distinct).mean() >= 0.98), None)


def _settle_gaps(is_gap: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """Keep the generator's own gaps, but add or fill the fewest needed if their share is off."""
    if not _share_has_drifted(is_gap, share):
        return is_gap
    order = np.argsort(rng.random(len(is_gap)) - is_gap)
    settled = np.zeros_like(is_gap)
    settled[order[: round(share * len(is_gap))]] = True
    return settled


@dataclass(frozen=True)
class NumberCodec:
    """One number column for the generator unless it is constant, and one category for its gaps, if any."""

    gap_share: float
    low: float
    high: float
    decimals: int | None
    grid: int
    """Whole values are multiples of this, such as the seconds in a day for dates."""
    exact: np.ndarray
    """Sorted values that pass unrounded: all of them if `closed`, else the few finer than `decimals`."""
    closed: bool
    """Whether the column is a fixed set of values, such as codes or grades."""
    spike: float
    spike_share: float

    @classmethod
    def fit(cls, column: np.ndarray, is_time: bool) -> "NumberCodec":
        present = column[~np.isnan(column)]
        gap_share = 1 - len(present) / len(column)
        if not len(present):
            present = np.zeros(1)
        distinct, counts = np.unique(present, return_counts=True)
        # The share of values seen once estimates the chance that the next one is new (Good-Turing).
        closed = bool((counts == 1).sum() <= 0.01 * len(present) or len(distinct) <= min(10, len(present) / 3))
        spiked = len(distinct) > 10 and counts.max() >= max(0.15 * len(present), 3 * np.sort(counts)[-2])
        decimals = decimals_of(distinct)
        too_fine = distinct[:0] if decimals is None else distinct[np.round(distinct, decimals) != distinct]
        return cls(
            gap_share=gap_share,
            low=float(distinct[0]),
            high=float(distinct[-1]),
            decimals=decimals,
            grid=next((grid for grid in TIME_GRIDS if not (distinct % grid).any()), 1) if is_time else 1,
            exact=distinct if closed else too_fine,
            closed=closed,
            spike=float(distinct[counts.argmax()]),
            spike_share=float(counts.max() / len(present)) if spiked else 0.0,
        )

    @property
    def levels(self) -> list[int]:
        return [0] * (self.low < self.high) + [2] * (0 < self.gap_share < 1)

    def encode(self, column: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
        is_gap = np.isnan(column)
        filled = column.copy()
        if self.gap_share < 1:
            # Random fill keeps the marginal, where a mean would plant a false mode.
            filled[is_gap] = rng.choice(column[~is_gap], is_gap.sum())
        return [is_gap if levels else filled for levels in self.levels]

    def encode_given(self, column: np.ndarray, known: np.ndarray, filled: np.ndarray) -> list[np.ndarray]:
        is_gap = np.where(known, np.isnan(column), np.where(filled, 0, np.nan))
        values = np.where(known, column.clip(self.low, self.high), np.nan)
        return [is_gap if levels else values for levels in self.levels]

    def decode(self, raw: np.ndarray, rng: np.random.Generator, keeps_shares: bool) -> np.ndarray:
        is_gap = np.full(len(raw), self.gap_share == 1)
        if 0 < self.gap_share < 1:
            is_gap = _settle_gaps(raw[:, -1] == 1, self.gap_share, rng) if keeps_shares else raw[:, -1] == 1
        values = self._tidy(raw[:, 0], keeps_shares) if self.low < self.high else np.full(len(raw), self.low)
        return np.where(is_gap, np.nan, values)

    def _tidy(self, raw: np.ndarray, keeps_shares: bool) -> np.ndarray:
        values = raw
        if self.closed:
            values = nearest(self.exact, raw)
        elif self.grid > 1:
            values = np.round(raw / self.grid) * self.grid
        elif self.decimals is not None:
            values = np.where(np.isin(raw, self.exact), raw, np.round(raw, self.decimals))
        values = np.clip(values, self.low, self.high) + 0.0
        at_spike = values == self.spike
        if keeps_shares and at_spike.mean() < self.spike_share and _share_has_drifted(at_spike, self.spike_share):
            # A continuous model smears a spike such as "no claim": the closest values go back onto it.
            closest = np.argsort(np.abs(values - self.spike), kind="stable")
            values[closest[: round(self.spike_share * len(values))]] = self.spike
        return values


@dataclass(frozen=True)
class CategoryCodec:
    """One category for the generator unless it is constant. A gap is one more level."""

    codes: np.ndarray
    """The table's codes that occur in training, most frequent first; -1 is the gap."""
    shares: np.ndarray

    @classmethod
    def fit(cls, column: np.ndarray) -> "CategoryCodec":
        codes, counts = np.unique(np.nan_to_num(column, nan=-1), return_counts=True)
        order = np.argsort(-counts, kind="stable")
        return cls(codes[order], counts[order] / len(column))

    @property
    def levels(self) -> list[int]:
        return [min(len(self.codes), MAX_LEVELS)] if len(self.codes) > 1 else []

    def encode(self, column: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
        order = np.argsort(self.codes)
        level = order[np.searchsorted(self.codes[order], np.nan_to_num(column, nan=-1))]
        return [np.minimum(level, MAX_LEVELS - 1)] if self.levels else []

    def encode_given(self, column: np.ndarray, known: np.ndarray, filled: np.ndarray) -> list[np.ndarray]:
        level = pd.Index(self.codes).get_indexer(np.nan_to_num(column, nan=-1))
        return [np.where(known & (level >= 0), np.minimum(level, MAX_LEVELS - 1), np.nan)] if self.levels else []

    def decode(self, raw: np.ndarray, rng: np.random.Generator, keeps_shares: bool) -> np.ndarray:
        level = raw[:, 0].astype(int) if self.levels else np.zeros(len(raw), int)
        codes = self.codes[level]
        if len(self.codes) > MAX_LEVELS:
            pooled = level == MAX_LEVELS - 1
            codes[pooled] = self._draw(np.arange(len(self.codes)) >= MAX_LEVELS - 1, pooled.sum(), rng)
        gap_share = float(self.shares[self.codes < 0].sum())
        if self.levels and gap_share and keeps_shares:
            is_gap = _settle_gaps(codes < 0, gap_share, rng)
            refill = (codes < 0) & ~is_gap
            codes[refill] = self._draw(self.codes >= 0, refill.sum(), rng)
            codes[is_gap] = -1
        return np.where(codes < 0, np.nan, codes)

    def _draw(self, among: np.ndarray, rows: int, rng: np.random.Generator) -> np.ndarray:
        return rng.choice(self.codes[among], rows, p=self.shares[among] / self.shares[among].sum())


@dataclass(frozen=True)
class Codec:
    columns: tuple[NumberCodec | CategoryCodec, ...]

    @classmethod
    def fit(cls, table: Table) -> "Codec":
        codec = cls(
            tuple(
                CategoryCodec.fit(column) if categorical else NumberCodec.fit(column, index in table.times)
                for index, (column, categorical) in enumerate(zip(table.values.T, table.categorical, strict=True))
            )
        )
        if not codec.levels:
            raise InputError("Every column is constant, empty or an identifier: there is nothing to learn.")
        return codec

    @property
    def levels(self) -> tuple[int, ...]:
        return tuple(levels for column in self.columns for levels in column.levels)

    def encode(self, table: Table, seed: int) -> TrainingData:
        rng = np.random.default_rng(seed)
        values: list[np.ndarray] = []
        names: list[str] = []
        labels: list[tuple[str, ...]] = []
        target = None
        for index, (column, name) in enumerate(zip(self.columns, table.names, strict=True)):
            if index == table.target and column.levels:
                target = len(values)
            values += column.encode(table.values[:, index], rng)
            for levels in column.levels:
                if isinstance(column, CategoryCodec):
                    words = (*(table.labels[index] or ()), "")
                    names.append(name)
                    labels.append(tuple(words[int(code)] for code in column.codes[:levels]))
                else:
                    names.append(f"{name} is missing" if levels else name)
                    labels.append(("no", "yes") if levels else ())
        matrix = np.column_stack(values).astype(float)
        return TrainingData(matrix, self.levels, target, tuple(names), tuple(labels), table.people)

    def encode_given(self, values: np.ndarray, known: np.ndarray, filled: np.ndarray) -> np.ndarray:
        """Partial rows for a generator, with NaN for the cells to draw. `filled` marks numbers that may be no gap."""
        cells = zip(self.columns, values.T, known.T, filled.T, strict=True)
        return np.column_stack([part for column, *its in cells for part in column.encode_given(*its)])

    def decode(self, raw: np.ndarray, seed: int, keeps_shares: bool = True) -> np.ndarray:
        """Rows that were drawn under a condition need not keep the training shares of gaps and spikes."""
        # A stream of its own: the generator has already used `seed`.
        rng = np.random.default_rng([seed, 1])
        edges = np.cumsum([len(column.levels) for column in self.columns])[:-1]
        blocks = zip(self.columns, np.split(raw, edges, axis=1), strict=True)
        return np.column_stack([column.decode(block, rng, keeps_shares) for column, block in blocks])

    def to_plain(self) -> list[dict[str, Any]]:
        return [asdict(column) for column in self.columns]

    @classmethod
    def from_plain(cls, columns: list[dict[str, Any]]) -> "Codec":
        return cls(tuple(CategoryCodec(**c) if "codes" in c else NumberCodec(**c) for c in columns))
