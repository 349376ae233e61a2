"""Checks on arguments that several commands share."""

from tabfrontier.bench.metrics.selection import Selection
from tabfrontier.bench.support.errors import InputError

MAX_SEED = 2**31 - 1


def check_seed(seed: int) -> None:
    if not 0 <= seed <= MAX_SEED:
        raise InputError(f"The seed must be from 0 to {MAX_SEED}.")


def make_selection(weight: float | None, privacy_floor: float | None) -> Selection | None:
    """None if the user chose nothing."""
    if weight is not None and privacy_floor is not None:
        raise InputError("Give either a weight or a privacy floor, not both.")
    given = {name: value for name, value in (("weight", weight), ("privacy_floor", privacy_floor)) if value is not None}
    return Selection.parse(given, "The selection") if given else None
