"""Who each row is about: from a key that repeats, or else from records that do."""

import re
from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd

from tabfrontier.bench.tables.columns import hints
from tabfrontier.bench.tables.columns.identifiers import FEW
from tabfrontier.bench.tables.columns.spelling import GAP_MARKERS, Counts
from tabfrontier.bench.tables.people.evidence import Finding, Holds
from tabfrontier.bench.tables.people.relations import Relations, count_distinct
from tabfrontier.bench.tables.people.repeated_records import People, find_repeated_records, on_their_own


def placeholders(cells: Counts) -> set[str]:
    """The cells of a key that name no one: gaps, 0, -1, and a word such as "guest" among codes or full names."""
    found = {cell for cell in cells if cell.casefold() in GAP_MARKERS}
    commonest = max(cells.keys() - found, key=lambda cell: (cells[cell], cell), default="")
    if commonest and cells[commonest] > 10 * np.median(list(cells.values())):

        def shape(cell: str) -> str:
            return re.sub(r"\d+", "9", re.sub(r"[^\W\d]+", lambda word: "a" if word[0].islower() else "A", cell))

        is_odd = sum(shape(cell) == shape(commonest) for cell in cells) <= 1 + len(cells) / 20
        if is_odd or re.fullmatch(r"[-0 ]+|-1|9{3,}", commonest):
            found.add(commonest)
    return found


def key_codes(cells: Counts) -> np.ndarray:
    """A number for each of a key's cells, whatever their letter case and spacing; -1 for those that name no one."""
    no_one = placeholders(cells)
    plain = [None if cell in no_one else cell.casefold().replace(" ", "").removesuffix(".0") for cell in cells]
    return pd.factorize(np.array(plain, object))[0]


def by_key(relations: Relations, name: str) -> People:
    return People(on_their_own(relations.codes[name]), [name])


def find_people(
    relations: Relations, identifiers: Mapping[str, Finding], fields: Sequence[str], labels: Collection[str]
) -> People | None:
    """`fields` are the columns that may describe a person, and `labels` those of them that are categories."""
    named = [
        name for name, finding in identifiers.items() if finding == Finding(Holds.NAMES) or hints.hints_person(name)
    ]
    apart = [name for name in named if relations.distinct[name] > 0.9 * relations.rows]
    if apart:
        # Each row has a name of its own, so a key that repeats is a doctor's or a team's.
        identifiers = {
            name: finding
            for name, finding in identifiers.items()
            if name in apart or hints.hints_person(name) or relations.describes_a_person(name)
        }
    key = _person_key(relations, identifiers)
    if key is not None and key not in apart and (identifiers[key].holds > Holds.KEYS or hints.hints_person(key)):
        return by_key(relations, key)
    records = find_repeated_records(relations, fields, labels, bool(apart))
    if key is None:
        return records
    keyed = by_key(relations, key)
    if records is None:
        return keyed
    # Records that often repeat, and are finer than the key, show it to be a shop's or a doctor's.
    is_coarse = 1.1 * keyed.count < records.count < 0.7 * relations.rows
    seldom_repeats = keyed.count > max(0.9 * relations.rows, records.count)
    return records if is_coarse or seldom_repeats else keyed


def _person_key(relations: Relations, identifiers: Mapping[str, Finding]) -> str | None:
    def filled(name: str) -> int:
        return int(np.count_nonzero(relations.codes[name] >= 0))

    def may_be_person(name: str) -> bool:
        if relations.distinct[name] == filled(name) or identifiers[name].holds == Holds.THINGS:
            return False
        if relations.distinct[name] <= FEW:
            return hints.hints_person(name) or relations.describes_a_person(name)
        return identifiers[name].holds > Holds.TEXT or relations.describes_a_person(name)

    def strength(name: str) -> tuple[bool, bool, bool, bool, int]:
        is_personal = identifiers[name].holds > Holds.KEYS or hints.hints_person(name)
        is_filled = filled(name) > relations.rows / 2
        return (
            is_filled,
            relations.describes_a_person(name),
            is_personal,
            bool(relations.steady(name)),
            relations.distinct[name],
        )

    keys = [name for name in identifiers if may_be_person(name)]
    if not keys:
        return None
    best = max(keys, key=strength)
    # A customer may have several cards or orders. What describes the person then agrees within the wider key too.
    described = {name for name in relations.steady(best) if name in relations.values and name not in identifiers}
    wider = [
        name
        for name in keys
        if name in relations.steady(best)
        and filled(name) >= 0.9 * filled(best)
        and (relations.distinct[name] >= relations.distinct[best] / 3 or strength(name)[1])
        and (not described or described & set(relations.steady(name)))
    ]
    return min([best, *wider], key=lambda name: count_distinct(on_their_own(relations.codes[name])))
