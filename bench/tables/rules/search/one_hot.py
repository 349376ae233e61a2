"""Columns of two values, of which each row has one switched on."""

from collections.abc import Iterator

import numpy as np

from tabfrontier.bench.tables.limits import ENOUGH_PEOPLE
from tabfrontier.bench.tables.rules.cells import Value
from tabfrontier.bench.tables.rules.kinds import OneHot
from tabfrontier.bench.tables.rules.search.evidence import Evidence, needed

LEAST_MEMBERS = 3
"""Two columns that mirror each other are a lookup."""


def as_bits(mask: np.ndarray) -> int:
    return int.from_bytes(np.packbits(mask).tobytes())


def find_one_hot(evidence: Evidence) -> Iterator[OneHot]:
    switches: dict[Value, dict[str, np.ndarray]] = {}
    for name in evidence.names:
        level, cells = evidence.levels(name)
        if len(cells) == 2 and name not in evidence.cells.times:
            for off, value in enumerate(evidence.cells.decode(name, cells)):
                if evidence.people(level == off) >= ENOUGH_PEOPLE:
                    switches.setdefault(value, {})[name] = level != off
    taken: set[str] = set()
    for exactly in (True, False):
        for value, on in switches.items():
            bits = {name: as_bits(mask) for name, mask in on.items()}
            for first in range(len(on)):
                free = [name for name in list(on)[first:] if name not in taken]
                members = _exclusive(free, bits, evidence, adjacent=not exactly)
                if len(members) < LEAST_MEMBERS:
                    continue
                is_complete = sum(bits[name].bit_count() for name in members) == len(evidence.table)
                shares = np.array([on[name][evidence.voters].mean() for name in members])
                if is_complete == exactly and _support(shares, exactly) * len(evidence.voters) >= needed(len(on) ** 2):
                    taken.update(members)
                    yield OneHot(members=tuple(members), off=value, exactly=exactly)


def _exclusive(names: list[str], bits: dict[str, int], evidence: Evidence, adjacent: bool) -> list[str]:
    """The first, and each later one that is never on together with those before it."""
    members: list[str] = []
    covered = 0
    for name in names:
        if not covered & bits[name]:
            members.append(name)
            covered |= bits[name]
        elif adjacent:
            break
    # A group that may be all off proves little about a last member that is seldom on.
    while adjacent and members:
        count = bits[members[-1]].bit_count()
        if count * (covered.bit_count() - count) / len(evidence.table) >= ENOUGH_PEOPLE:
            break
        covered ^= bits[members.pop()]
    return members


def _support(shares: np.ndarray, exactly: bool) -> float:
    """For each person."""
    shares = shares.clip(0, 1 - 1e-9)
    return -float(np.log1p(-shares).sum() + np.log((shares / (1 - shares)).sum() + (not exactly)))
