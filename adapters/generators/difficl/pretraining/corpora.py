"""Turns corpora into pretraining tables: evaluation tables refused, and some of the rest held out."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.tables.codec import Codec
from tabfrontier.bench.tables.corpora.for_pretraining import read_corpus
from tabfrontier.bench.tables.datasets import BUNDLED, registry
from tabfrontier.bench.tables.fingerprints import evaluation_fingerprints, find_copy
from tabfrontier.bench.tables.table import Table
from tabfrontier.bench.tables.training_data import TrainingData

LEAST_ROWS, LEAST_COLUMNS = 50, 2


@dataclass(frozen=True)
class Corpus:
    name: str
    digest: str
    training: dict[str, TrainingData] = field(default_factory=dict)
    held_out: dict[str, TrainingData] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    """The reason, for each table that is used for neither."""


def _why_unusable(table: Table) -> str | None:
    if len(table) < LEAST_ROWS:
        return f"fewer than {LEAST_ROWS} rows"
    if sum(len(set(column[column == column])) > 1 for column in table.values.T) < LEAST_COLUMNS:
        return f"fewer than {LEAST_COLUMNS} columns that vary"
    return None


def _prepare(path: Path, held_out_share: float) -> Corpus:
    tables = read_corpus(path)
    digests = [table.digest() for _, table in tables]
    corpus = Corpus(path.resolve().name, hashlib.sha256("".join(digests).encode()).hexdigest()[:16])
    copies = [find_copy(table, evaluation_fingerprints()) for _, table in tables]
    if refused := [f"{name} (as {copy})" for (name, _), copy in zip(tables, copies, strict=True) if copy in registry()]:
        raise InputError(f"{corpus.name} holds rows of evaluation tables. Remove {', '.join(refused)}.")
    for (name, table), digest, copy in zip(tables, digests, copies, strict=True):
        # Nearly every public corpus has the quick profile's textbook tables, so they are no reason to stop.
        if reason := f"a copy of {copy}" if copy in BUNDLED else _why_unusable(table):
            corpus.left_out[name] = reason
            continue
        part = corpus.held_out if int(digest[:8], 16) < held_out_share * 16**8 else corpus.training
        part[name if name not in part else f"{name}-{digest[:8]}"] = Codec.fit(table).encode(table, seed=0)
    if not corpus.training and not corpus.held_out:
        raise InputError(f"{corpus.name} has no table with {LEAST_ROWS} rows and {LEAST_COLUMNS} varying columns.")
    return corpus


def prepare_corpora(paths: Sequence[Path], held_out_share: float) -> list[Corpus]:
    """A table's content decides whether it is held out, so that its copies are held out with it."""
    corpora = [_prepare(path, held_out_share) for path in paths]
    for corpus in corpora:
        for needed, spare in ((corpus.training, corpus.held_out), (corpus.held_out, corpus.training)):
            if not needed and len(spare) > 1:
                needed.update([spare.popitem()])
        if not corpus.training or not corpus.held_out:
            raise InputError(f"{corpus.name} needs two usable tables or more: one is held out to choose the model.")
    return corpora
