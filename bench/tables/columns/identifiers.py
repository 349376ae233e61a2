"""Columns that name a person or a row. They are never modelled: outputs get fresh values."""

import re
from collections import Counter
from typing import Literal

import numpy as np

from tabfrontier.bench.tables.columns.spelling import Counts, Spelling

FEW = 20
"""Up to this many distinct values, a column is a category whatever it is called."""

_EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.\w+")
_IDENTIFYING_NAME = re.compile(
    r"^id |^(name|key|index|unnamed 0|)$|(^| )("
    r"id|uid|uuid|guid|identifier|e ?mail|phone|telephone|mobile|tel|fax|ssn|iban|passport|mrn|ip|address|street"
    r"|surname|username|login|(first|last|full|given|family|user|customer|client|patient|employee) ?(name|id)"
    r"|(account|card|customer|client|patient|member|employee|order|invoice|policy|serial|ticket|record|case"
    r"|licen[sc]e|security|reference) (no|nr|num|number|key|ref|code)"
    r")( (no|nr|num|number|address|\d))?$"
)
_QUANTITY_NAME = re.compile(
    r"time|date|epoch|\bts\b|\bat\b|amount|price|income|salary|revenue|sales|cost|value|total|count|population"
    r"|balance|bytes|size|volume|gdp|weight|area|budget|gross|views|year"
)
_NUMBERED = re.compile(r"(\D*)([0-9]+)(\D*)")


def words(name: str) -> str:
    """ "customerID" and "Customer_Id" as "customer id"."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z0-9])", " ", name))).lower()


def is_named_as_identifier(name: str, cells: Counts) -> bool:
    many = len(cells) > FEW or len(cells) > max(2, sum(cells.values()) / 2)
    return many and bool(_IDENTIFYING_NAME.search(words(name)))


def text_identifies(cells: Counts) -> bool:
    """E-mail addresses, and text that seldom repeats: names, keys and free text."""
    if any(_EMAIL.fullmatch(cell) for cell in cells if len(cell) < 255):
        return True
    rows, once = sum(cells.values()), sum(count == 1 for count in cells.values())
    return once == rows >= 5 or (len(cells) > FEW and (len(cells) > rows / 2 or once > 0.8 * len(cells)))


def numbers_identify(name: str, cells: Counts) -> bool:
    """Whole numbers that never repeat, and either count the rows or are long and of one width."""
    if len(cells) < FEW or max(cells.values()) > 1 or not all(re.fullmatch("[0-9]+", cell) for cell in cells):
        return False
    if _QUANTITY_NAME.search(words(name)):
        return False
    numbers = [int(cell) for cell in cells]
    widths = {len(cell) for cell in cells}
    return max(numbers) - min(numbers) < len(numbers) or (len(widths) == 1 and min(widths) >= 6)


class IdentifierSpelling(Spelling):
    """Fresh values count up from above every real value of the same shape, so none can be a real one."""

    kind: Literal["identifier"] = "identifier"
    prefix: str
    suffix: str
    width: int
    first: int
    gap_share: float

    @classmethod
    def learn(cls, cells: Counts) -> "IdentifierSpelling":
        present = [cell for cell in cells if cell]
        numbered = [parts for cell in present if len(cell) < 100 and (parts := _NUMBERED.fullmatch(cell))]
        shapes = Counter((parts[1], parts[3]) for parts in numbered)
        (prefix, suffix), sharing = shapes.most_common(1)[0] if shapes else (("", ""), 0)
        # A shape that only a few values share could itself identify someone.
        if sharing < max(3, 0.9 * len(present)):
            prefix, suffix = "synthetic-", "@example.org" if any("@" in cell for cell in present) else ""
        same_shape = [parts[2] for parts in numbered if (parts[1], parts[3]) == (prefix, suffix)]
        highest = max(map(int, same_shape), default=0)
        # Rounding up hides the highest real value.
        unit = 10 ** max(len(str(highest)) - 2, 1)
        return cls(
            prefix=prefix,
            suffix=suffix,
            width=min(map(len, same_shape), default=1),
            first=(highest // unit + 1) * unit + 1 if same_shape else 1,
            gap_share=cells.get("", 0) / sum(cells.values()),
        )

    def fresh(self, rows: int, rng: np.random.Generator) -> np.ndarray:
        cells = np.array([f"{self.prefix}{self.first + row:0{self.width}}{self.suffix}" for row in range(rows)], object)
        cells[rng.permutation(rows)[: round(self.gap_share * rows)]] = ""
        return cells
