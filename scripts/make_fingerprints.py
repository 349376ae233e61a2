"""Makes the hashes by which pretraining recognises the evaluation tables. Its argument is their folder."""

import sys
from dataclasses import asdict
from pathlib import Path

from tabfrontier.bench.support import plain_data
from tabfrontier.bench.tables.datasets import BUNDLED, load_dataset, registry
from tabfrontier.bench.tables.fingerprints import STORE, Fingerprint

if __name__ == "__main__":
    tables = {name: load_dataset(name, Path(sys.argv[1])).table for name in [*registry(), *BUNDLED]}
    plain_data.save({name: asdict(Fingerprint.of(table)) for name, table in tables.items()}, STORE)
