"""The processor time of `score`, beside mostlyai-qa's report and SDMetrics' quality report, on the same rows of Adult.

The three measure different things, so this compares what each costs its user, and not how fast each does one job.
"""

import argparse
import os
import statistics
import sys
import tempfile
from pathlib import Path

import pandas as pd
from measuring import cost_of, record_path, save_record

from tabfrontier import Environment
from tabfrontier.bench.plugins.environments.building import interpreter_of
from tabfrontier.bench.runs.isolation import ONE_THREAD

ROWS = {"train": 4_000, "holdout": 2_000, "synthetic": 2_500}
WARM_UP_ROWS = 200
MOSTLY_ENVIRONMENT = Environment(("mostlyai-qa==1.10.11", "torch==2.13.0"))
MOSTLY = """
import pandas as pd
from mostlyai import qa
train, holdout, synthetic = (pd.read_csv(f"{name}.csv") for name in ("train", "holdout", "synthetic"))
_, metrics = qa.report(syn_tgt_data=synthetic, trn_tgt_data=train, hol_tgt_data=holdout)
assert metrics.accuracy.overall > 0
"""
SDMETRICS = """
import pandas as pd
from sdmetrics.reports import QualityReport
train, synthetic = pd.read_csv("train.csv"), pd.read_csv("synthetic.csv")
kinds = {name: {"sdtype": "categorical" if train[name].dtype == object else "numerical"} for name in train}
report = QualityReport()
report.generate({"t": train}, {"t": synthetic}, {"tables": {"t": {"columns": kinds}}}, verbose=False)
assert report.get_score() > 0
"""
MEASURES = {
    "tabfrontier": "Models trained on the rows, detection, membership attacks, near-copies and rules. Writes a page.",
    "mostlyai-qa": "Marginals of up to three columns, and similarity and distances between embeddings. Writes a page.",
    "sdmetrics": "Each column's shape and each pair's trend. It reads no holdout and trains no model.",
}


def write_parts(adult: pd.DataFrame, sizes: dict[str, int], folder: Path) -> None:
    """Fresh real rows stand in for synthetic ones."""
    for name, rows in sizes.items():
        adult[:rows].to_csv(folder / f"{name}.csv", index=False)
        adult = adult[rows:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("adult", type=Path, help="adult.csv, with the target last")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    adult = pd.read_csv(arguments.adult).sample(frac=1, random_state=0)
    os.environ.update(ONE_THREAD, TOKENIZERS_PARALLELISM="false")
    files = [f"--{name}={name}.csv" for name in ROWS]
    commands = {
        "tabfrontier": [sys.executable, "-m", "tabfrontier", "score", *files, "--target", adult.columns[-1], "--out=."],
        "mostlyai-qa": [interpreter_of(MOSTLY_ENVIRONMENT), "-c", MOSTLY],
        "sdmetrics": [sys.executable, "-c", SDMETRICS],
    }
    with tempfile.TemporaryDirectory() as scratch:
        # A new environment compiles its modules when they are first imported.
        write_parts(adult, dict.fromkeys(ROWS, WARM_UP_ROWS), folder := Path(scratch))
        cost_of(commands["mostlyai-qa"], folder)
        write_parts(adult, ROWS, folder)
        rounds = [
            {name: cost_of(command, folder)["core_seconds"] for name, command in commands.items()}
            for _ in range(arguments.repeats)
        ]
    runs = {name: [each[name] for each in rounds] for name in commands}
    save_record(
        record_path(__file__),
        ["sdmetrics"],
        note="The three measure different things. Each time is of a whole process on one thread, imports included.",
        mostlyai_qa=MOSTLY_ENVIRONMENT.requirements,
        rows=ROWS,
        tools={
            name: {"measures": MEASURES[name], "core_seconds": round(statistics.median(times), 2), "runs": times}
            for name, times in runs.items()
        },
    )


if __name__ == "__main__":
    main()
