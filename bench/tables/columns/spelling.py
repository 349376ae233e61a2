"""What the spellings of all column types share."""

from collections.abc import Mapping

import numpy as np
from pydantic import BaseModel, ConfigDict

Counts = Mapping[str, int]
"""A column's distinct cells, and how often each occurs."""

GAP_MARKERS = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "nat", "null", "none", "nil", "missing", "unknown", "<na>", "\\n", "?", "."}
    | {"..", "-", "--", "\u2013", "\u2014", "#n/a", "#null!", "#div/0!", "#value!", "#num!", "#ref!"}
)
"""These are gaps among numbers and times only. In a column of labels they are labels."""


class Spelling(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


def split_gaps(counts: Counts) -> tuple[dict[str, int], dict[str, int]]:
    """The cells that hold a value, and those that mark a gap."""
    gaps = {cell: count for cell, count in counts.items() if cell.casefold() in GAP_MARKERS}
    return {cell: count for cell, count in counts.items() if cell not in gaps}, gaps


def draw(spellings: Counts, rows: int, rng: np.random.Generator) -> np.ndarray:
    """Ways to write one thing, each as often as in the input; the empty string if the input had none."""
    spellings = dict(sorted(spellings.items())) or {"": 1}
    weights = np.array(list(spellings.values()), float)
    return rng.choice(np.array(list(spellings), object), rows, p=weights / weights.sum())
