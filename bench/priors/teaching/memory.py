"""Draws, checkpoints and baselines' scores, kept by what decides them. Plain files suit a cluster's shared disk."""

from collections.abc import Callable
from typing import Any, TypeVar

from joblib import Memory

from tabfrontier.bench.priors.teaching.presets import PROTOCOL
from tabfrontier.bench.support.cache import cache_folder
from tabfrontier.bench.support.stored import key_of

MOST_BYTES = 2**31
Kept = TypeVar("Kept")


def _memory() -> Memory:
    return Memory(cache_folder(f"teaching/{PROTOCOL}"), verbose=0)


def _compute(key: str, compute: Callable[[], Kept]) -> Kept:
    return compute()


def remembered(configuration: dict[str, Any], compute: Callable[[], Kept]) -> Kept:
    return _memory().cache(_compute, ignore=["compute"])(key_of(configuration), compute)


def forget_oldest() -> None:
    _memory().reduce_size(MOST_BYTES)
