"""Remakes the features that ship for the published corpora, from zips of their tables.

tabfrontier data fetch curated rdatasets web
python scripts/corpus_features.py FOLDER/curated.zip FOLDER/rdatasets.zip FOLDER/web.zip
"""

import sys
from dataclasses import replace
from pathlib import Path

from tabfrontier.bench.priors.features import signature
from tabfrontier.bench.priors.shipped import ship
from tabfrontier.bench.priors.structure.features import structure
from tabfrontier.bench.support.progress import track
from tabfrontier.bench.tables.corpora.entries import local_entries, place_of, read_content
from tabfrontier.bench.tables.corpora.whole_table import whole_table


def remake(corpus: Path) -> None:
    tables = {}
    with local_entries(corpus) as entries:
        for entry in track(entries, f"Describing {corpus.stem}"):
            content = entry.content()
            table = whole_table(read_content(entry.name, entry.suffix, content), entry.target)
            place = place_of(content) if entry.place is None else entry.place
            tables[entry.name] = place, replace(signature(table), structure=structure(table))
    ship(corpus.stem, tables)


if __name__ == "__main__":
    for name in sys.argv[1:]:
        remake(Path(name))
