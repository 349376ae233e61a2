"""`compare` with its defaults, beside an earlier release's. It needs a quiet machine."""

import argparse
import shlex
import sys
import tempfile
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from measuring import cost_of, record_path, save_record

OURS = (sys.executable, "-m", "tabfrontier")
SIZES = ("1,000 x 15", "20,000 x 20")


def table_of(adult: Path, size: str) -> pd.DataFrame:
    """Adult's first rows. Any further columns are noisy multiples of age."""
    rows, columns = (int(number.replace(",", "")) for number in size.split(" x "))
    frame, rng = pd.read_csv(adult, nrows=rows), np.random.default_rng(0)
    more = range(columns - frame.shape[1])
    return frame.assign(**{f"x{each}": (frame["age"] * rng.lognormal(0, 0.3, rows)).round(2) for each in more})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("adult", type=Path, help="adult.csv")
    parser.add_argument("earlier", type=shlex.split, help="the tabfrontier command of commit c4df3f7")
    parser.add_argument("--size", action="append", choices=SIZES, help="by default, both")
    options, speed = parser.parse_args(), {}
    for size in options.size or SIZES:
        with tempfile.TemporaryDirectory() as scratch:
            table_of(options.adult, size).to_csv(Path(scratch, "table.csv"), index=False)
            earlier, now = (
                cost_of([*command, "compare", "table.csv", "--target", "income", "--out", out], Path(scratch))
                for command, out in ((options.earlier, "earlier"), (OURS, "now"))
            )
        speed[size] = {"earlier": earlier, "now": now, "speed_up": round(earlier["seconds"] / now["seconds"], 2)}
    save_record(record_path(__file__), ["xgboost-cpu"], cores=joblib.cpu_count(), speed=speed)


if __name__ == "__main__":
    main()
