"""Seconds for a sweep of six checkpoints, against one fit to the last. Run it on a quiet machine."""

import time

from measuring import record_path, save_record, use_one_thread

from tabfrontier.bench.plugins.generator_spec import resolve
from tabfrontier.bench.studies.generators import GeneratorStudy
from tabfrontier.bench.synthesis.checkpoints import train
from tabfrontier.bench.tables.datasets import load_dataset

BASELINES = ("tvae", "ctgan", "ctabgan-plus", "tabddpm", "tabsyn", "tabdiff")
STEPS = (15, 30, 60, 90, 120, 150)
"""The paper's, shortened. A checkpoint costs the same however long the run, so this is the harder test."""
REPEATS = 7


def main() -> None:
    use_one_thread()
    rows, timings = load_dataset("diabetes-progression").table, {}
    for name in BASELINES:
        options = GeneratorStudy.load("cpu").generators[name].options
        generator = resolve(name, options | ({"network": {"vae_steps": 20}} if name == "tabsyn" else {})).build()
        timings[name] = {"sweep": [], "last": []}
        train(generator, rows, [1], seed=0)  # Imports are not timed.
        for kind in ["sweep", "last"] * REPEATS:
            started = time.process_time()
            train(generator, rows, STEPS if kind == "sweep" else STEPS[-1:], seed=0)
            timings[name][kind].append(round(time.process_time() - started, 3))
    save_record(record_path(__file__), ["torch", "ctgan"], steps=STEPS, seconds=timings)


if __name__ == "__main__":
    main()
