"""DCROverfit's speed against SDMetrics, and the memory of `score`, on Adult. Run it on a quiet machine."""

import argparse
import statistics
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from measuring import cost_of, record_path, save_record
from threadpoolctl import threadpool_limits

from tabfrontier.bench.metrics.distance import dcr_overfit
from tabfrontier.bench.tables.columns.alike import load_alike
from tabfrontier.bench.tables.columns.inference import ReadOptions

LEAST_SPEED_UP, MOST_GIB = 100, 2
TRAINING_ROWS = (6_000, 12_000, 24_000)
SAMPLE_ROWS = 2_500


def time_dcr(adult: pd.DataFrame) -> dict[str, float]:
    """Both start from the same DataFrames. Fresh real rows stand in for synthetic ones."""
    # Imported late: a child's peak memory starts at its parent's.
    from sdmetrics.single_table import DCROverfittingProtection

    train, holdout, synthetic = adult[:4_000], adult[4_000:8_000], adult[8_000 : 8_000 + SAMPLE_ROWS]
    seconds = []
    for _ in range(5):
        started = time.perf_counter()
        tables = load_alike(train, holdout, synthetic, adult.columns[-1], ReadOptions())
        typed = time.perf_counter()
        ours = dcr_overfit(tables.train.table, tables.holdout.table, tables.synthetic.table)
        seconds.append((typed - started, time.perf_counter() - typed))
    typing_seconds, our_seconds = map(statistics.median, zip(*seconds, strict=True))

    kinds = {name: {"sdtype": "categorical" if adult[name].dtype == object else "numerical"} for name in adult}
    started = time.perf_counter()
    theirs = DCROverfittingProtection.compute(train, synthetic, holdout, {"tables": {"t": {"columns": kinds}}}, "t")
    their_seconds = time.perf_counter() - started
    return {
        "score": ours,
        "sdmetrics_score": theirs,
        "seconds": our_seconds,
        "typing_seconds": typing_seconds,
        "sdmetrics_seconds": their_seconds,
        "speed_up": their_seconds / our_seconds,
        "speed_up_with_typing": their_seconds / (our_seconds + typing_seconds),
    }


def measure_score(adult: pd.DataFrame, rows: int) -> dict[str, float]:
    parts = {"train": adult[:rows], "holdout": adult[rows : rows + rows // 2], "synthetic": adult[-SAMPLE_ROWS:]}
    command = [sys.executable, "-m", "tabfrontier", "score", "--target", adult.columns[-1]]
    with tempfile.TemporaryDirectory() as folder:
        for name, part in parts.items():
            part.to_csv(f"{folder}/{name}.csv", index=False)
            command += [f"--{name}", f"{folder}/{name}.csv"]
        return {"training_rows": rows, **cost_of(command, Path(folder))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("adult", type=Path, help="adult.csv, with the target last")
    adult = pd.read_csv(parser.parse_args().adult).sample(frac=1, random_state=0)
    memory = [measure_score(adult, rows) for rows in TRAINING_ROWS]
    with threadpool_limits(1):
        dcr = time_dcr(adult)
    save_record(record_path(__file__), ["sdmetrics"], dcr_overfit=dcr, score=memory)
    if dcr["speed_up"] < LEAST_SPEED_UP or memory[-1]["peak_gib"] > MOST_GIB:
        sys.exit("A target was missed.")


if __name__ == "__main__":
    main()
