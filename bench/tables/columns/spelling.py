"""What the spellings of all column types share."""

from collections.abc import Mapping

import numpy as np
from pydantic import BaseModel, ConfigDict

from tabfrontier.bench.tables.limits import ENOUGH_PEOPLE

Counts = Mapping[str, float]
"""A column's distinct cells, and how often each occurs. A spelling is learned with each person's rows weighing 1."""

RARE = "(rare)"
"""The label that stands for all those that must not be written."""

GAP_MARKERS = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "nat", "null", "none", "nil", "missing", "unknown", "<na>", "\\n", "?", "."}
    | {"..", "-", "--", "\u2013", "\u2014", "#n/a", "#null!", "#div/0!", "#value!", "#num!", "#ref!"}
)
"""These are gaps among numbers and times only. In a column of labels they are labels."""


class Spelling(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


def split_gaps(counts: Counts) -> tuple[dict[str, float], dict[str, float]]:
    """The cells that hold a value, and those that mark a gap."""
    gaps = {cell: count for cell, count in counts.items() if cell.casefold() in GAP_MARKERS}
    return {cell: count for cell, count in counts.items() if cell not in gaps}, gaps


def is_shared(people: float, everyone: float) -> bool:
    """Whether a way of writing is the table's habit, and no one's in particular. In a tiny table a fifth will do."""
    return people > 0 and round(people, 6) >= min(ENOUGH_PEOPLE, everyone / 5)


def shared_ways(ways: Counts, everyone: float) -> dict[str, int]:
    """The ways to write one thing that a spelling may keep. A lone way needs no count, and keeps none."""
    kept = {way: people for way, people in ways.items() if is_shared(people, everyone)}
    return {way: max(round(people), 1) if len(kept) > 1 else 1 for way, people in kept.items()}


def draw(spellings: Counts, rows: int, rng: np.random.Generator) -> np.ndarray:
    """Ways to write one thing, each as often as in the input; the empty string if the input had none."""
    spellings = dict(sorted(spellings.items())) or {"": 1}
    weights = np.array(list(spellings.values()), float)
    return rng.choice(np.array(list(spellings), object), rows, p=weights / weights.sum())
