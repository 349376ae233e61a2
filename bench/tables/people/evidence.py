"""What is found about an identifier. The values decide, and a column's name only tips what they leave open."""

from collections.abc import Callable, Collection
from enum import IntEnum
from typing import NamedTuple

from tabfrontier.bench.tables.columns import hints
from tabfrontier.bench.tables.columns.identifiers import FEW
from tabfrontier.bench.tables.columns.spelling import Counts
from tabfrontier.bench.tables.limits import ENOUGH_PEOPLE, MAX_CATEGORIES
from tabfrontier.bench.tables.people import contacts

PROBE = 60


class Holds(IntEnum):
    """What an identifier holds, from the least sign that equal values are one person to the most."""

    TEXT = 0
    THINGS = 1
    KEYS = 2
    NAMES = 3
    CONTACTS = 4


class Finding(NamedTuple):
    holds: Holds
    is_sure: bool = True


def spread(cells: Collection[str]) -> list[str]:
    """Enough of the distinct cells to judge them all by."""
    return list(cells)[:: len(cells) // PROBE + 1]


def share(test: Callable[[str], object], cells: Collection[str]) -> float:
    return sum(bool(test(cell)) for cell in cells) / len(cells)


def common_share(cells: Counts) -> float:
    """The share of the rows whose value could stand as a label."""
    return sum(count for count in cells.values() if count >= ENOUGH_PEOPLE) / sum(cells.values())


def as_key(name: str, cells: Counts, is_sure: bool) -> Finding | None:
    """Keys of shops or products stay labels, unless so many are rare that the key would be lost."""
    if not hints.hints_thing(name):
        return Finding(Holds.KEYS, is_sure)
    return None if common_share(cells) >= 0.95 and len(cells) <= MAX_CATEGORIES else Finding(Holds.THINGS)


def has_key_name(name: str, cells: Counts) -> bool:
    many = len(cells) > FEW or len(cells) > max(2, sum(cells.values()) / 2)
    return (many and (hints.hints_identifier(name) or hints.hints_person(name))) or (
        len(cells) > 2 and hints.hints_identifier(name) and hints.hints_person(name)
    )


def judge_checked(probe: list[str]) -> Finding | None:
    if contacts.have_check_digits(probe) and not contacts.are_product_codes(probe):
        return Finding(Holds.CONTACTS)
    return None
