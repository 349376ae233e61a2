"""The figures on DiffICL's pretraining that the docs quote, from the committed records."""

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


def _gains(key: str) -> np.ndarray:
    return 100 * np.array([_lead(_lines("small-tables"), "wide", UNTRAINED, key, rows).mean() for rows in SIZES])


def pretraining_gain() -> str:
    return span(-_gains("strong_detection_auc"), 0)


def pretraining_utility() -> str:
    return span(_gains("xgboost"), 0)


def pretraining_effects() -> str:
    lines = _lines("small-tables")
    rows = [
        [against, str(size), *(difference(_lead(lines, "wide", against, key, size)) for key in SCORES)]
        for against in (UNTRAINED, "own-table", "compact")
        for size in SIZES
    ]
    return TextTable(["Against", "Rows", *SCORES.values()], rows).markdown()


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
def _stages() -> tuple[PretrainingRecord, PretrainingRecord]:
    """`wide` was trained on a core, and then on a GPU."""
    folder = find_weights("wide").parent
    return PretrainingRecord.load(folder / "first-stage.json"), PretrainingRecord.load(folder / RECORD)


@cache
def _runs() -> pd.DataFrame:
    """The scaling study's runs and the shipped weights, with their parameters and the tables that they saw."""
    runs = _lines("pretrainings").set_index("label")[["parameters", "tables"]].drop(_parts())
    tables = sum(stage.preset.training.most_tables for stage in _stages())
    runs.loc["wide"] = [Model.load(find_weights("wide")).parameter_count, tables]
    return runs.sort_values(["parameters", "tables"])


def _parts() -> list[str]:
    return [label for label in _lines("pretrainings")["label"] if label.startswith("no-")]


def training_time() -> str:
    first, second = _stages()
    hours = first.seconds / 3600 * _runs().at["wide", "tables"] / first.preset.training.most_tables
    return (
        f"{first.seconds / 60:.0f} minutes on one core, and then for {second.seconds / 60:.0f} minutes on a GPU. "
        f"At the core's pace, as many tables would take about {hours:.0f} hours"
    )


def scaling() -> str:
    rows = [
        [f"{run.parameters:,}", f"{run.tables:,}", *(difference(_held_out_lead(label, key)) for key in WITH_LOSS)]
        for label, run in _runs().iterrows()
    ]
    return TextTable(["Parameters", "Tables", *WITH_LOSS.values()], rows).markdown()


def gpu_day() -> str:
    """A straight line in the logarithm of the tables, through the three longest runs of the shipped size."""
    runs, (_, on_gpu) = _runs(), _stages()
    runs = runs[runs["parameters"] == runs.at["wide", "parameters"]].tail(3)
    tables = SECONDS_A_DAY * on_gpu.preset.training.most_tables / on_gpu.seconds

    def predicted(key: str) -> str:
        line = np.polyfit(np.log(runs["tables"]), [_held_out_lead(label, key).mean() for label in runs.index], 1)
        return signed(np.polyval(line, np.log(tables)))

    return (
        f"A day at the pace of `wide`'s second stage is about {tables / 1e6:.0f} million tables. There, the line "
        f"through the three longest runs of its size gives {predicted('loss')} for the loss, {predicted('xgboost')} "
        f"for XGBoost and {predicted('strong_detection_auc')} for strong detection"
    )


def parts_left_out() -> str:
    rows = [[part, *(difference(_held_out_lead(part, key, "medium-320")) for key in SCORES)] for part in _parts()]
    return TextTable(["Design", *SCORES.values()], rows).markdown()
