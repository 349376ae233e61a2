"""Which columns are identifiers. The values decide, and a column's name only tips what they leave open."""

import re
from collections import Counter
from collections.abc import Callable, Collection
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from scipy import special

from tabfrontier.bench.tables.columns import contacts, hints, names
from tabfrontier.bench.tables.columns.identifiers import FEW, NUMBERED
from tabfrontier.bench.tables.columns.relations import Relations
from tabfrontier.bench.tables.columns.spelling import RARE, Counts
from tabfrontier.bench.tables.limits import ENOUGH_PEOPLE, MAX_CATEGORIES, MIN_ROWS_TO_TRAIN

PROBE = 60
MANY = 100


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


def _probe(cells: Collection[str]) -> list[str]:
    return list(cells)[:: len(cells) // PROBE + 1]


def _share(test: Callable[[str], object], cells: Collection[str]) -> float:
    return sum(bool(test(cell)) for cell in cells) / len(cells)


def _common_share(cells: Counts) -> float:
    """The share of the rows whose value could stand as a label."""
    return sum(count for count in cells.values() if count >= ENOUGH_PEOPLE) / sum(cells.values())


def _as_key(name: str, cells: Counts, is_sure: bool) -> Finding | None:
    """Keys of shops or products stay labels, unless so many are rare that the key would be lost."""
    if not hints.hints_thing(name):
        return Finding(Holds.KEYS, is_sure)
    return None if _common_share(cells) >= 0.95 and len(cells) <= MAX_CATEGORIES else Finding(Holds.THINGS)


def _is_hinted(name: str, cells: Counts) -> bool:
    many = len(cells) > FEW or len(cells) > max(2, sum(cells.values()) / 2)
    return (many and (hints.hints_identifier(name) or hints.hints_person(name))) or (
        len(cells) > 2 and hints.hints_identifier(name) and hints.hints_person(name)
    )


def judge_numbers(name: str, cells: Counts, relations: Relations) -> Finding | None:
    """For a column of whole numbers."""
    probe = _probe(cells)
    if _share(re.compile(r"[0-9][0-9 ]*(\.0)?").fullmatch, probe) < 0.9:
        return None
    numbers = np.unique(relations.values[name])
    numbers = numbers[numbers >= 0]
    if not len(numbers):
        return None
    widths = np.floor(np.log10(np.maximum(numbers, 1))) + 1
    width, is_hinted = int(np.median(widths)), _is_hinted(name, cells)
    if width >= 8 and (finding := _judge_checked([cell.removesuffix(".0") for cell in probe])):
        return finding
    if len(numbers) >= 5 and np.mean(numbers % 10 == 0) > 0.6 and not is_hinted:
        return None
    is_unique, is_dense = len(cells) == sum(cells.values()), np.ptp(numbers) < 1.1 * len(numbers)
    is_long = np.mean(widths == width) >= (0.85 if width >= 8 else 0.99) and width >= 6
    is_long &= len(cells) >= FEW or (width >= 9 and len(cells) > 2)
    if 1800 <= numbers[0] <= numbers[-1] <= 2100 and (not is_hinted or hints.hints_quantity(name)):
        return None  # Years.
    if is_dense and is_hinted:
        return _as_key(name, cells, True)
    if hints.hints_quantity(name) and not is_hinted:
        return None
    if is_dense and is_unique and len(cells) >= FEW and numbers[0] <= 1:
        return Finding(Holds.KEYS)
    if not (is_hinted or is_long or (len(cells) >= FEW and (is_dense or _fills_its_width(numbers)))):
        return None
    if not (is_hinted or is_long or (is_dense and is_unique)):
        return _judge_short_key(name, cells, relations)
    # Serial numbers rise with time, and with each other.
    telling = [
        other
        for other in relations.depends_on(name)
        if not (is_hinted and other in relations.times) and not _counts_rows(other, relations)
    ]
    if telling or (not is_hinted and _is_bell_shaped(numbers)):
        are_phones = (
            is_long
            and 9 <= width <= 12
            and contacts.are_phone_numbers(numbers[:: len(numbers) // PROBE + 1].astype(int).tolist())
        )
        return Finding(Holds.CONTACTS) if are_phones else None
    return _as_key(name, cells, is_sure=is_dense or (is_hinted and (is_long or hints.hints_code(name))))


def _judge_checked(probe: list[str]) -> Finding | None:
    if contacts.have_check_digits(probe) and not contacts.are_product_codes(probe):
        return Finding(Holds.CONTACTS)
    return None


def _counts_rows(name: str, relations: Relations) -> bool:
    values = relations.values.get(name)
    return values is not None and relations.distinct[name] == relations.rows == np.ptp(values) + 1


def _fills_its_width(numbers: np.ndarray) -> bool:
    """As numbers do that were drawn from 10000 to 99999."""
    low = 10.0 ** np.floor(np.log10(max(numbers[-1], 1)))
    evenly = np.linspace(low, 10 * low, len(numbers))
    return bool(low >= 1000 and low <= numbers[0] < 1.5 * low and np.abs(numbers - evenly).max() < 1.5 * low)


def _is_bell_shaped(numbers: np.ndarray) -> bool:
    """Amounts thin out towards their ends. Keys are spread evenly, or lie in clumps."""
    logs, evenly = np.log1p(numbers), (np.arange(len(numbers)) + 0.5) / len(numbers)
    from_bell = np.abs(special.ndtr((logs - logs.mean()) / logs.std()) - evenly).max()
    from_even = np.abs((numbers - numbers[0]) / np.ptp(numbers) - evenly).max()
    return bool(
        from_bell < 0.06 + len(numbers) ** -0.5 and from_even > max(1.5 * from_bell, 1.4 * len(numbers) ** -0.5)
    )


def _judge_short_key(name: str, cells: Counts, relations: Relations) -> Finding | None:
    """Numbers such as 1 to 300 are a key if they settle another column in no order: 7 is no more like 8 than 90."""
    if len(cells) <= FEW or sum(cells.values()) < 1.2 * len(cells):
        return None
    rows = np.unique(relations.values[name], return_index=True)[1]
    for other in relations.steady(name):
        along = relations.values.get(other, relations.codes[other])[rows]
        steps = np.diff(along[~np.isnan(along)])
        if relations.distinct[other] > 7 and np.var(steps) > np.nanvar(along):
            return _as_key(name, cells, False)
    return None


def judge_text(name: str, cells: Counts, relations: Relations) -> Finding | None:
    """For labels, codes and free text."""
    probe, rows = _probe(cells), sum(cells.values())
    if contacts.are_product_codes(probe):
        return None if _common_share(cells) >= 0.5 else Finding(Holds.THINGS)
    if finding := _judge_checked(probe):
        return finding
    if _share(contacts.holds_contact, probe) >= 0.5:
        # A few notes among many a "No comment" are hidden one by one.
        ordinary = sum(n for cell, n in cells.items() if n >= ENOUGH_PEOPLE and not contacts.holds_contact(cell))
        is_prose = _share(_is_sentence, [contacts.LONG_NUMBER.sub("0", cell) for cell in probe]) >= 0.5
        return None if ordinary >= rows / 2 else Finding(Holds.TEXT if is_prose else Holds.CONTACTS)
    may_be_names = len(cells) > 2 and not hints.hints_thing(name)
    if may_be_names and _share(names.is_known_name, probe) >= (0.5 if len(cells) > FEW else 0.75):
        return Finding(Holds.NAMES, len(cells) > FEW)
    if _share(_is_long_code, probe) >= 0.8 and (len(cells) > FEW or _share(_has_nine_digits, probe) >= 0.8):
        return _as_key(name, cells, len(cells) == rows or _is_hinted(name, cells))
    if len(cells) == rows >= ENOUGH_PEOPLE:
        return Finding(Holds.TEXT)
    if len(cells) > FEW:
        return _judge_repeating_text(name, cells, probe, relations)
    if _is_hinted(name, cells):
        return _as_key(name, cells, True)
    are_plain_words = _share(lambda cell: cell.isalpha() and cell.istitle(), probe) > 0.5
    if len(cells) < MIN_ROWS_TO_TRAIN or are_plain_words or hints.hints_thing(name):
        return None
    has_birth_date = any(
        other in relations.times and relations.is_like_birth(other) for other in relations.steady(name)
    )
    return Finding(Holds.KEYS, False) if has_birth_date else None


def _judge_repeating_text(name: str, cells: Counts, probe: list[str], relations: Relations) -> Finding | None:
    """Many values that repeat: customers, or towns."""
    tags = Counter(f"{parts[1]} {parts[3]}" for cell in probe if (parts := NUMBERED.fullmatch(cell)))
    tag, tagged = tags.most_common(1)[0] if tags else ("", 0)
    if tagged >= 0.9 * len(probe):
        is_serial = len(cells) >= MANY or _share(re.compile(r"\d{3}").search, probe) >= 0.9 or hints.hints_person(tag)
        if _is_hinted(name, cells) or is_serial or relations.describes_a_person(name):
            return _as_key(f"{name} {tag}", cells, _is_hinted(name, cells))
    elif not hints.hints_thing(name):
        if _are_like_names(cells, probe):
            return Finding(Holds.NAMES, False)
        if _share(names.is_user_name, probe) >= 0.5:
            return Finding(Holds.NAMES, False)
        if relations.describes_a_person(name) or _share(_is_address_or_plate, probe) >= 0.7:
            return Finding(Holds.KEYS, False)
        if _is_hinted(name, cells) or _share(names.is_name_word, probe) >= 0.8:
            return Finding(Holds.KEYS if hints.hints_person(name) or hints.hints_code(name) else Holds.TEXT, False)
    return Finding(Holds.TEXT, False) if _common_share(cells) < 0.2 or len(cells) > MAX_CATEGORIES else None


def _are_like_names(cells: Counts, probe: list[str]) -> bool:
    """The names of products are capitalised too, but are made of few words, and of other words."""
    if _share(names.is_name_shaped, probe) < 0.9:
        return False
    used = [word for cell in cells for word in names.words_of(cell)]
    is_varied = len(set(used)) >= (0.9 * len(used) if len(cells) < MANY else 0.5 * len(cells))
    return is_varied or _share(lambda cell: any(map(names.is_name_word, names.words_of(cell))), probe) >= 0.8


def _has_nine_digits(cell: str) -> bool:
    return sum(map(str.isdigit, cell)) >= 9 and not re.search(r"(000|999)(?!\d)", cell)


def _is_long_code(cell: str) -> bool:
    """Longer than the code of a diagnosis or a postal district, and neither words nor a range."""
    digits = sum(map(str.isdigit, cell))
    if re.fullmatch(r"[0-9a-fA-F-]{8,}|[A-Za-z0-9+/=_-]{16,}", cell) and len(re.findall(r"\d[A-Za-z]", cell)) > 0:
        return True
    is_range = re.fullmatch(r"\d{4} ?[-\u2013/] ?\d{2,4}|[(\[].*,.*[)\]]", cell) or ":" in cell
    return digits >= max(6, len(cell) / 3) and not is_range


def _is_address_or_plate(cell: str) -> bool:
    numbers = re.findall(r"\d+", cell)
    if len(cell.encode()) >= 20:
        return len(numbers) >= 3 or any(len(number) >= 3 and number[-2:] != "00" for number in numbers)
    return len("".join(numbers)) >= 3 and len(re.findall(r"[^\W\d]", cell)) >= 2 and cell == cell.upper()


def _is_sentence(cell: str) -> bool:
    # Chinese, Japanese and Thai have no spaces between words.
    return cell.count(" ") >= 3 or len(re.findall(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]", cell)) >= 12


def private_cells(name: str, people: Counts) -> set[str]:
    """In a column of labels, the cells that hold a contact or a name, and sentences that few people share."""
    sentences = [cell for cell in people if _is_sentence(cell)]
    found = {cell for cell in people if cell != RARE and contacts.holds_contact(cell)}
    if len(sentences) < len(people) / 4 or hints.hints_thing(name):
        return found  # A few long labels, such as Saint Vincent and the Grenadines.
    rare = {cell for cell in sentences if round(people[cell], 6) < ENOUGH_PEOPLE}
    is_free_text = len(rare) > max(1, len(sentences) / 2)
    return found | names.sentences_with_names(sentences) | (rare if is_free_text else set())
