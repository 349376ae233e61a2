"""The signatures of a corpus's tables, or of a prior's draws."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from tabfrontier.bench.priors.cache import fetch, map_cached, open_cache
from tabfrontier.bench.priors.draws import Draw, Shape
from tabfrontier.bench.priors.features import Signature, signature
from tabfrontier.bench.runs.executors import Executor
from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.tables.corpora.reading import WHOLE, read_each
from tabfrontier.bench.tables.table import Table

MOST_TABLES = 100_000


@dataclass(frozen=True)
class Sample:
    label: str
    signatures: list[Signature]
    skipped: dict[str, str] = field(default_factory=dict)
    """The reason, for each table that could not be used."""

    @property
    def shapes(self) -> list[Shape]:
        return [each.shape for each in self.signatures]

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256()
        for each in self.signatures:
            digest.update(each.to_bytes())
        return digest.hexdigest()[:16]


def sample_corpus(
    label: str, corpora: str | Sequence[str], tables: int, seed: int, part: tuple[float, float] = WHOLE
) -> Sample:
    """Up to `tables` of them. Several corpora are pooled."""
    with open_cache() as cache:

        def cached(content: bytes, read: Callable[[], Table]) -> bytes:
            return fetch(cache, content, lambda: signature(read()).to_bytes())

        found, skipped = read_each([corpora] if isinstance(corpora, str) else corpora, cached, tables, seed, part)
    if not found:
        raise InputError(f"No table of {label} can be read. {next(iter(skipped.values()), '')}")
    return Sample(label, list(map(Signature.from_bytes, found)), skipped)


def _drawn_signature(draw: Draw) -> bytes:
    return signature(draw.table()).to_bytes()


def sample_prior(label: str, draws: Sequence[Draw], executor: Executor) -> Sample:
    found = map_cached(_drawn_signature, [(draw.key, draw) for draw in draws], executor, f"Prior {label}")
    return Sample(label, list(map(Signature.from_bytes, found)))
