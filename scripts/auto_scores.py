"""The default generator on the 14 datasets, as `synth` delivers its rows, beside the real training rows.

It goes seed by seed and can be stopped: what the record already holds is not measured again.
"""

import argparse
import json
import sys
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from machine import describe_machine

from tabfrontier.bench.metrics.detection import strong_detection_auc
from tabfrontier.bench.metrics.keys import combine
from tabfrontier.bench.metrics.learners import xgboost
from tabfrontier.bench.metrics.near_copies import Exposure, pooled
from tabfrontier.bench.metrics.suite import privacy_averages
from tabfrontier.bench.metrics.utility import Predictor, whole_table_skill
from tabfrontier.bench.metrics.verdict import judge
from tabfrontier.bench.plugins.generator_spec import resolve
from tabfrontier.bench.runs.jobs import Job
from tabfrontier.bench.studies.generators import GeneratorStudy
from tabfrontier.bench.support.atomic import write_text
from tabfrontier.bench.synthesis.handling import Handling
from tabfrontier.bench.synthesis.release import Release
from tabfrontier.bench.tables.datasets import Dataset, load_dataset
from tabfrontier.bench.tables.limits import ENOUGH_PEOPLE
from tabfrontier.bench.tables.rules.rule_set import RuleSet
from tabfrontier.bench.tables.split import split
from tabfrontier.bench.tables.table import Table

RECORD = Path(__file__).parents[1] / "results" / "benchmarks" / "auto_scores.json"
STEP = 100


def with_rare_labels_pooled(table: Table) -> Table:
    values = table.values.copy()
    for column in (values[:, index] for index in np.flatnonzero(table.categorical)):
        codes, counts = np.unique(column[~np.isnan(column)], return_counts=True)
        if len(rare := codes[counts < ENOUGH_PEOPLE]):
            column[np.isin(column, rare)] = rare[0]
    return table.with_values(values)


def measure(dataset: Dataset, seed: int) -> dict[str, float]:
    train, validation, test = split(dataset.table, seed)

    def draw(target: int | None, protects: bool) -> Release:
        # With no target the columns are shuffled too, so that the last one cannot be guessed to be it.
        order = np.random.default_rng(seed).permutation(len(train.names)) if target is None else None
        whole, real = (reordered(replace(table, target=target), order) for table in (dataset.table, train))
        handling = Handling(protects=protects, finds_rules=True)
        job = Job(replace(dataset, table=whole), resolve("auto"), seed, handling=handling)
        drawn = job.scored_rows(*job.releasers(real, [STEP]))
        rows = reordered(drawn.table, None if order is None else np.argsort(order))
        return drawn._replace(table=replace(rows, target=train.target))

    def utility(rows: Table) -> float:
        return Predictor(xgboost, rows, train.target, seed).score(test)

    started = time.process_time()
    synthetic, _, near_share = draw(None, protects=True)
    seconds, rules = time.process_time() - started, RuleSet.find(train)
    scores = {
        "seconds": seconds,
        "xgboost": utility(synthetic),
        "xgboost_with_target": utility(draw(train.target, protects=True).table),
        "xgboost_unprotected": utility(draw(None, protects=False).table),
        "whole_table_skill": whole_table_skill(train, synthetic, test, seed),
        "strong_detection_auc": strong_detection_auc(test, synthetic, seed),
        "rules": len(rules),
        "broken_rules": rules.breaks_any(synthetic).mean(),
        "withheld_near_copies": near_share,
        **privacy_averages(train, test, validation, synthetic, seed),
        **Exposure(train, pooled(test, validation), synthetic, seed).scores(),
    }
    real = {"xgboost_real": utility(train), "whole_table_skill_real": whole_table_skill(train, train, test, seed)}
    return {key: round(float(value), 6) for key, value in combine(scores, real).items() if not is_interval(key)}


def reordered(table: Table, order: np.ndarray | None) -> Table:
    if order is None:
        return table
    names, labels = (tuple(items[index] for index in order) for items in (table.names, table.labels))
    return Table(table.values[:, order], names, labels, times=tuple(np.flatnonzero(np.isin(order, table.times))))


def is_interval(key: str) -> bool:
    return key.endswith(("_auc_low", "_auc_high", "_tpr_low", "_tpr_high"))


def summarise(runs: list[dict[str, Any]]) -> dict[str, Any]:
    """In points. The error is the standard error over seeds of the mean over datasets."""
    scores = pd.DataFrame(runs).set_index(["dataset", "seed"])
    points = 100 * pd.DataFrame(
        {
            "xgboost_below_real": scores.xgboost_real - scores.xgboost,
            "xgboost_below_real_with_target": scores.xgboost_real - scores.xgboost_with_target,
            "cost_of_protection": scores.xgboost_unprotected - scores.xgboost,
            "whole_table": scores.whole_table,
            "strong_detection_auc": scores.strong_detection_auc,
            "membership_above_luck": scores.membership_auc - scores.membership_null,
            "broken_rules_where_any": scores.broken_rules.where(scores.rules > 0),
        }
    )
    by_seed = points.groupby("seed").mean()
    by_dataset = points.groupby("dataset").mean().round(2)
    by_dataset["verdict"] = {name: judge(*rows.to_dict("records")).outcome for name, rows in scores.groupby("dataset")}
    return {
        "mean": by_seed.mean().round(2).to_dict(),
        "error": json.loads(by_seed.sem().round(2).to_json()),
        "runs": len(runs),
        "verdicts_of_single_runs": pd.Series([judge(run).outcome for run in runs]).value_counts().to_dict(),
        "runs_that_withhold_near_copies": int((scores.withheld_near_copies > 0).sum()),
        "datasets": json.loads(by_dataset.to_json(orient="index")),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-dir", type=Path)
    parser.add_argument("--datasets", nargs="+", default=GeneratorStudy.load("cpu").datasets)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--out", type=Path, default=RECORD)
    options = parser.parse_args()
    revision = resolve("auto").revision
    record = json.loads(options.out.read_text()) if options.out.exists() else {"revision": revision, "runs": []}
    if record["revision"] != revision:
        raise SystemExit(f"{options.out} is of another revision of auto. Delete it, or choose another --out.")
    runs = record["runs"]
    for seed in range(options.seeds):
        for name in options.datasets:
            if any((run["dataset"], run["seed"]) == (name, seed) for run in runs):
                continue
            dataset = load_dataset(name, options.data_dir)
            scores = measure(replace(dataset, table=with_rare_labels_pooled(dataset.table)), seed)
            runs.append({"dataset": name, "seed": seed, **scores})
            record = {"format": 1, **describe_machine("lightgbm", "torch"), "revision": revision}
            write_text(options.out, json.dumps(record | {"summary": summarise(runs), "runs": runs}, indent=1) + "\n")
            print(name, seed, file=sys.stderr)


if __name__ == "__main__":
    main()
