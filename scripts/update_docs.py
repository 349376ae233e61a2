"""Writes the docs' tables from the committed records."""

import argparse
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import auto_tables
import baseline_tables
import difficl_tables
import pandas as pd
import prior_tables
import rule_tables
from published import RESULTS, ROOT, over_seeds, read_json, study

from tabfrontier.analyses.exhibits import display
from tabfrontier.analyses.exhibits.display import percent
from tabfrontier.analyses.exhibits.text_tables import TextTable

BLOCK = re.compile(r"(<!-- table: (\S+) -->\n).*?(<!-- end -->)", re.DOTALL)
TITLES = {
    "gap": "XGBoost, points below real rows",
    "dcr_overfit": "DCROverfit",
    "distance_attacks": "Membership AUC, stronger distance attack",
    "whole_table": "Whole table",
    "detection_auc": "Detection AUC",
    "gain": "XGBoost, augmented minus real",
}
TARGETS = {
    "gap": ("at most", 1.5),
    "dcr_overfit": ("at least", 90),
    "distance_attacks": ("at most", 54),
    "whole_table": ("at least", 94),
    "detection_auc": ("at most", 58),
    "gain": ("at least", 0.3),
}
SLOWEST_SHARE = 0.2


def derived(scores: pd.DataFrame) -> pd.DataFrame:
    return scores.assign(
        gap=scores["xgboost_real"] - scores["xgboost"],
        gain=scores["xgboost_augmented"] - scores["xgboost_real"],
        distance_attacks=scores[["membership_distance_auc", "membership_calibrated_auc"]].max(axis=1),
    )


def difficl_scores() -> pd.DataFrame:
    return derived(study().run.scores.query("generator == 'difficl'"))


def leaderboard() -> TextTable:
    return display.board_table(study().run, study().boards[0])


def targets() -> TextTable:
    scores, rows = difficl_scores().query("step == 100"), []
    for key, (side, bound) in TARGETS.items():
        mean, half = over_seeds(scores, key)
        is_met = 100 * mean <= bound if side == "at most" else 100 * mean >= bound
        rows.append([TITLES[key], f"{side} {bound}", percent(mean, half), "met" if is_met else "missed"])
    seconds = pd.DataFrame(read_json(RESULTS / "benchmarks" / "difficl_speed.json")["seconds"]).mean(axis=1)
    share = seconds["difficl"] / seconds["tvae"]
    measured = f"{percent(share)} ({seconds['difficl']:.1f} s of {seconds['tvae']:.1f} s)"
    verdict = "met" if share <= SLOWEST_SHARE else "missed"
    rows.append(["Time, percent of tvae's at 2,000 steps", f"at most {100 * SLOWEST_SHARE:g}", measured, verdict])
    return TextTable(["Measure", "Target", "Result", ""], rows)


def by_dataset() -> TextTable:
    means = difficl_scores().query("step == 100").groupby("dataset")[list(TITLES)].mean()
    rows = [[name, *map(percent, means.loc[name])] for name in study().run.manifest.datasets]
    return TextTable(["Dataset", *TITLES.values()], rows)


def by_context() -> TextTable:
    attacks = ("distance", "calibrated", "domias", "gen_lra")
    titles = {"xgboost": "XGBoost", "dcr_overfit": "DCROverfit"} | {f"membership_{a}_auc": f"{a} AUC" for a in attacks}
    rows = [
        [f"{step}%", *(percent(*over_seeds(scores, key)) for key in titles)]
        for step, scores in difficl_scores().groupby("step")
    ]
    return TextTable(["Context", *titles.values()], rows)


def metrics_speed() -> TextTable:
    record = read_json(RESULTS / "benchmarks" / "metrics_speed.json")
    dcr = record["dcr_overfit"]
    rows = [
        ["DCROverfit against SDMetrics'", f"{dcr['speed_up']:.0f} times as fast"],
        ["The same, with column typing", f"{dcr['speed_up_with_typing']:.0f} times as fast"],
        *(
            [f"score, {each['training_rows']:,} training rows", f"{each['peak_gib']:.2f} GiB"]
            for each in record["score"]
        ),
    ]
    return TextTable(["Measure", "Result"], rows)


def verdict_rates() -> TextTable:
    groups: dict[str, list[dict[str, list[str]]]] = {"500 training rows or more": [], "Fewer": [], "Cut to 100": []}
    for each in read_json(RESULTS / "benchmarks" / "verdict_rates.json")["datasets"].values():
        list(groups.values())[2 if each["is_cut"] else each["training_rows"] < 500].append(each["verdicts"])

    def cell(datasets: list[dict[str, list[str]]], rows: str) -> str:
        verdicts = [verdict for dataset in datasets for verdict in dataset[rows]]
        return f"{verdicts.count('leaks')} of {len(verdicts)} ({verdicts.count('inconclusive')})"

    rows = [[name, *(cell(each, name) for each in groups.values())] for name in groups["Fewer"][0]]
    return TextTable(["Rows", *groups], rows)


TABLES: dict[str, Callable[[], TextTable]] = {
    table.__name__: table
    for table in (
        *(leaderboard, targets, by_dataset, by_context, metrics_speed, verdict_rates),
        *auto_tables.TABLES,
        *baseline_tables.TABLES,
        *difficl_tables.TABLES,
        *prior_tables.TABLES,
        *rule_tables.TABLES,
    )
}


def markdown(name: str, rendered: Path) -> str:
    """One of the tables here, or one of the report's without its caption."""
    if name in TABLES:
        return TABLES[name]().markdown()
    return (rendered / f"{name}.md").read_text(encoding="utf-8").partition("\n\n")[2]


def update(rendered: Path, only_check: bool) -> None:
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]:
        text = path.read_text(encoding="utf-8")
        fresh = BLOCK.sub(lambda block: block[1] + markdown(block[2], rendered) + block[3], text)
        if fresh != text:
            if only_check:
                sys.exit(f"{path.name} does not match the records. Run scripts/update_docs.py.")
            path.write_text(fresh, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="Change nothing, and fail if a table is out of date.")
    parser.add_argument("--rendered", type=Path, help="A fresh rendering of results/, which saves making one.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if options.rendered is None:
            subprocess.run([sys.executable, "-m", "tabfrontier", "report", RESULTS, "--out", scratch], check=True)
        update(options.rendered or Path(scratch), options.check)


if __name__ == "__main__":
    main()
