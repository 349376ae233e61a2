"""The default generator on the 14 datasets, as `synth` delivers its rows, beside the real training rows.

It goes seed by seed and can be stopped. What the record holds is not measured again, so delete it to start anew.
"""

import argparse
import json
import sys
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from measuring import record_path, save_record

from tabfrontier.bench.metrics.detection import strong_detection_auc
from tabfrontier.bench.metrics.learners import xgboost
from tabfrontier.bench.metrics.near_copies import Exposure, pooled
from tabfrontier.bench.metrics.quality import combine
from tabfrontier.bench.metrics.suite import privacy_averages
from tabfrontier.bench.metrics.utility import Predictor, whole_table_skills
from tabfrontier.bench.metrics.verdict import judge
from tabfrontier.bench.plugins.generator_spec import resolve
from tabfrontier.bench.runs.jobs import Job
from tabfrontier.bench.studies.generators import GeneratorStudy
from tabfrontier.bench.synthesis.handling import Handling
from tabfrontier.bench.synthesis.release.releaser import Release
from tabfrontier.bench.tables.datasets import Dataset, load_dataset
from tabfrontier.bench.tables.limits import ENOUGH_PEOPLE
from tabfrontier.bench.tables.rules.rule_set import RuleSet
from tabfrontier.bench.tables.split import split
from tabfrontier.bench.tables.table import Table

STEP = 100


def with_rare_labels_pooled(table: Table) -> Table:
    values = table.values.copy()
    for column in (values[:, index] for index in np.flatnonzero(table.categorical)):
        codes, counts = np.unique(column[~np.isnan(column)], return_counts=True)
        if len(rare := codes[counts < ENOUGH_PEOPLE]):
            column[np.isin(column, rare)] = rare[0]
    return table.with_values(values)


def with_columns_shuffled(table: Table, seed: int) -> Table:
    """So that the target cannot be guessed from its place."""
    return table.take_columns(np.random.default_rng(seed).permutation(len(table.names)).tolist())


def draw(dataset: Dataset, seed: int, with_target: bool = False, protects: bool = True) -> Release:
    train = split(dataset.table, seed).train
    job = Job(dataset, resolve("auto"), seed, handling=Handling(protects=protects, finds_rules=True))
    drawn = job.sampling.scored_rows(
        *job.sampling.releasers(train if with_target else replace(train, target=None), [STEP])
    )
    return drawn._replace(table=replace(drawn.table, target=train.target))


def utility(rows: Table, dataset: Dataset, seed: int) -> float:
    return Predictor(xgboost, rows, dataset.table.target, seed).score(split(dataset.table, seed).test)


def every_measure(dataset: Dataset, seed: int) -> dict[str, float]:
    (train, validation, test), (synthetic, _, near_share) = split(dataset.table, seed), draw(dataset, seed)
    rules = RuleSet.find(train)
    scores = {
        "xgboost": utility(synthetic, dataset, seed),
        "xgboost_with_target": utility(draw(dataset, seed, with_target=True).table, dataset, seed),
        "whole_table_skill": whole_table_skills(train, synthetic, [test], seed)[0],
        "strong_detection_auc": strong_detection_auc(test, synthetic, seed),
        "rules": len(rules),
        "broken_rules": rules.breaks_any(synthetic).mean(),
        "withheld_near_copies": near_share,
        **privacy_averages(train, test, validation, synthetic, seed),
        **Exposure(train, pooled(test, validation), synthetic, seed).scores(),
    }
    (real_skill,) = whole_table_skills(train, train, [test], seed)
    return combine(scores, {"xgboost_real": utility(train, dataset, seed), "whole_table_skill_real": real_skill})


def without_protection(dataset: Dataset, seed: int) -> dict[str, float]:
    return {"xgboost_unprotected": utility(draw(dataset, seed, protects=False).table, dataset, seed)}


PASSES = {"xgboost": every_measure, "xgboost_unprotected": without_protection}
"""Each under a key that it leaves in a run."""


def is_interval(key: str) -> bool:
    return key.endswith(("_auc_low", "_auc_high", "_tpr_low", "_tpr_high"))


def summarise(runs: list[dict[str, Any]]) -> dict[str, Any]:
    """In points. The error is the standard error over seeds of the mean over datasets."""
    scores = pd.DataFrame(runs).set_index(["dataset", "seed"])
    points = 100 * pd.DataFrame(
        {
            "xgboost_below_real": scores.xgboost_real - scores.xgboost,
            "xgboost_below_real_with_target": scores.xgboost_real - scores.xgboost_with_target,
            "cost_of_protection": scores.get("xgboost_unprotected", np.nan) - scores.xgboost,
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
        "mean": json.loads(by_seed.mean().round(2).to_json()),
        "error": json.loads(by_seed.sem().round(2).to_json()),
        "runs": points.count().to_dict(),
        "verdicts_of_single_runs": pd.Series([judge(run).outcome for run in runs]).value_counts().to_dict(),
        "runs_that_withhold_near_copies": int((scores.withheld_near_copies > 0).sum()),
        "datasets": json.loads(by_dataset.to_json(orient="index")),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-dir", type=Path)
    parser.add_argument("--datasets", nargs="+", default=GeneratorStudy.load("cpu").datasets)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--out", type=Path, default=record_path(__file__))
    options = parser.parse_args()
    stored = json.loads(options.out.read_text())["runs"] if options.out.exists() else []
    runs = {(run["dataset"], run["seed"]): run for run in stored}
    for (key, measure), seed, name in product(PASSES.items(), range(options.seeds), options.datasets):
        run = runs.setdefault((name, seed), {"dataset": name, "seed": seed, "revision": resolve("auto").revision})
        if key in run:
            continue
        dataset = load_dataset(name, options.data_dir)
        table = with_columns_shuffled(with_rare_labels_pooled(dataset.table), seed)
        scores = measure(replace(dataset, table=table), seed)
        run |= {score: round(float(value), 6) for score, value in scores.items() if not is_interval(score)}
        so_far = list(runs.values())
        save_record(options.out, ["lightgbm", "torch"], summary=summarise(so_far), runs=so_far)
        print(key, name, seed, file=sys.stderr)


if __name__ == "__main__":
    main()
