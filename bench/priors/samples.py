"""The signatures of a corpus's tables, or of a prior's draws."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from tabfrontier.bench.priors.cache import fetch, map_cached, open_cache
from tabfrontier.bench.priors.draws import Draw, Shape
from tabfrontier.bench.priors.features import Signature, signature
from tabfrontier.bench.priors.shipped import SUFFIX, open_features
from tabfrontier.bench.priors.structure.features import structure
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


def describe(table: Table, with_structure: bool) -> bytes:
    found = signature(table)
    return (replace(found, structure=structure(table)) if with_structure else found).to_bytes()


def sample_corpus(
    label: str,
    corpora: str | Sequence[str],
    tables: int,
    seed: int,
    part: tuple[float, float] = WHOLE,
    *,
    with_structure: bool = False,
    numeric_only: bool = False,
) -> Sample:
    """Up to `tables` of them. Several corpora are pooled. `numeric_only` skips those that have no point in `full`."""
    with open_cache() as cache:

        def described(content: bytes, read: Callable[[], Table]) -> bytes:
            if content.startswith(shipped := SUFFIX.encode()):
                kept = content.removeprefix(shipped)
            else:
                kept = fetch(cache, bytes([with_structure]) + content, lambda: describe(read(), with_structure))
            found = Signature.from_bytes(kept)
            if numeric_only and not len(found.columns):
                raise InputError("It has no numeric column.")
            return kept if with_structure else found.without_structure().to_bytes()

        names = [corpora] if isinstance(corpora, str) else corpora
        found, skipped = read_each(names, described, tables, seed, part, open_features)
    if not found:
        raise InputError(f"No table of {label} can be used. {next(iter(skipped.values()), '')}")
    return Sample(label, list(map(Signature.from_bytes, found)), skipped)


def _drawn_signature(draw: Draw, with_structure: bool) -> bytes:
    return describe(draw.table(), with_structure)


def sample_prior(label: str, draws: Sequence[Draw], executor: Executor, *, with_structure: bool = False) -> Sample:
    with open_cache() as cache:  # A draw that was described with its structure need not be made again without.
        keyed = [(f"{with_structure or f'True {draw.key}' in cache} {draw.key}", draw) for draw in draws]
    found = map_cached(partial(_drawn_signature, with_structure=with_structure), keyed, executor, f"Prior {label}")
    signatures = map(Signature.from_bytes, found)
    return Sample(label, [each if with_structure else each.without_structure() for each in signatures])
