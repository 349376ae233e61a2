"""The docs' tables on the default generator."""

from published import RESULTS, read_json

from tabfrontier.analyses.exhibits.text_tables import TextTable

TITLES = {
    "xgboost_below_real": "XGBoost, points below real rows",
    "xgboost_below_real_with_target": "The same with --target",
    "cost_of_protection": "XGBoost points lost to protection",
    "whole_table": "Whole table",
    "strong_detection_auc": "Strong detection AUC",
    "membership_above_luck": "Membership AUC above luck",
    "broken_rules_where_any": "Percent of rows that break a rule",
}


def auto_scores() -> TextTable:
    summary = read_json(RESULTS / "benchmarks" / "auto_scores.json")["summary"]
    mean, error, runs = summary["mean"], summary["error"], summary["runs"]
    rows = [[title, f"{mean[key]:.1f}", f"{error[key]:.1f}", str(runs[key])] for key, title in TITLES.items()]
    return TextTable(["Measure", "Mean", "Standard error over seeds", "Runs"], rows)


def auto_by_dataset() -> TextTable:
    datasets = read_json(RESULTS / "benchmarks" / "auto_scores.json")["summary"]["datasets"]
    keys = [key for key in TITLES if key not in ("cost_of_protection", "broken_rules_where_any")]
    rows = [[name, *(f"{scores[key]:.1f}" for key in keys), scores["verdict"]] for name, scores in datasets.items()]
    return TextTable(["Dataset", *map(TITLES.get, keys), "Verdict"], rows)


def synth_speed() -> TextTable:
    record = read_json(RESULTS / "benchmarks" / "synth_speed.json")
    rows = [
        [f"{name} of Adult", f"{each['now']['seconds']:.1f} s, where c4df3f7 takes {each['earlier']['seconds']:.1f} s"]
        for name, each in record["speed"].items()
    ]
    rows += [
        [f"A million rows by {name}", f"{run['peak_gib']:.2f} GiB"] for name, run in record["million_rows"].items()
    ]
    rows += [
        [f"1,000 rows given {name}", f"{cost:.1f} times free rows"] for name, cost in record["cost_of_given"].items()
    ]
    return TextTable([f"On {record['cores']} cores of {record['processor']}", "Result"], rows)


TABLES = (auto_scores, auto_by_dataset, synth_speed)
