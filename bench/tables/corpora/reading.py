"""Goes through corpora one table at a time, and skips what cannot be used."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np

from tabfrontier.bench.support.errors import first_line
from tabfrontier.bench.support.progress import counting
from tabfrontier.bench.tables.corpora.entries import Entry, Outage, place_of, read_content
from tabfrontier.bench.tables.corpora.sources import open_corpus
from tabfrontier.bench.tables.corpora.whole_table import whole_table
from tabfrontier.bench.tables.table import Table

Result = TypeVar("Result")
WHOLE = (0.0, 1.0)


def _table(entry: Entry, content: bytes) -> Table:
    return whole_table(read_content(entry.name, entry.suffix, content), entry.target)


def read_each(
    corpora: Sequence[str],
    use: Callable[[bytes, Callable[[], Table]], Result],
    most: int,
    seed: int,
    part: tuple[float, float] = WHOLE,
    opener: Callable[[str, int], AbstractContextManager[list[Entry]]] = open_corpus,
) -> tuple[list[Result], dict[str, str]]:
    """`use` gets a file's content and a way to read it, and may raise to skip it. Also returns each skip's reason.

    A hash of its content places each table from 0 to 1, and only those within `part` are read.
    """
    results: list[Result] = []
    skipped: dict[str, str] = {}
    names: dict[bytes, str] = {}
    with ExitStack() as opened:
        entries = [(corpus, entry) for corpus in corpora for entry in opened.enter_context(opener(corpus, seed))]
        order = np.random.default_rng(seed).permutation(len(entries)) if len(corpora) > 1 else range(len(entries))
        count = opened.enter_context(counting("Reading tables", min(most, len(entries))))
        for position, (corpus, entry) in enumerate(map(entries.__getitem__, order)):
            count.done = max(len(results), position * min(most, len(entries)) // len(entries))
            if len(results) == most:
                break
            name = f"{Path(corpus).stem}/" * (len(corpora) > 1) + entry.name + entry.suffix
            try:
                content = entry.content()
                if not part[0] <= (place_of(content) if entry.place is None else entry.place) < part[1]:
                    continue
                result = use(entry.suffix.encode() + content, partial(_table, entry, content))
            except Outage:
                raise
            except Exception as error:  # Tables from the web break readers in every way there is.
                skipped[name] = first_line(error)
                continue
            if (identity := result if isinstance(result, bytes) else hashlib.sha256(content).digest()) in names:
                skipped[name] = f"A copy of {names[identity]}."
            else:
                names[identity] = name
                results.append(result)
    return results, dict(sorted(skipped.items()))
