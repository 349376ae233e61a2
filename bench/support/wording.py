"""Counts and lists as a message has them."""

from collections.abc import Iterable, Sequence


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(words: Iterable[str], joint: str = "and") -> str:
    """As in "a, b and c"."""
    *others, last = list(words) or ["none"]
    return f"{', '.join(others)} {joint} {last}" if others else last


def first_few(words: Sequence[str], most: int) -> str:
    """As in "a, b, ..."."""
    return ", ".join([*words[:most], "..."] if len(words) > most else words)
