"""Fits the recoding for columns as they really come. On an ordinary table it changes nothing."""

import numpy as np

from tabfrontier.bench.tables.limits import ENOUGH_PEOPLE
from tabfrontier.bench.tables.recoding.keeping import look_up
from tabfrontier.bench.tables.recoding.places import Place, find_places
from tabfrontier.bench.tables.recoding.recoding import AnyStep, Recoding
from tabfrontier.bench.tables.recoding.scales import Rescale, scale_by, scales_by_category, straighten_tail
from tabfrontier.bench.tables.recoding.special_values import HideCodes
from tabfrontier.bench.tables.rules.cells import same
from tabfrontier.bench.tables.rules.search.evidence import Evidence
from tabfrontier.bench.tables.rules.search.lookups import find_lookups
from tabfrontier.bench.tables.table import Table

FEW_VALUES = 20


def tame_columns(table: Table) -> Recoding:
    """Codes such as -999, scales that depend on a category, coordinates in clusters, and heavy tails."""
    evidence = Evidence(table)
    hidden = Recoding(table, tuple(_hide_codes(evidence, name) for name in evidence.codes))
    if hidden.steps:
        evidence = Evidence(hidden.forward(table))
    numbers = [name for name in evidence.names if _is_measured(evidence, name)]
    if not numbers:
        return hidden
    scales = scales_by_category(evidence, numbers)
    placed: list[AnyStep] = []
    for place in find_places(evidence, numbers):
        placed += _by_place(evidence, place, scales)
    done = {step.column for step in placed} | set(scales)
    tails = [step for name in numbers if name not in done and (step := straighten_tail(evidence, name))]
    return Recoding(table, (*hidden.steps, *scales.values(), *placed, *tails))


def _is_measured(evidence: Evidence, name: str) -> bool:
    """A fixed set of values, such as a price list, must come back exactly, and the codec sees to that."""
    if name in evidence.cells.labels or name in evidence.cells.times:
        return False
    level, cells = evidence.levels(name)
    is_open = (np.bincount(level) == 1).sum() > 0.01 * len(level)
    return is_open and len(cells) > FEW_VALUES and evidence.people(~np.isnan(cells)[level]) >= 4 * ENOUGH_PEOPLE


def _hide_codes(evidence: Evidence, name: str) -> HideCodes:
    column = evidence.cells[name]
    codes = (*evidence.codes[name], *([None] if np.isnan(column).any() else []))
    counts = same(column[:, None], np.array(codes, float)).sum(axis=0)
    which = evidence.cells.unused(f"code of {name}") if len(codes) > 1 else None
    return HideCodes(column=name, codes=codes, shares=tuple(counts / counts.sum()), which=which)


def _by_place(evidence: Evidence, place: Place, scales: dict[str, Rescale]) -> list[AnyStep]:
    """The steps for a new category of places. Where a category has them already, it changes `scales` instead."""
    placed = Evidence(Recoding(evidence.table, (place,)).forward(evidence.table))
    by_place = [scale_by(placed, name, place.column, by_ratio=False) for name in place.pair]
    # A country must go with its places.
    followers = [rule for rule in find_lookups(placed, [place.column]) if rule.column in placed.cells.labels]
    for by in [by for name in place.pair if name in scales and (by := scales[name].by)]:
        by_category = [scale_by(evidence, name, by, by_ratio=False) for name in place.pair]
        if by not in [rule.column for rule in followers] or _width(by_category) < 1.5 * _width(by_place):
            scales |= {step.column: step for step in by_category}
            return []
    for name in place.pair:
        scales.pop(name, None)
    return [place, *(look_up(placed, rule) for rule in followers), *by_place]


def _width(steps: list[Rescale]) -> float:
    return float(np.mean([scale.spread for step in steps for scale in step.scales.values()] or [np.inf]))
