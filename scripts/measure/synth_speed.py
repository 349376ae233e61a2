"""The default `synth` beside an earlier release's, its memory and the cost of given rows. It needs a quiet machine."""

import argparse
import shlex
import statistics
import sys
import tempfile
import time
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import joblib
from measuring import cost_of, record_path, save_record

OURS = (sys.executable, "-m", "tabfrontier")
GIVEN = ({"race": "Amer-Indian-Eskimo"}, {"age": 60}, {"education": "5th-6th"})
"""About 1% of Adult's rows have each."""
LEAST_SPEED_UPS = {"1,000 rows from 1,000": 1, "100,000 rows from all": 5}
MOST_GIB, MOST_GIVEN_COST = 1, 3


def side_by_side(earlier: Sequence[str], table: Path, rows: int, repeats: int, folder: Path) -> dict[str, Any]:
    """The run of median time, of those made in turns."""
    arguments = ["synth", table, "--rows", rows, "--out", "made.csv"]
    turns = [[cost_of([*command, *arguments], folder) for command in (earlier, OURS)] for _ in range(repeats)]
    theirs, ours = (sorted(runs, key=lambda each: each["seconds"])[repeats // 2] for runs in zip(*turns, strict=True))
    return {"earlier": theirs, "now": ours, "speed_up": round(theirs["seconds"] / ours["seconds"], 2)}


def cost_of_given(model: Path) -> dict[str, float]:
    """Times 1,000 free rows, from a model that is already loaded."""
    # Imported late: a child's peak memory starts at its parent's.
    from tabfrontier.bench.synthesis.release.request import Request
    from tabfrontier.bench.synthesis.saved_model import SavedModel

    saved = SavedModel.load(model)

    def seconds(given: dict[str, Any], seed: int) -> float:
        started = time.perf_counter()
        Request(1_000, seed, given, None).fulfil(saved, lambda notes: None)
        return time.perf_counter() - started

    free, *costs = (statistics.median(seconds(given, seed) for seed in range(7)) for given in ({}, *GIVEN))
    names = ("{}={}".format(*given.popitem()) for given in map(dict, GIVEN))
    return {name: round(cost / free, 2) for name, cost in zip(names, costs, strict=True)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("adult", type=Path, help="adult.csv")
    parser.add_argument("earlier", type=shlex.split, help="the tabfrontier command of commit c4df3f7")
    options = parser.parse_args()
    adult = options.adult.resolve()
    with tempfile.TemporaryDirectory() as scratch, adult.open(encoding="utf-8") as lines:
        (small := (folder := Path(scratch)) / "small.csv").write_text("".join(islice(lines, 1_001)), encoding="utf-8")
        cases = zip(LEAST_SPEED_UPS, ((small, 1_000, 5), (adult, 100_000, 1)), strict=True)
        speed = {name: side_by_side(options.earlier, *case, folder) for name, case in cases}
        million = [*OURS, "synth", adult, "--rows", 1_000_000, "--out", "made.csv"]
        memory = {
            "auto": cost_of([*million, "--save-model", "model"], folder),
            "copula": cost_of([*million, "--generator", "copula"], folder),
        }
        given = cost_of_given(folder / "model")
    record = {"cores": joblib.cpu_count(), "speed": speed, "million_rows": memory, "cost_of_given": given}
    save_record(record_path(__file__), ["lightgbm"], **record)
    if (
        any(speed[name]["speed_up"] < least for name, least in LEAST_SPEED_UPS.items())
        or max(each["peak_gib"] for each in memory.values()) > MOST_GIB
        or max(given.values()) > MOST_GIVEN_COST
    ):
        sys.exit("A target was missed.")


if __name__ == "__main__":
    main()
