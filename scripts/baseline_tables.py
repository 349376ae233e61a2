"""The docs' tables on the baselines."""

import numpy as np
import pandas as pd
from published import RESULTS, over_seeds, read_json, study

from tabfrontier.analyses.exhibits.display import percent
from tabfrontier.analyses.exhibits.text_tables import TextTable
from tabfrontier.analyses.load import papers

BASELINES = ("ctgan", "ctabgan-plus", "tvae", "tabddpm", "tabsyn", "tabdiff")
TOLERANCE = 3


def fidelity() -> TextTable:
    run, rows = study().run, []
    for name in BASELINES:
        theirs = papers.summaries()["synthetic"][name][0]
        mean, half = over_seeds(run.selected.query("generator == @name"), "xgboost")
        verdict = "met" if 100 * mean >= theirs - TOLERANCE else "missed"
        rows.append(
            [name, str(run.seeds_of(name)), percent(mean, half), str(theirs), f"{100 * mean - theirs:+.1f}", verdict]
        )
    return TextTable(["Generator", "Seeds", "Here", "The paper's", "Difference", f"At most {TOLERANCE} below"], rows)


def tvae_rate() -> TextTable:
    runs = {"2e-4, batches of 200": study("tvae-rate").run, "1e-3, batches of 128": study().run}
    means = {
        label: run.scores.query("generator == 'tvae' and seed == 0").groupby("step")["xgboost"].mean()
        for label, run in runs.items()
    }
    steps = next(iter(means.values())).index
    return TextTable(
        ["Learning rate", *(f"{step:,}" for step in steps)],
        [[label, *map(percent, row)] for label, row in means.items()],
    )


def great() -> TextTable:
    (row,) = study("great").run.selected.itertuples()
    counts = (f"{count:,.0f}" for count in (row.rows_attempted, row.rows_invalid, row.rows_guided))
    header = ["Step", "Rows attempted", "Invalid", "Guided", "XGBoost", "On real rows", "DCROverfit"]
    return TextTable(
        header, [[str(row.step), *counts, *map(percent, (row.xgboost, row.xgboost_real, row.dcr_overfit))]]
    )


def sweep_speed() -> TextTable:
    seconds = read_json(RESULTS / "benchmarks" / "sweep_speed.json")["seconds"]
    ratios = [f"{np.median(np.divide(each['sweep'], each['last'])):.2f}" for each in seconds.values()]
    return TextTable(["", *seconds], [["Sweep over one fit", *ratios]])


def against_synthcity() -> TextTable:
    runs, rows = pd.DataFrame(read_json(RESULTS / "benchmarks" / "against_synthcity.json")["runs"]), []
    theirs = runs.query("generator == 'synthcity'").set_index("dataset")
    for run in runs.to_dict("records"):
        speeds = (f"{theirs.at[run['dataset'], key] / run[key]:.1f}" for key in ("train_seconds", "sample_seconds"))
        scores = (percent(run[key]) for key in ("xgboost", "shape", "trend", "detection_auc"))
        both = (f"{percent(run[key])} ({percent(run[f'their_{key}'])})" for key in ("alpha_precision", "beta_recall"))
        rows.append([f"{run['dataset']}, {run['generator']}", *speeds, *scores, *both])
    header = [
        "",
        "Training speed",
        "Sampling speed",
        "XGBoost",
        "Shape",
        "Trend",
        "Detection AUC",
        "Alpha-precision",
        "Beta-recall",
    ]
    return TextTable(header, rows)


TABLES = (fidelity, tvae_rate, great, sweep_speed, against_synthcity)
