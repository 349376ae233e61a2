"""Describes one column from its declaration and noisy counts, and turns its cells into codes."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from tabfrontier.bench.synthesis.private.bins import MAGNITUDES, Bins, find_bins
from tabfrontier.bench.synthesis.private.budget import SURE, Budget
from tabfrontier.bench.synthesis.private.declared import MOST_LABELS, Declared
from tabfrontier.bench.synthesis.private.forms import Conventions, Form, NumberForm, TimeForm, find_form
from tabfrontier.bench.synthesis.private.generator import Coded
from tabfrontier.bench.tables.codec import CategoryCodec, NumberCodec
from tabfrontier.bench.tables.columns.labels import LabelSpelling
from tabfrontier.bench.tables.columns.numbers import NumberSpelling
from tabfrontier.bench.tables.columns.spelling import GAP_MARKERS, RARE
from tabfrontier.bench.tables.columns.times import TimeSpelling

FORM_SHARE, LABELS_SHARE, CENSUS_SHARE = 0.16, 0.28, 0.07
"""Shares of one column's part of the budget. What no column spends goes to the generator."""
SEARCHES_PER_COLUMN = 2
DECADES = np.arange(-17, 24) * 10 * 365.25 * 86_400
"""Landmarks for a date, from 1800 to 2200."""


@dataclass(frozen=True)
class Described:
    spelling: NumberSpelling | TimeSpelling | LabelSpelling
    coded: Coded | None
    """None if there is nothing for the generator to learn."""
    codec: NumberCodec | CategoryCodec
    notes: list[str] = field(default_factory=list)


LOST = Described(LabelSpelling(spellings=()), None, CategoryCodec(np.array([-1.0]), np.ones(1)))
"""A column of which too little was found. It is written empty."""


@dataclass(frozen=True)
class Describer:
    budget: Budget
    part: float
    """Each column's share of the budget."""
    rows: float
    """A noisy count."""
    usual: Conventions

    @property
    def is_rough(self) -> bool:
        """Whether a count of a fifth of the rows is within reach of the noise."""
        return self.rows / 5 < SURE * self.budget.deviation(CENSUS_SHARE * self.part)

    def describe(self, name: str, cells: np.ndarray, declared: Declared) -> Described:
        counts = Counter(cells)
        if declared.type != "category" and (form := self._form(counts, declared)):
            return self._measured(name, cells, form.parse(counts), form, declared.bounds)
        if declared.type in ("number", "time"):
            return LOST
        if declared.labels:
            labels = list(dict.fromkeys(str(label).strip() for label in declared.labels))
        else:
            del counts[""]
            labels = sorted(list(self.budget.common(counts, LABELS_SHARE * self.part))[:MOST_LABELS])
        return self._category(name, cells, [label for label in labels if label not in ("", RARE)], not declared.labels)

    def _form(self, counts: Counter[str], declared: Declared) -> Form | None:
        form = find_form(counts, declared.type, self.usual, self.budget, FORM_SHARE * self.part)
        if declared.type == "time" and declared.bounds:
            return form or TimeForm(TimeSpelling.learn({str(declared.max): 1}, {}, "day-first"), self.usual.date_order)
        decimals = declared.decimals
        if decimals is None and form is None and declared.bounds:
            decimals = 0 if declared.bounds[1] - declared.bounds[0] >= 10 else 2
        if decimals is None:
            return form
        spelling = form.spelling if isinstance(form, NumberForm) else NumberSpelling(decimal=self.usual.decimal)
        return NumberForm(spelling.model_copy(update={"least_decimals": decimals, "whole": not decimals}), decimals)

    def _category(self, name: str, cells: np.ndarray, labels: list[str], were_sought: bool) -> Described:
        if not labels:
            return LOST
        rare, gap = len(labels), len(labels) + 1
        index = {label: code for code, label in enumerate(labels)} | {"": gap}
        codes = np.array([index.get(cell, rare) for cell in cells], int)
        census = self.budget.histogram(codes, gap + 1, CENSUS_SHARE * self.part)
        is_kept = census.are_sure | (np.arange(gap + 1) < rare)
        # A small table may have a large label that the search missed. Leaving its rows out would mislead.
        is_kept[rare] |= were_sought and census.exceed(2)[rare] and census.counts[rare] > self.rows / 5
        levels = np.flatnonzero(is_kept)
        shares = census.counts[levels].clip(1) / census.counts[levels].clip(1).sum()
        # Gaps and rare labels that are too few to be told take a label at random.
        strays = np.random.default_rng().choice(len(levels), len(codes), p=shares)
        codes = np.where(np.isin(codes, levels), np.searchsorted(levels, codes), strays)
        spelling = LabelSpelling(spellings=tuple({label: 1} for label in labels + [RARE] * bool(rare in levels)))
        codec = CategoryCodec(np.where(levels == gap, -1.0, levels), shares)
        notes = [f"In {name}, about {shares[rare]:.0%} of labels become {RARE}."] if rare in levels else []
        return Described(spelling, Coded(codes, len(levels)) if len(levels) > 1 else None, codec, notes)

    def _measured(
        self, name: str, cells: np.ndarray, meaning: dict[str, float], form: Form, bounds: tuple[float, float] | None
    ) -> Described:
        values = np.array([meaning.get(cell, np.nan) for cell in cells], float)
        is_gap = np.isnan(values)
        is_unread = is_gap & np.array([cell.casefold() not in GAP_MARKERS for cell in cells], bool)
        census = self.budget.histogram(is_gap.astype(int) + is_unread, 3, CENSUS_SHARE * self.part)
        _, blank, unread = census.counts * census.are_sure
        gap_share = min((blank + unread) / max(self.rows, 1), 0.99)
        rows = self.rows * (1 - gap_share)
        bins = find_bins(values[~is_gap], form.tick, bounds, rows, self.budget, self.part, _landmarks(form))
        if bins is None:
            return LOST
        # Gaps that are too few to be told take a bin at random.
        filler = len(bins) if gap_share else np.random.default_rng().integers(len(bins), size=len(values))
        coded = Coded(np.where(is_gap, filler, bins.codes(values)), len(bins) + bool(gap_share), bins)
        unread_share = min(unread / max(self.rows, 1), 1)
        notes = [f"In {name}, about {unread_share:.0%} of cells are no {form.spelling.kind}, and become gaps."]
        return Described(form.spelling, coded, _number_codec(form, bins, gap_share), notes * bool(unread))


def _landmarks(form: Form) -> np.ndarray:
    if isinstance(form, NumberForm):
        return MAGNITUDES
    return np.round((DECADES if form.spelling.date else np.array([0, 86_400])) / form.tick)


def _number_codec(form: Form, bins: Bins, gap_share: float) -> NumberCodec:
    """It only rounds, since the bins already keep values within bounds and on the tick."""
    return NumberCodec(
        gap_share=float(gap_share),
        low=float(bins.edges[0] - 1) * bins.tick,
        high=float(bins.edges[-1] + 1) * bins.tick,
        decimals=form.decimals if isinstance(form, NumberForm) else 0,
        grid=1,
        exact=np.empty(0),
        closed=False,
        spike=0.0,
        spike_share=0.0,
    )
