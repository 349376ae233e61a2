"""Values and lists as a sentence has them."""

from collections.abc import Sequence

import numpy as np

from tabfrontier.bench.support.wording import listed
from tabfrontier.bench.tables.rules.cells import Value

MOST_LISTED = 8


def spell(value: Value, is_time: bool = False) -> str:
    if value is None:
        return "empty"
    if isinstance(value, str):
        return value
    if is_time:
        return str(np.datetime64(round(value), "s")).removesuffix("T00:00:00")
    return f"{value:.12g}"


def listed_briefly(words: Sequence[str], joint: str) -> str:
    if len(words) > MOST_LISTED:
        words = [*words[: MOST_LISTED - 2], f"{len(words) - MOST_LISTED + 2} others"]
    return listed(words, joint)
