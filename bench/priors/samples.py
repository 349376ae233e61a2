"""The signatures of a corpus's tables, or of a prior's draws."""

import hashlib
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property

from bench.corpora.entries import read_content
from bench.corpora.sources import open_corpus
from bench.corpora.whole_table import whole_table
from bench.errors import InputError, first_line
from bench.executors import Executor
from bench.priors.cache import FeatureCache
from bench.priors.draws import Draw, Shape
from bench.priors.features import Signature, signature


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


def sample_corpus(label: str, corpus: str, tables: int, seed: int) -> Sample:
    """Up to `tables` of them, read one at a time."""
    names: dict[bytes, str] = {}
    skipped = {}
    with open_corpus(corpus, seed) as entries, closing(FeatureCache()) as cache:
        for entry in entries:
            if len(names) == tables:
                break
            try:
                content = entry.content()
                if (found := cache.get(key := entry.suffix.encode() + content)) is None:
                    found = signature(whole_table(read_content(entry.name, entry.suffix, content))).to_bytes()
                    cache.put(key, found)
            except Exception as error:  # Tables from the web break readers in every way there is.
                skipped[entry.name + entry.suffix] = first_line(error)
                continue
            if found in names:
                skipped[entry.name + entry.suffix] = f"A copy of {names[found]}."
            else:
                names[found] = entry.name + entry.suffix
    if not names:
        raise InputError(f"No table of {label} can be read. {next(iter(skipped.values()))}")
    return Sample(label, list(map(Signature.from_bytes, names)), dict(sorted(skipped.items())))


def _drawn_signature(draw: Draw) -> bytes:
    return signature(draw.table()).to_bytes()


def sample_prior(label: str, draws: Sequence[Draw], executor: Executor) -> Sample:
    with closing(FeatureCache()) as cache:
        found = cache.map(_drawn_signature, draws, [draw.key for draw in draws], executor, f"Prior {label}")
    return Sample(label, list(map(Signature.from_bytes, found)))
