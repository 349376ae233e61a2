"""Our TabDDPM, alpha-precision and beta-recall beside synthcity's. Run it on a quiet machine.

Its first run installs synthcity, which is several gigabytes.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from measuring import record_path, save_record, use_one_thread

from tabfrontier.adapters.generators.wrapped.synthcity import REQUIREMENTS, Synthcity
from tabfrontier.bench.metrics.detection import detection_auc
from tabfrontier.bench.metrics.features import Features
from tabfrontier.bench.metrics.resemblance import shape, trend
from tabfrontier.bench.metrics.suite import target_predictor
from tabfrontier.bench.metrics.support import alpha_precision_beta_recall
from tabfrontier.bench.plugins.environments.building import interpreter_of
from tabfrontier.bench.plugins.generator_spec import resolve
from tabfrontier.bench.runs.isolation import ONE_THREAD
from tabfrontier.bench.synthesis.checkpoints import train
from tabfrontier.bench.tables.datasets import load_dataset
from tabfrontier.bench.tables.split import split

DATASETS = ("abalone", "health-insurance")
ROWS, BATCH, STEPS, RATE, TIMESTEPS, WIDTH = 1_000, 500, 1_500, 2e-3, 100, 256
NETWORK = {"timesteps": TIMESTEPS, "hidden": [WIDTH, WIDTH], "learning_rate_scale": 1.0}
OURS = {"learning_rate": RATE, "batch_size": BATCH}
THEIRS = {
    "lr": RATE,
    "batch_size": BATCH,
    "num_timesteps": TIMESTEPS,
    "model_params": {"n_layers_hidden": 2, "n_units_hidden": WIDTH, "dropout": 0.0},
    "strict": False,  # Or it would sample again for every row that it rejects.
}
CONTENDERS = {
    "ours": ("tabddpm", OURS | {"network": NETWORK}, STEPS),
    "ours in single precision": ("tabddpm", OURS | {"network": NETWORK | {"bfloat16": False}}, STEPS),
    "synthcity": ("synthcity:ddpm", THEIRS, STEPS * BATCH // ROWS),
}
THEIR_METRICS = """
import json, sys, tempfile, numpy
from synthcity.metrics.eval_statistical import AlphaPrecision
with tempfile.TemporaryDirectory() as workspace:
    measure = AlphaPrecision(workspace=workspace)
    print(json.dumps([measure.metrics(*map(numpy.array, pair))[3:5] for pair in json.load(sys.stdin)]))
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-dir", type=Path)
    folder = parser.parse_args().data_dir
    use_one_thread()
    os.environ |= ONE_THREAD
    runs, pairs = [], []
    for dataset in DATASETS:
        real, validation, _ = split(load_dataset(dataset, folder).table, 0, ROWS)
        for label, (name, options, step) in CONTENDERS.items():
            generator = resolve(name, options).build()
            train(generator, real, [1], 0)  # Imports are not timed.
            (checkpoint,) = train(generator, real, [step], 0)
            started = time.perf_counter()
            made = checkpoint.sample(2_500, 0)
            run = {"train_seconds": checkpoint.train_seconds, "sample_seconds": time.perf_counter() - started}
            run["xgboost"] = target_predictor("xgboost", made, 0).score(validation)
            run |= {"shape": shape(real, made), "trend": trend(real, made)}
            run["detection_auc"] = detection_auc(validation, made, 0)
            # Both implementations get the same rows, and synthcity gets our standardised features.
            equally_many = made.take(slice(ROWS))
            run["alpha_precision"], run["beta_recall"] = alpha_precision_beta_recall(real, equally_many, 0)
            pairs.append([Features(real)(rows, np.float64).tolist() for rows in (real, equally_many)])
            runs.append({"dataset": dataset, "generator": label} | {key: round(value, 4) for key, value in run.items()})
            print(runs[-1], file=sys.stderr)
    command = [interpreter_of(Synthcity("ddpm").environment), "-I", "-c", THEIR_METRICS]
    printed = subprocess.run(command, input=json.dumps(pairs), stdout=subprocess.PIPE, text=True, check=True).stdout
    for run, (alpha, beta) in zip(runs, json.loads(printed.splitlines()[-1]), strict=True):
        run |= {"their_alpha_precision": round(alpha, 4), "their_beta_recall": round(beta, 4)}
    save_record(record_path(__file__), ["torch"], theirs=REQUIREMENTS, runs=runs)


if __name__ == "__main__":
    main()
