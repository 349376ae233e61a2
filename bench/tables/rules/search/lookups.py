"""Columns that give another: a town its region, a date its weekday."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from tabfrontier.bench.tables.limits import ENOUGH_PEOPLE
from tabfrontier.bench.tables.rules.dates import PARTS, part_of
from tabfrontier.bench.tables.rules.kinds import Lookup
from tabfrontier.bench.tables.rules.search.evidence import Evidence, needed, support_of_near_misses

PROBES = 40


class Key(NamedTuple):
    name: str
    part: str | None
    level: np.ndarray
    cells: np.ndarray
    """Of each level."""


class Found(NamedTuple):
    rule: Lookup
    support: float


def support_of_lookup(key: np.ndarray, value: np.ndarray) -> float:
    """Minus the log of the chance that every key has a single value, if the two were independent."""
    sizes, times = np.unique(np.bincount(key), return_counts=True)
    shares = np.bincount(value) / len(value)
    largest = shares.max()
    chances = [size * np.log(largest) + np.log(((shares / largest) ** size).sum()) for size in sizes[sizes > 1]]
    return -float(times[sizes > 1] @ np.array(chances))


def find_lookups(evidence: Evidence, key_names: Sequence[str]) -> list[Lookup]:
    """All that have one of these keys, even those that follow from others."""
    sample = np.column_stack([evidence.levels(name)[0][evidence.sample] for name in evidence.names]).astype(np.int32)
    keys = list(_keys(evidence, key_names))
    least = needed(len(keys) * len(evidence.names))
    found: dict[tuple[str, str], Found] = {}
    near_misses = []
    for key in keys:
        for name in _candidates(evidence, key, sample):
            if (key.name, name) not in found:
                lookup, exceptions = _fit(evidence, key, name)
                if lookup and exceptions == 0 and lookup.support >= least:
                    found[key.name, name] = lookup
                elif lookup and exceptions == 1:
                    near_misses.append(lookup.support)
    safe = support_of_near_misses(np.array(near_misses), len(evidence.voters))
    return [lookup.rule for lookup in found.values() if lookup.support > safe]


def without_implied(lookups: list[Lookup], evidence: Evidence) -> list[Lookup]:
    """If town gives region and region gives country, it goes without saying that town gives country."""
    covered = {rule.columns: np.packbits(rule.positions(evidence.cells) >= 0) for rule in lookups}
    keys_of: dict[str, list[str]] = {}
    for rule in lookups:
        keys_of.setdefault(rule.column, []).append(rule.key)

    kept = {rule.columns: rule for rule in lookups}
    for rule in sorted(lookups, key=lambda rule: _rank(evidence, rule.key), reverse=True):
        key, column = rule.columns
        is_mirror = (column, key) in kept and not kept[column, key].part and not rule.part
        if is_mirror or any(
            (key, middle) in kept
            and (middle, column) in kept
            and not (covered[key, column] & ~(covered[key, middle] & covered[middle, column])).any()
            for middle in keys_of[column]
        ):
            del kept[key, column]
    return sorted(kept.values(), key=lambda rule: evidence.names.index(rule.key))


def _rank(evidence: Evidence, name: str) -> tuple[bool, bool, int]:
    """Of columns that give each other, the target or else a category is the key."""
    return name != evidence.cells.target, name not in evidence.cells.labels, evidence.names.index(name)


def _keys(evidence: Evidence, names: Sequence[str]) -> Iterator[Key]:
    """Of columns that group the rows alike, only one."""
    groupings = set()
    for name in sorted(names, key=lambda name: _rank(evidence, name)):
        keys = [Key(name, None, *evidence.levels(name))]
        if name in evidence.cells.times:
            parts = {part: pd.factorize(part_of(evidence.cells[name], part), use_na_sentinel=False) for part in PARTS}
            keys = [
                Key(name, part, *levels) for part, levels in parts.items() if len(levels[1]) < len(keys[0].cells)
            ] + keys
        for key in keys:
            if 2 <= len(key.cells) <= len(key.level) / 2 and evidence.is_common(key.level)[key.level].mean() >= 0.5:
                # Levels are numbered in the order of their first rows, so equal groupings have equal numbers.
                grouping = hashlib.sha256(key.level.tobytes() + _is_vague(evidence, key).tobytes()).digest()
                if key.part or grouping not in groupings:
                    groupings.add(grouping)
                    yield key


def _is_vague(evidence: Evidence, key: Key) -> np.ndarray:
    """A gap or a pooled label may stand for several keys."""
    return np.isnan(key.cells) | evidence.is_pooled(key.name, key.cells)


def _candidates(evidence: Evidence, key: Key, sample: np.ndarray) -> list[str]:
    """Columns on which sampled rows with the same key agree, but for one row."""
    level = key.level[evidence.sample]
    rows = np.flatnonzero(~_is_vague(evidence, key)[level])
    rows = rows[np.argsort(level[rows], kind="stable")]
    pairs = np.column_stack([rows[:-1], rows[1:]])[level[rows[:-1]] == level[rows[1:]]]
    columns = np.arange(sample.shape[1])
    for probes in (PROBES, 8 * PROBES, len(pairs)):
        one, other = pairs[:: max(1, len(pairs) // max(probes, 1))].T
        columns = columns[(sample[np.ix_(one, columns)] != sample[np.ix_(other, columns)]).sum(axis=0) <= 2]
    names = (evidence.names[index] for index in columns)
    return [name for name in names if name != key.name and len(evidence.levels(name)[1]) > 1]


def _fit(evidence: Evidence, key: Key, name: str) -> tuple[Found | None, int]:
    """The lookup of each key's usual value, and how many rows depart from it."""
    level, cells = evidence.levels(name)
    pairs, counts = np.unique(key.level * len(cells) + level, return_counts=True)
    usual = np.zeros(len(key.cells), int)
    by_count = pairs[np.argsort(counts, kind="stable")]
    usual[by_count // len(cells)] = by_count % len(cells)
    departures = np.bincount(key.level, usual[key.level] != level)
    exempt = _is_vague(evidence, key) & (departures > 0)
    listed = evidence.is_common(key.level) & ~exempt & ~evidence.is_pooled(name, cells[usual])
    listed |= evidence.is_common(key.level) & ~exempt & evidence.is_pooled(key.name, key.cells)
    voters = evidence.voters[~exempt[key.level[evidence.voters]]]
    given = usual[listed][~np.isnan(key.cells[listed] + cells[usual[listed]])]
    if len(set(given)) < 2 or len(voters) < 2 * ENOUGH_PEOPLE:
        return None, 0
    order = np.flatnonzero(listed)[np.argsort(key.cells[listed])]
    rule = Lookup(
        key=key.name,
        part=key.part,
        column=name,
        keys=evidence.cells.decode(key.name, key.cells[order]),
        values=evidence.cells.decode(name, cells[usual[order]]),
    )
    support = support_of_lookup(key.level[voters], level[voters])
    return Found(rule, support), int(departures[~exempt].sum())
