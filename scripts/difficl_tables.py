"""The docs' tables on what DiffICL's pretraining buys, from the records of scripts/gpu."""

import pandas as pd
from published import RESULTS, ROOT, read_json

from tabfrontier.analyses.exhibits.display import difference, percent
from tabfrontier.analyses.exhibits.text_tables import TextTable
from tabfrontier.analyses.stats.pareto import hypervolume

RECORDS = RESULTS / "difficl"
WEIGHTS = ROOT / "adapters" / "generators" / "difficl" / "weights"
HEADLINE = {"xgboost": "XGBoost ↑", "strong_detection_auc": "Strong detection ↓", "membership_auc": "Membership AUC ↓"}
OTHERS = {
    "xgboost_augmented": "XGBoost, augmented ↑",
    "dcr_overfit": "DCROverfit ↑",
    "whole_table": "Whole table ↑",
    "detection_auc": "Detection AUC ↓",
}
JOB = ["table", "rows", "seed"]


def scores(study: str) -> pd.DataFrame:
    return pd.read_json(RECORDS / f"{study}.jsonl", lines=True)


def lead(lines: pd.DataFrame, key: str, label: str, against: str) -> pd.Series:
    """For each table, the mean difference over the jobs that both have."""
    wide = lines.pivot(index=JOB, columns="label", values=key)
    return (wide[label] - wide[against]).dropna().groupby("table").mean()


def _seeds(lines: pd.DataFrame, label: str) -> str:
    return str(lines[lines["label"] == label].groupby(["table", "rows"])["seed"].nunique().min())


def small_tables() -> TextTable:
    rows = [
        [
            against,
            str(size),
            _seeds(lines, against),
            *(difference(lead(lines, key, "difficl", against)) for key in HEADLINE),
        ]
        for against in ("no-pretraining", "own-table", "compact-0.1")
        for size, lines in scores("small-tables").groupby("rows")
    ]
    return TextTable(["Against", "Rows", "Seeds", *HEADLINE.values()], rows)


def small_frontiers() -> TextTable:
    points = scores("frontiers").groupby(["label", *JOB])[["xgboost", "dcr_overfit"]]
    areas = points.apply(lambda each: hypervolume(each.to_numpy())).rename("area").reset_index()
    sizes = dict(list(areas.groupby("rows")))
    rows = [
        [
            against,
            _seeds(areas, against),
            *(difference(lead(each, "area", "difficl", against)) for each in sizes.values()),
        ]
        for against in areas["label"].unique()
        if against != "difficl"
    ]
    return TextTable(["Against", "Seeds", *(f"{size} rows" for size in sizes)], rows)


def full_size() -> TextTable:
    lines = scores("full-size")
    means = lines.drop(columns="table").groupby("label").mean()
    rows = [
        [
            title,
            *map(percent, means.loc[["difficl", "compact-0.1"], key]),
            difference(lead(lines, key, "difficl", "compact-0.1")),
        ]
        for key, title in (HEADLINE | OTHERS).items()
    ]
    rows.append(["Seconds", *(f"{each:.1f}" for each in means.loc[["difficl", "compact-0.1"], "seconds"]), ""])
    return TextTable(["Measure", "compact", "compact-0.1", "Difference"], rows)


def devices() -> TextTable:
    rows = [
        [
            each["path"],
            f"{each['relative_error']:.1e}",
            f"{each['seconds']:.2f}",
            f"{each['processor_seconds']:.2f}",
            " ".join(each["attention"]),
        ]
        for each in read_json(RECORDS / "devices.json")["checks"]
    ]
    return TextTable(["Path", "Relative error", "GPU seconds", "One core's seconds", "Attention"], rows)


def pretraining() -> TextTable:
    rows = []
    for path in sorted(WEIGHTS.glob("*/*.json"), key=lambda path: (path.parent.name, path.name)):
        record = read_json(path)
        first, *_, last = record["history"]
        changes = [f"{first[key]:.3f} → {last[key]:.3f}" for key in ("loss", "member_gap", "fid")]
        name = path.parent.name + ", first stage" * (path.stem == "first-stage")
        rows.append([name, f"{last['step']:,}", f"{record['seconds'] / 60:.0f}", *changes])
    return TextTable(["Weights", "Steps", "Minutes", "Held-out loss", "Member gap", "FID"], rows)


TABLES = (small_tables, small_frontiers, full_size, devices, pretraining)
