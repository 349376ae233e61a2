"""Seconds to fit and sample 2,500 rows: difficl against tvae at 2,000 steps. Run it on a quiet machine."""

import argparse
import sys
import time
from pathlib import Path

from measuring import record_path, save_record, use_one_thread

from tabfrontier.bench.plugins.generator_spec import resolve
from tabfrontier.bench.studies.generators import GeneratorStudy
from tabfrontier.bench.synthesis.checkpoints import train
from tabfrontier.bench.tables.datasets import load_dataset
from tabfrontier.bench.tables.split import split
from tabfrontier.bench.tables.table import Table

STEPS = {"difficl": 100, "tvae": 2_000}


def seconds(generator: str, rows: Table, step: int) -> float:
    started = time.perf_counter()
    train(resolve(generator).build(), rows, [step], seed=0)[0].sample(2_500, seed=0)
    return round(time.perf_counter() - started, 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-dir", type=Path)
    folder = parser.parse_args().data_dir
    use_one_thread()
    for generator in STEPS:  # Imports are not timed.
        seconds(generator, load_dataset("wine-cultivars").table, 1)
    timings = {}
    for name in GeneratorStudy.load("cpu").datasets:
        rows = split(load_dataset(name, folder).table, seed=0).train
        timings[name] = {generator: seconds(generator, rows, step) for generator, step in STEPS.items()}
        print(name, timings[name], file=sys.stderr)
    save_record(record_path(__file__), ["torch", "ctgan"], seconds=timings)


if __name__ == "__main__":
    main()
