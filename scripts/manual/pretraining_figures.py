"""The figures on DiffICL's pretraining that the docs quote, from the committed records."""

import json
from functools import cache

import numpy as np
import pandas as pd
from manual.figures import RESULTS, span

from tabfrontier.adapters.generators.difficl.model import Model
from tabfrontier.adapters.generators.difficl.pretraining.run import RECORD, PretrainingRecord
from tabfrontier.adapters.generators.difficl.weights_file import find_weights
from tabfrontier.analyses.exhibits.display import difference, signed
from tabfrontier.analyses.exhibits.text_tables import TextTable
from tabfrontier.analyses.stats.pareto import hypervolume

SCORES = {"xgboost": "XGBoost ↑", "strong_detection_auc": "Strong detection ↓", "membership_auc": "Membership AUC ↓"}
WITH_LOSS = {"loss": "Loss ↓"} | SCORES
SIZES = (50, 100, 200)
UNTRAINED = "no-pretraining"
SECONDS_A_DAY = 86_400


@cache
def _lines(study: str) -> pd.DataFrame:
    return pd.read_json(RESULTS / "difficl" / f"{study}.jsonl", lines=True)


def _lead(lines: pd.DataFrame, label: str, against: str, key: str, rows: int) -> pd.Series:
    """On each table, as a mean over the seeds that both have."""
    scores = lines[lines["rows"] == rows].pivot(index=["table", "seed"], columns="label", values=key)
    return (scores[label] - scores[against]).dropna().groupby("table").mean()


def _held_out_lead(label: str, key: str, against: str = UNTRAINED) -> pd.Series:
    return _lead(_lines("held-out"), label, against, key, 100)


def pretraining_gain() -> str:
    lines, key = _lines("small-tables"), "strong_detection_auc"
    gains = [-100 * _lead(lines, label, UNTRAINED, key, rows).mean() for label in ("compact", "wide") for rows in SIZES]
    return span(gains, 0)


def pretraining_effects() -> str:
    lines = _lines("small-tables")
    rows = [
        [label, against, str(size), *(difference(_lead(lines, label, against, key, size)) for key in SCORES)]
        for label, against in (("compact", UNTRAINED), ("wide", UNTRAINED), ("wide", "own-table"), ("wide", "compact"))
        for size in SIZES
    ]
    return TextTable(["Weights", "Against", "Rows", *SCORES.values()], rows).markdown()


def hypervolume_leads() -> str:
    jobs = _lines("frontiers").groupby(["label", "table", "rows", "seed"])[["xgboost", "dcr_overfit"]]
    volumes = jobs.apply(lambda points: hypervolume(points.fillna(0).to_numpy())).reset_index(name="volume")
    rows = [
        [rival, *(difference(_lead(volumes, "wide", rival, "volume", size)) for size in SIZES)]
        for rival in sorted(set(volumes["label"]) - {"wide"})
    ]
    return TextTable(["Against", *(f"{size} rows" for size in SIZES)], rows).markdown()


def full_size_effects() -> str:
    lines, keys = _lines("full-size"), SCORES | {"whole_table": "Whole table ↑"}
    seconds = lines.groupby("label")["seconds"].sum()
    row = [difference(_lead(lines, "wide", "compact", key, 0)) for key in keys]
    return TextTable([*keys.values(), "Time"], [[*row, f"{seconds['wide'] / seconds['compact']:.1f} times"]]).markdown()


@cache
def _runs() -> pd.DataFrame:
    """The scaling study's runs, and then `wide`, with their parameters, steps and seconds."""
    runs = _lines("pretrainings").set_index("label").filter(regex=r"-\d+$", axis=0)
    runs = runs.assign(steps=[int(label.rpartition("-")[2]) for label in runs.index])
    path = find_weights("wide")
    record = PretrainingRecord.load(path.with_name(RECORD))
    runs = runs[["parameters", "steps", "seconds"]].sort_values(["parameters", "steps"])
    runs.loc["wide"] = [Model.load(path).parameter_count, record.preset.training.steps, record.seconds]
    return runs


def scaling() -> str:
    rows = [
        [f"{run.parameters:,.0f}", f"{run.steps:,.0f}", *(difference(_held_out_lead(label, key)) for key in WITH_LOSS)]
        for label, run in _runs().iterrows()
    ]
    return TextTable(["Parameters", "Steps", *WITH_LOSS.values()], rows).markdown()


def gpu_day() -> str:
    """A straight line in the logarithm of the steps, through the widest network's two longest runs."""
    checks = json.loads((RESULTS / "difficl" / "devices.json").read_text(encoding="utf-8"))["checks"]
    (gradient,) = (each for each in checks if each["path"] == "compact: gradient")
    runs, speed_up = _runs().tail(2), gradient["processor_seconds"] / gradient["seconds"]
    steps = SECONDS_A_DAY * speed_up * runs.at["wide", "steps"] / runs.at["wide", "seconds"]

    def predicted(key: str) -> str:
        line = np.polyfit(np.log(runs["steps"]), [_held_out_lead(label, key).mean() for label in runs.index], 1)
        return signed(np.polyval(line, np.log(steps)))

    return (
        f"An H200 computed one small gradient {speed_up:.1f} times as fast as a core, which makes a day about "
        f"{round(steps, -4):,.0f} steps. The line through the last two rows gives {predicted('loss')} for the loss "
        f"there, and {predicted('strong_detection_auc')} for strong detection"
    )


def parts_left_out() -> str:
    parts = [label for label in _lines("pretrainings")["label"] if label.startswith("no-")]
    rows = [[part, *(difference(_held_out_lead(part, key, "medium-320")) for key in SCORES)] for part in parts]
    return TextTable(["Design", *SCORES.values()], rows).markdown()
