"""The figures on generators and on speed that the docs quote, from the committed records."""

import json
from collections import Counter
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tabfrontier.analyses.exhibits.boards import Board, coverage
from tabfrontier.analyses.exhibits.display import difference, percent
from tabfrontier.analyses.exhibits.text_tables import TextTable
from tabfrontier.analyses.stats.findings import Findings, analyse
from tabfrontier.analyses.stats.results import read_results
from tabfrontier.analyses.stats.tuned import Placed, on_leaderboard, tuned_generators
from tabfrontier.analyses.studies.tuning import lead_findings, leaderboard_row, summary_row

RESULTS = Path(__file__).parents[2] / "results"


@cache
def _main() -> Findings:
    return analyse(RESULTS)


def _measured(name: str) -> Any:
    return json.loads((RESULTS / "benchmarks" / f"{name}.json").read_text(encoding="utf-8"))


def span(values: Any, places: int = 1) -> str:
    return " to ".join(dict.fromkeys(f"{each:.{places}f}" for each in (min(values), max(values))))


def default_rows() -> str:
    record = _measured("auto_scores")
    means, verdicts = pd.DataFrame(record["runs"]).mean(numeric_only=True), record["summary"]["verdicts_of_single_runs"]
    rows = {
        "A model trained on them predicts the target (AUC or R²)": (means["xgboost"], means["xgboost_real"]),
        "Share of the skill that is kept at predicting the other columns": (means["whole_table"], 1),
        "A classifier tells them from real rows (AUC)": (means["strong_detection_auc"], 0.5),
        "Runs that leak, before near-copies are withheld": (verdicts.get("leaks", 0) / sum(verdicts.values()), None),
    }
    cells = [[title, percent(ours), "" if real is None else percent(real)] for title, (ours, real) in rows.items()]
    return TextTable(["In percent", "Default rows", "Real rows"], cells).markdown()


def leaderboard() -> str:
    run, board = _main().run, _main().boards[0]
    keys = ("overall", "leaks", "xgboost", "whole_table", "strong_detection_auc")
    return f"{coverage(run, board)}\n\n{Board(run, board).table(keys).markdown()}"


@cache
def _placed() -> list[Placed]:
    return list(on_leaderboard(list(tuned_generators(read_results(_main(), RESULTS))), _main()))


def tuned_lead() -> str:
    return " ".join(lead_findings(_placed()))


def tuning() -> str:
    rows = pd.DataFrame(summary_row(each.tuning) | leaderboard_row(each) for each in _placed())
    columns = ["Generator", "Default", "Tuned", "Change", "On the leaderboard", "Default leaks ↓", "Tuned leaks ↓"]
    return TextTable(columns, rows[columns].to_numpy().tolist()).markdown()


def paper_size() -> str:
    """Each baseline at the paper's size minus its scaled-down self, on the same split and at the last step."""
    lines, key = pd.read_json(RESULTS / "difficl" / "paper-size.jsonl", lines=True), ["generator", "dataset", "seed"]
    full = lines.rename(columns={"label": "generator", "table": "dataset"}).sort_values("step").groupby(key).last()
    scaled = _main().run.last_checkpoints().set_index(key)
    scores = {"xgboost": "XGBoost ↑", "dcr_overfit": "DCROverfit ↑", "membership_auc": "Membership AUC ↓"}
    gaps = (full[list(scores)] - scaled[list(scores)]).dropna()
    rows = [
        [name, str(len(each)), *(difference(each[score]) for score in scores)]
        for name, each in gaps.groupby("generator")
    ]
    return TextTable(["Generator", "Datasets", *scores.values()], rows).markdown()


def _called_leaks(rows: str) -> str:
    whole = (each for each in _measured("verdict_rates")["datasets"].values() if not each["is_cut"])
    verdicts = Counter(verdict for each in whole for verdict in each["verdicts"][rows])
    return f"{verdicts['leaks']} of {verdicts.total()}"


def false_alarms() -> str:
    return _called_leaks("fresh real rows")


def leaks_found() -> str:
    return _called_leaks("near-copy")


def small_membership() -> str:
    scores = analyse(RESULTS / "small-tables").run.scores
    rows = scores[scores["dataset"].str.endswith("-200")].query("generator == 'difficl' and step == 100")
    return span(rows.groupby("dataset")["membership_auc"].mean(), 2)


def privacy_cost() -> str:
    runs = pd.DataFrame(_measured("differential_privacy")["runs"])
    table = runs.pivot_table("auc", ["rows", "epsilon"], "generator")
    table["Real rows"] = runs.groupby(["rows", "epsilon"])["real_auc"].mean()
    return TextTable.of_frame(table, ["Rows", "Epsilon"], "{:.2f}".format).markdown()


def synth_speed() -> str:
    record = _measured("synth_speed")
    now, earlier = (record["speed"]["100,000 rows from all"][each]["seconds"] for each in ("now", "earlier"))
    memory = record["million_rows"]["auto"]["peak_gib"]
    return f"{now:.0f} s on two cores, where commit c4df3f7 takes {earlier:.0f} s. A million rows need {memory:.1f} GiB"


def compare_speed() -> str:
    sizes = _measured("compare_speed")["speed"]
    return " and ".join(f"{each['speed_up']:.1f} times as fast on {size}" for size, each in sizes.items())


def metrics_speed() -> str:
    record = _measured("metrics_speed")
    return (
        f"{record['dcr_overfit']['speed_up_with_typing']:.0f} times as fast as SDMetrics', and `score` needs "
        f"{span([each['peak_gib'] for each in record['score']])} GiB"
    )


def score_speed() -> str:
    ours, qa, sdmetrics = (each["core_seconds"] for each in _measured("score_speed")["tools"].values())
    return f"{ours:.0f} s, where mostlyai-qa's report takes {qa:.0f} s and SDMetrics' quality report {sdmetrics:.0f} s"


def rule_shares() -> str:
    found = _measured("rules_on_corpora")["corpora"]["all"]
    return (
        f"{found['tables_with_rules']:,} of {found['tables']:,} corpus tables have rules. There, "
        f"{found['mean_broken_share_with_rules']:.1%} of held-out rows break one, as do "
        f"{found['copula_broken_share']:.0%} of `copula`'s rows and {found['recoded_copula_broken_share']:.0%} of "
        "`copula+rules`'s"
    )


def sweep_cost() -> str:
    seconds = _measured("sweep_speed")["seconds"].values()
    return span([np.median(np.divide(each["sweep"], each["last"])) for each in seconds], 2)


def synthcity_speed() -> str:
    seconds = pd.DataFrame(_measured("against_synthcity")["runs"]).pivot_table("train_seconds", "dataset", "generator")
    return span(seconds["synthcity"] / seconds["ours in single precision"])


def features_speed() -> str:
    return f"{_measured('features_speed')['milliseconds']['ours']:.1f} ms"


def shortcut_error() -> str:
    runs = _measured("grid_shortcut")["runs"]
    shared = [run["shared"]["auc"] - run["naive"][0]["auc"] for run in runs]
    twice = [run["naive"][0]["auc"] - run["naive"][1]["auc"] for run in runs if len(run["naive"]) == 2]
    errors = [np.sqrt(np.mean(np.square(each))) for each in (shared, twice)]
    return f"{errors[0]:.3f} from fresh draws, which differ by {errors[1]:.3f} from each other"
