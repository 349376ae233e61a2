"""The grid's shared draws against the naive path, which draws every table afresh through the tabicl package.

It resumes. Times are processor times. Run it on a quiet machine, after the grid.
"""

import argparse
from dataclasses import replace
from pathlib import Path

from measuring import record_path, save_record
from rich.console import Console

from tabfrontier.analyses.load.searches import read_searches
from tabfrontier.bench.plugins.prior_spec import resolve_prior
from tabfrontier.bench.priors.search.evaluation import EvaluationJob, Yardstick, evaluate_all
from tabfrontier.bench.runs.executors import Executor
from tabfrontier.bench.runs.runner import Runner
from tabfrontier.bench.runs.store import Store
from tabfrontier.bench.studies.search import SearchStudy

CONFIGURATIONS, REPEATED = 50, 10
"""The first few are run twice, which gives the naive path's own noise."""
MEASURES = ["auc", "real_covered", "prior_covered"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("grid", type=Path, help="The folder of a finished grid search.")
    parser.add_argument("--real", action="append", required=True, help="As for that search.")
    parser.add_argument("--scratch", type=Path, default=Path("out/grid-shortcut"))
    parser.add_argument("--jobs", type=int)
    given = parser.parse_args()
    (grid,) = (search for search in read_searches(given.grid) if search.summary.method == "grid")
    summary, seed = grid.summary, grid.summary.configuration["seed"]
    seen, _ = SearchStudy(method="grid", real=given.real, tables=summary.tables, seed=seed).split_real()
    yardstick = Yardstick.of(resolve_prior("tabicl"), seen, seed)
    if yardstick.configuration() != summary.configuration:
        parser.error("These are not the tables, or not the prior, that the grid was run with.")
    chosen = grid.trials.sample(CONFIGURATIONS, random_state=0)
    options = [row.dropna().to_dict() for _, row in chosen[summary.parameters].astype(object).iterrows()]
    # Every run has a seed of its own, so the naive path shares nothing, with the grid or with itself.
    jobs = [
        EvaluationJob(replace(yardstick, seed=seed + 1_000 + number, is_naive=True), [each], f"Naive run {number + 1}")
        for number, each in enumerate(options + options[:REPEATED])
    ]
    runner = Runner(Store(given.scratch), Executor(7_200, jobs=given.jobs), Console(stderr=True))
    naive = [each.model_dump(exclude_none=True) for each in evaluate_all(jobs, runner)]
    runs = [
        {"options": each, "shared": shared, "naive": naive[number::CONFIGURATIONS]}
        for number, (each, shared) in enumerate(zip(options, chosen[MEASURES].to_dict("records"), strict=True))
    ]
    save_record(record_path(__file__), ["tabicl"], runs=runs)


if __name__ == "__main__":
    main()
