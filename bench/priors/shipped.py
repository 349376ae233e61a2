"""The features of the published corpora, which come with the package. They hold no rows."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pandas as pd

from tabfrontier.bench.priors.features import Signature
from tabfrontier.bench.support.atomic import replacing
from tabfrontier.bench.tables.corpora.entries import Entry
from tabfrontier.bench.tables.corpora.sources import is_published_corpus, open_corpus, shuffled

FOLDER, SUFFIX = Path(__file__).with_name("corpora"), ".signature"


def ship(corpus: str, tables: Mapping[str, tuple[float, Signature]]) -> None:
    """Each table comes by name, with its place, in the order of its corpus's files."""
    rows = [(name, place, signature.to_bytes()) for name, (place, signature) in tables.items()]
    with replacing(FOLDER / f"{corpus}.parquet") as scratch:
        frame = pd.DataFrame(rows, columns=["name", "place", "signature"])
        frame.to_parquet(scratch, index=False, compression="brotli", compression_level=9, use_dictionary=False)


@contextmanager
def open_features(name: str, seed: int) -> Iterator[list[Entry]]:
    """As `open_corpus`, but a published corpus gives signatures in place of tables, in the order of its tables."""
    if is_published_corpus(name):
        rows = pd.read_parquet(FOLDER / f"{name.lower()}.parquet").itertuples(index=False)
        yield shuffled([Entry(table, SUFFIX, partial(bytes, found), place=place) for table, place, found in rows], seed)
    else:
        with open_corpus(name, seed) as entries:
            yield entries
