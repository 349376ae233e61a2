"""Finds one table's identifying values in another table: in any column, and inside longer text."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from tabfrontier.bench.tables.columns.cells import as_text
from tabfrontier.bench.tables.columns.identifiers import NUMBERED
from tabfrontier.bench.tables.columns.inference import Loaded
from tabfrontier.bench.tables.columns.spelling import RARE
from tabfrontier.bench.tables.people.contacts import EMAIL, LONG_NUMBER, holds_contact
from tabfrontier.bench.tables.people.keys import placeholders
from tabfrontier.bench.tables.people.names import is_known_name
from tabfrontier.bench.tables.table import Table

Tokens = tuple[str, ...]
_TOKEN = re.compile(
    r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]|[^\s!-/:-@\[-`{-~\u3001-\u30ff\u3400-\u9fff\uac00-\ud7af]+"
)
"""A word, or one letter of a script that runs its words together."""
MOST_LUCK = 1e-3
"""Serial numbers are sought only if a guess in their range would hit a real one less often than this."""


class Copied(NamedTuple):
    real_rows: np.ndarray
    """The rows whose value was found."""
    values: int
    """How many different values were found."""


def copied_identifiers(real: Loaded, other: Loaded) -> dict[str, Copied]:
    """For each column of `real` that is not public and has any, the identifying values that `other` holds too."""
    sought: dict[Tokens, list[tuple[str, str]]] = defaultdict(list)
    texts = {}
    for name, original in real.source.frame.items():
        column = real.schema.columns.get(str(name))
        is_hidden = column is not None and column.kind == "category" and RARE in column.labels
        if column is None or str(name) in real.schema.public or not (column.kind == "identifier" or is_hidden):
            continue
        texts[str(name)] = text = as_text(original)
        if is_hidden:
            text = text[(text != RARE) & _is_pooled(real.table, str(name))]
        for cell in _worth_seeking(text.value_counts().to_dict()):
            for tokens in _forms(cell):
                sought[tokens].append((str(name), cell))

    lengths: dict[str, set[int]] = defaultdict(set)
    for tokens in sought:
        lengths[tokens[0]].add(len(tokens))
    found: dict[str, set[str]] = defaultdict(set)
    measured = {name for name, kind in other.schema.kinds.items() if kind in ("number", "time")}
    for its_name, original in other.source.frame.items() if sought else ():
        if str(its_name) in measured:
            continue
        for cell in as_text(original).unique():
            for tokens in _phrases(cell, lengths):
                for name, value in sought.get(tokens, ()):
                    if _is_distinctive(tokens) or (name == str(its_name) and tokens == _tokens(cell)):
                        found[name].add(value)
    return {name: Copied(np.flatnonzero(texts[name].isin(values)), len(values)) for name, values in found.items()}


def _is_pooled(table: Table, name: str) -> np.ndarray:
    index = table.names.index(name)
    return table.values[:, index] == (table.labels[index] or ()).index(RARE)


def _worth_seeking(cells: dict[str, int]) -> Iterable[str]:
    """Not gaps, and not serial numbers, which any tool that counts rows would hit."""
    present = cells.keys() - placeholders(cells)
    serials: dict[tuple[str, str], dict[str, int]] = defaultdict(dict)
    for cell in present:
        if len(cell) < 100 and (parts := NUMBERED.fullmatch(cell)) and not holds_contact(cell):
            serials[parts[1], parts[3]][cell] = int(parts[2])
    for (prefix, suffix), numbers in serials.items():
        is_crowded = len(numbers) > MOST_LUCK * (max(numbers.values()) - min(numbers.values()))
        if is_crowded and len(numbers) > 2 and " " not in (prefix + suffix).strip():
            present -= numbers.keys()
    return present


def _tokens(cell: str) -> Tokens:
    return tuple(_TOKEN.findall(unicodedata.normalize("NFKC", cell).casefold().removesuffix(".0")))


def _long_numbers(cell: str) -> list[Tokens]:
    """Without spaces and dashes, and without the leading zeros that a numeric column would lose."""
    runs = (re.sub(r"\D", "", run).lstrip("0") for run in LONG_NUMBER.findall(cell.removesuffix(".0")))
    return [(run,) for run in runs if len(run) >= 9]


def _forms(cell: str) -> set[Tokens]:
    """A cell as a whole, and the addresses, numbers and names that stand in it."""
    forms = {_tokens(cell), *map(_tokens, EMAIL.findall(cell) if "@" in cell else ())}
    if LONG_NUMBER.fullmatch(cell) or holds_contact(cell):
        forms.update(_long_numbers(cell))
    if cell.count(" ") >= 3:
        pairs = re.findall(r"(?=\b([^\W\d]+ [^\W\d]+))", cell)
        forms.update(_tokens(pair) for pair in pairs if pair.istitle() and is_known_name(pair))
    return forms - {()}


def _phrases(cell: str, lengths: dict[str, set[int]]) -> Iterator[Tokens]:
    tokens = _tokens(cell)
    for start, token in enumerate(tokens):
        for length in lengths.get(token, ()):
            yield tokens[start : start + length]
    yield from _long_numbers(cell)


def _is_distinctive(tokens: Tokens) -> bool:
    """Whether these words mean the same person wherever they stand. One plain word, or a short number, need not."""
    text = "".join(tokens)
    if text.isdigit():
        return len(text) >= 9
    return len(text.encode()) >= 7 and (len(tokens) > 1 or not text.isalpha())
