"""Whether text names people, or is labels such as towns and products."""

import re
from collections import Counter

from tabfrontier.bench.tables.columns import hints
from tabfrontier.bench.tables.columns.identifiers import FEW, NUMBERED
from tabfrontier.bench.tables.columns.spelling import RARE, Counts
from tabfrontier.bench.tables.limits import ENOUGH_PEOPLE, MAX_CATEGORIES, MIN_ROWS_TO_TRAIN
from tabfrontier.bench.tables.people import contacts, names
from tabfrontier.bench.tables.people.evidence import (
    Finding,
    Holds,
    as_key,
    common_share,
    has_key_name,
    judge_checked,
    share,
    spread,
)
from tabfrontier.bench.tables.people.relations import Relations

MANY = 100


def judge_text(name: str, cells: Counts, relations: Relations) -> Finding | None:
    """For labels, codes and free text."""
    probe, rows = spread(cells), sum(cells.values())
    if contacts.are_product_codes(probe):
        return None if common_share(cells) >= 0.5 else Finding(Holds.THINGS)
    if finding := judge_checked(probe):
        return finding
    if share(contacts.holds_contact, probe) >= 0.5:
        # A few notes among many a "No comment" are hidden one by one.
        ordinary = sum(n for cell, n in cells.items() if n >= ENOUGH_PEOPLE and not contacts.holds_contact(cell))
        is_prose = share(_is_sentence, [contacts.LONG_NUMBER.sub("0", cell) for cell in probe]) >= 0.5
        return None if ordinary >= rows / 2 else Finding(Holds.TEXT if is_prose else Holds.CONTACTS)
    may_be_names = len(cells) > (FEW if hints.hints_thing(name) else 2)
    if may_be_names and share(names.is_known_name, probe) >= (0.5 if len(cells) > FEW else 0.75):
        return Finding(Holds.NAMES, len(cells) > FEW)
    if share(_is_long_code, probe) >= 0.8 and (len(cells) > FEW or share(_has_nine_digits, probe) >= 0.8):
        return as_key(name, cells, len(cells) == rows or has_key_name(name, cells))
    if len(cells) == rows >= ENOUGH_PEOPLE:
        return Finding(Holds.TEXT)
    if len(cells) > FEW:
        return _judge_repeating_text(name, cells, probe, relations)
    if has_key_name(name, cells):
        return as_key(name, cells, is_sure=True)
    are_plain_words = share(lambda cell: cell.isalpha() and cell.istitle(), probe) > 0.5
    if len(cells) < MIN_ROWS_TO_TRAIN or are_plain_words or hints.hints_thing(name):
        return None
    has_birth_date = any(
        other in relations.times and relations.is_like_birth(other) for other in relations.steady(name)
    )
    return Finding(Holds.KEYS, is_sure=False) if has_birth_date else None


def _judge_repeating_text(name: str, cells: Counts, probe: list[str], relations: Relations) -> Finding | None:
    """Many values that repeat: customers, or towns."""
    tags = Counter(f"{parts[1]} {parts[3]}" for cell in probe if (parts := NUMBERED.fullmatch(cell)))
    tag, tagged = tags.most_common(1)[0] if tags else ("", 0)
    if tagged >= 0.9 * len(probe):
        is_serial = len(cells) >= MANY or share(re.compile(r"\d{3}").search, probe) >= 0.9 or hints.hints_person(tag)
        if has_key_name(name, cells) or is_serial or relations.describes_a_person(name):
            return as_key(f"{name} {tag}", cells, has_key_name(name, cells))
    elif not hints.hints_thing(name):
        if _are_like_names(cells, probe) or share(names.is_user_name, probe) >= 0.5:
            return Finding(Holds.NAMES, is_sure=False)
        is_personal = relations.describes_a_person(name) and not _are_like_products(cells, probe)
        if is_personal or share(_is_address_or_plate, probe) >= 0.7:
            return Finding(Holds.KEYS, is_sure=False)
        if has_key_name(name, cells) or share(names.is_name_word, probe) >= 0.8:
            return Finding(
                Holds.KEYS if hints.hints_person(name) or hints.hints_code(name) else Holds.TEXT, is_sure=False
            )
    return Finding(Holds.TEXT, is_sure=False) if common_share(cells) < 0.2 or len(cells) > MAX_CATEGORIES else None


def _holds_a_name_word(cell: str) -> bool:
    return any(map(names.is_name_word, names.words_of(cell)))


def _are_like_names(cells: Counts, probe: list[str]) -> bool:
    """The names of products are capitalised too, but are made of few words, and of other words."""
    if share(names.is_name_shaped, probe) < 0.9:
        return False
    used = [word for cell in cells for word in names.words_of(cell)]
    is_varied = len(set(used)) >= (0.9 * len(used) if len(cells) < MANY else 0.5 * len(cells))
    return is_varied or share(_holds_a_name_word, probe) >= 0.8


def _are_like_products(cells: Counts, probe: list[str]) -> bool:
    """A few words in many combinations, as in "Table oak". Their whole prices can look like ages."""
    used = {word for cell in cells for word in names.words_of(cell)}
    return len(used) < len(cells) / 2 and share(_holds_a_name_word, probe) < 0.8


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
    labels, of_things = [cell for cell in people if cell not in ("", RARE)], hints.hints_thing(name)
    found = set(filter(contacts.holds_contact, labels))
    if labels and not of_things and share(names.is_known_name, spread(labels)) >= 0.5:
        found.update(filter(names.is_known_name, labels))
    sentences = list(filter(_is_sentence, labels))
    if len(sentences) < len(labels) / 4:
        return found  # A few long labels, such as Saint Vincent and the Grenadines.
    rare = {cell for cell in sentences if round(people[cell], 6) < ENOUGH_PEOPLE}
    if len(rare) > max(1, len(sentences) / 2):
        found |= rare
    # A likely name is not enough to hide what a quarter of the people have.
    usual = {cell for cell in sentences if people[cell] >= max(FEW, sum(people.values()) / 4)}
    likely = names.sentences_with_names(sentences, known_only=of_things) - usual
    return found | likely | names.sentences_with_names(usual, known_only=True)
