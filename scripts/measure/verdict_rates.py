"""How often the verdict calls fresh real rows, the controls and an honest generator `leaks`, on the 14 datasets.

Each is judged as `score` would judge it, with the test rows as the holdout. The record is written after each
dataset, and a later run carries on from it.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path

from measuring import record_path, save_record
from threadpoolctl import threadpool_limits

from tabfrontier.bench.metrics.near_copies import Exposure
from tabfrontier.bench.metrics.suite import privacy_averages
from tabfrontier.bench.metrics.verdict import judge
from tabfrontier.bench.plugins.generator_spec import resolve
from tabfrontier.bench.synthesis.checkpoints import train
from tabfrontier.bench.tables.datasets import load_dataset, paper_datasets
from tabfrontier.bench.tables.split import Split, split
from tabfrontier.bench.tables.table import Table

SEEDS, SAMPLE_ROWS, SHORT = 5, 2_500, 100
GENERATORS = {
    "copula": ("copula", {}),
    "near-copy": ("near-copy", {}),
    "near-copy without its copies": ("near-copy", {"share": 0}),
    "copy": ("copy", {}),
    "smote": ("smote", {}),
}


def samples(rows: Split, seed: int) -> Iterator[tuple[str, Table]]:
    yield "fresh real rows", rows.validation.take(slice(SAMPLE_ROWS))
    for label, (name, options) in GENERATORS.items():
        yield label, train(resolve(name, options).build(), rows.train, [0], seed)[0].sample(SAMPLE_ROWS, seed)


def measure(table: Table, train_rows: int | None) -> dict:
    verdicts: dict[str, list[str]] = {}
    for seed in range(SEEDS):
        rows = split(table, seed, train_rows)
        for label, sample in samples(rows, seed):
            scores = Exposure(rows.train, rows.test, sample, seed).scores()
            # Further checks can only add findings, so the slow attacks are not needed once there is one.
            if judge(scores).outcome != "leaks":
                scores |= privacy_averages(rows.train, rows.test, None, sample, seed)
            verdicts.setdefault(label, []).append(judge(scores).outcome)
    return {"training_rows": len(rows.train), "is_cut": train_rows is not None, "verdicts": verdicts}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-dir", type=Path, help="a folder with the datasets, instead of the fetched copies")
    parser.add_argument("--out", type=Path, default=record_path(__file__))
    arguments = parser.parse_args()
    done = json.loads(arguments.out.read_text())["datasets"] if arguments.out.exists() else {}
    for name in paper_datasets():
        for label, train_rows in ((name, None), (f"{name}@{SHORT}", SHORT)):
            if label not in done:
                with threadpool_limits(1):
                    done[label] = measure(load_dataset(name, arguments.data_dir).table, train_rows)
                save_record(arguments.out, ["scikit-learn"], datasets=done)
                print(label, flush=True)


if __name__ == "__main__":
    main()
