"""People's names, in any script: by their shape, and by the given names and surnames that Faker knows."""

import pkgutil
import re
from collections import Counter
from collections.abc import Collection, Iterator
from functools import cache
from importlib import import_module
from itertools import groupby, pairwise
from typing import NamedTuple

_UNSPACED = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]{2,5}")
"""Chinese, Japanese and Korean names are written as one word, surname first."""
_WORD = re.compile(r"[^\s,.;:!?\"()\u3001\u3002\u30fb\uff0c]+")
_PLACE = re.compile(r"(san|santa|santo|são|saint|st|los|las|el|la|new|port|lake|fort|north|south|east|west)\b", re.I)
"""Places are often called after people."""


class Lexicon(NamedTuple):
    given: frozenset[str]
    family: frozenset[str]


@cache
def _lexicon() -> Lexicon:
    from faker.providers import person  # Slow to import, and most tables never need it.

    found: dict[str, set[str]] = {"first_name": set(), "last_name": set()}
    for locale in pkgutil.iter_modules(person.__path__):
        for attribute, names in vars(import_module(f"{person.__name__}.{locale.name}").Provider).items():
            for kind, known in found.items():
                if kind in attribute and isinstance(names, tuple | list | dict):
                    known.update(name.casefold() for name in names if isinstance(name, str))
    return Lexicon(frozenset(found["first_name"]), frozenset(found["last_name"]))


def words_of(cell: str) -> list[str]:
    return _WORD.findall(cell)


def is_name_word(word: str) -> bool:
    return word.casefold() in _lexicon().given or word.casefold() in _lexicon().family


def _is_full_name(one: str, other: str) -> bool:
    one, other, (given, family) = one.casefold(), other.casefold(), _lexicon()
    return (one in given and other in family) or (one in family and other in given)


def is_known_name(cell: str) -> bool:
    """A given name and a surname, perhaps with a title or a middle name."""
    if _UNSPACED.fullmatch(cell):
        return any(cell[:cut] in _lexicon().family and cell[cut:] in _lexicon().given for cut in (1, 2, 3))
    parts = words_of(cell.replace("_", " "))
    if not 2 <= len(parts) <= 5 or any(map(str.isdigit, cell)) or _PLACE.match(cell):
        return False
    return any(_is_full_name(one, other) for place, one in enumerate(parts) for other in parts[place + 1 :])


def is_user_name(cell: str) -> bool:
    """Such as annameyer, ameyer or anna83."""
    if not (parts := re.fullmatch(r"([a-z]{3,30})[._-]?([a-z]*)(\d*)", cell)):
        return False
    word = parts[1] + parts[2]
    if (parts[3] and is_name_word(word)) or (len(word) > 4 and word[1:] in _lexicon().family):
        return True
    return any(_is_full_name(word[:cut], word[cut:]) for cut in range(3, len(word) - 2))


def is_name_shaped(cell: str) -> bool:
    if _UNSPACED.fullmatch(cell):
        return cell[0] in _lexicon().family or cell[:2] in _lexicon().family
    parts = words_of(cell)
    return 2 <= len(parts) <= 5 and not re.search(r"[\d&/+%]", cell) and not (parts[0].islower() or parts[-1].islower())


def _runs(cell: str) -> Iterator[tuple[bool, list[str]]]:
    """The words, in runs that are capitalised and runs that are not."""
    return ((is_title, list(run)) for is_title, run in groupby(words_of(cell), lambda word: word[0].isupper()))


def _holds_known_name(cell: str) -> bool:
    if _UNSPACED.search(cell):
        stretches = (cell[start : start + size] for size in (3, 4) for start in range(len(cell) - size + 1))
        return any(_UNSPACED.fullmatch(stretch) and is_known_name(stretch) for stretch in stretches)
    pairs = pairwise(words_of(cell))
    return any(_is_full_name(one, other) for one, other in pairs if not (one.islower() or other.islower()))


def _stands_out(runs: list[tuple[bool, list[str]]]) -> bool:
    """Whether a pair of capitalised words stands in a sentence that is otherwise in small letters."""
    capitalised = [place for place, (is_title, run) in enumerate(runs) if is_title and (place or len(run) > 1)]
    small = sum(len(run) for is_title, run in runs if not is_title)
    return len(capitalised) == 1 and len(runs[capitalised[0]][1]) == 2 and small >= (2 if capitalised[0] else 4)


def sentences_with_names(cells: Collection[str], known_only: bool) -> set[str]:
    """Those that hold a known name or a likely one, or differ from several others only in capitalised words."""
    found, frames = set(), {}
    for cell in cells:
        if cell.istitle() or _PLACE.match(cell):
            continue
        runs = list(_runs(cell))
        if _holds_known_name(cell) or (_stands_out(runs) and not known_only):
            found.add(cell)
        if not known_only and sum(len(run) for is_title, run in runs if not is_title) >= 2:
            frames[cell] = tuple("" if is_title and len(run) > 1 else " ".join(run) for is_title, run in runs)
    uses = Counter(frames.values())
    return found | {cell for cell, frame in frames.items() if "" in frame and uses[frame] >= 3}
