"""Columns that name a person, a row or a group of rows. They are never modelled: outputs get invented values."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Literal

import numpy as np

from tabfrontier.bench.tables.columns.hints import words
from tabfrontier.bench.tables.columns.spelling import Counts, Spelling, is_shared
from tabfrontier.bench.tables.limits import ENOUGH_PEOPLE

FEW = 20
"""Up to this many distinct values, a column is a category unless its values plainly name people."""
MOST_SIZES = 100
NUMBERED = re.compile(r"(\D*)([0-9]+)(\D*)")


def _is_harmless(affix: str, name: str) -> bool:
    """Whether the text round a serial number is a mere tag, as in C-17 or, in `customer_id`, cust_17."""
    parts = re.fullmatch(r"[-_#/.:+ ]*([A-Za-z]*)[-_#/.: ]*", affix)
    if not parts:
        return False
    tag = parts[1]
    return len(tag) <= (3 if tag.isupper() else 1) or any(word.startswith(tag.lower()) for word in words(name).split())


def usual_sizes(keys: np.ndarray) -> tuple[float, ...]:
    """Rows per key, in equally likely steps. Each is a mean over enough keys to be no one's own count."""
    sizes = np.sort(np.unique(keys[keys >= 0], return_counts=True)[1])
    if sizes.max(initial=0) <= 1:
        return ()
    steps = np.array_split(sizes, np.clip(len(sizes) // ENOUGH_PEOPLE, 1, MOST_SIZES))
    return tuple(round(float(step.mean()), 2) for step in steps)


class IdentifierSpelling(Spelling):
    """Fresh values count up from above every real value of the same shape, so none can be a real one."""

    kind: Literal["identifier"] = "identifier"
    prefix: str
    suffix: str
    width: int
    first: int
    gap_share: float
    sizes: tuple[float, ...] = ()
    """For a key that repeats, its `usual_sizes`."""
    steady: tuple[str, ...] = ()
    """The modelled columns in which the rows of one key agree."""
    follows: str | None = None
    """The key that this one goes with, as a card goes with a customer."""
    per_followed: float = 1
    """How many values this key has for each of that one's."""

    @classmethod
    def learn(cls, name: str, cells: Counts, people: Counts) -> "IdentifierSpelling":
        """`cells` counts rows, and `people` the same cells' people."""
        present = [cell for cell in cells if cell]
        numbered = [parts for cell in present if len(cell) < 100 and (parts := NUMBERED.fullmatch(cell))]
        shapes = Counter((parts[1], parts[3]) for parts in numbered)
        (prefix, suffix), sharing = shapes.most_common(1)[0] if shapes else (("", ""), 0)
        # Text that only a few values share, or that is more than a tag, could itself identify someone.
        is_usual = sharing >= max(ENOUGH_PEOPLE if prefix or suffix else 1, 0.9 * len(present))
        if not (is_usual and _is_harmless(prefix, name) and _is_harmless(suffix, name)):
            prefix, suffix = "synthetic-", "@example.org" if 2 * sum("@" in c for c in present) > len(present) else ""
        same_shape = [parts[2] for parts in numbered if (parts[1], parts[3]) == (prefix, suffix)]
        highest = max(map(int, same_shape), default=0)
        # Rounding up hides the highest real value.
        unit = 10 ** max(len(str(highest)) - 2, 1)
        everyone, gaps = sum(people.values()), people.get("", 0)
        is_mixed = is_shared(min(gaps, everyone - gaps), everyone)
        return cls(
            prefix=prefix,
            suffix=suffix,
            width=min(map(len, same_shape), default=1),
            first=(highest // unit + 1) * unit + 1 if same_shape else 1,
            gap_share=round(cells.get("", 0) / sum(cells.values()), 4 if is_mixed else 0),
        )

    def spell(self, key: int) -> str:
        return f"{self.prefix}{self.first + key:0{self.width}}{self.suffix}"

    def fresh(self, keys: np.ndarray, start: int, rng: np.random.Generator) -> np.ndarray:
        """A block has no more keys than rows, so counting from its first row keeps blocks apart."""
        count = int(keys.max(initial=-1)) + 1
        cells = np.array([self.spell(start + key) for key in range(count)], object)
        cells[rng.permutation(count)[: round(self.gap_share * count)]] = ""
        return cells[keys]


def deal_keys(
    identifiers: Mapping[str, IdentifierSpelling], values: Mapping[str, np.ndarray], rng: np.random.Generator
) -> dict[str, np.ndarray]:
    """For each identifier, each row's key as a number from 0."""
    rows = len(next(iter(values.values())))
    keys, places = {}, {}
    for name, column in identifiers.items():
        if not column.sizes:
            keys[name] = np.arange(rows)
        elif column.follows is None:
            # Rows that are alike where a real key's rows agree lie side by side, and so share a key.
            line = np.lexsort([rng.random(rows), *(values[steady] for steady in reversed(column.steady))])
            places[name] = np.empty(rows)
            places[name][line] = _places(column.sizes, rows, rng)
            keys[name] = _in_order_of_rows(np.floor(places[name]))
    for name, column in identifiers.items():
        if column.follows is not None:
            whole, part = np.divmod(places[column.follows], 1)
            before, after = np.floor(whole * column.per_followed), np.floor((whole + 1) * column.per_followed)
            keys[name] = _in_order_of_rows(before + np.floor(part * (after - before)))
    return keys


def _places(sizes: tuple[float, ...], rows: int, rng: np.random.Generator) -> np.ndarray:
    """Cuts a line of rows into runs of such sizes: each row's run, plus how far along the run it lies."""
    rounds = int(rows / sum(sizes)) + 2
    ends = np.round(np.cumsum(rng.permuted(np.tile(sizes, (rounds, 1)), axis=1)))
    return np.interp(np.arange(rows) + 0.5, [0, *ends], np.arange(len(ends) + 1))


def _in_order_of_rows(keys: np.ndarray) -> np.ndarray:
    _, first_rows, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first_rows))[inverse]
