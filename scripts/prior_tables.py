"""The docs' tables on the priors."""

from typing import Any

import numpy as np
from published import RESULTS, read_json

from tabfrontier.analyses.exhibits.text_tables import TextTable
from tabfrontier.analyses.load.prior_study import read_study
from tabfrontier.analyses.load.searches import read_searches
from tabfrontier.analyses.stats.correlations import LEVEL, correlations
from tabfrontier.analyses.studies.priors.searches import winners_table
from tabfrontier.analyses.studies.priors.tables import comparison_table


def prior_comparisons() -> TextTable:
    study = read_study(RESULTS / "priors")
    return comparison_table([each for each in study.comparisons if each.feature_set in ("full", "numeric")])


def prior_proximity() -> TextTable:
    rows = []
    for name, record in read_study(RESULTS / "priors").benchmarks.items():
        tests = correlations(record).dropna(subset="p")
        counts = (len(record.tables), len(tests), (tests["p"] <= LEVEL).sum(), (tests["p_holm"] <= LEVEL).sum())
        rows.append([name, *map(str, counts), f"{tests['detectable'].min():.2f}"])
    return TextTable(
        ["Benchmark", "Tables", "Correlations", f"With p ≤ {LEVEL}", "After Holm's correction", "Detectable r"], rows
    )


def features_speed() -> TextTable:
    record = read_json(RESULTS / "benchmarks" / "features_speed.json")
    took = record["milliseconds"]
    rows = [
        [title, f"{took[key]:.2f} ms, {took['plain'] / took[key]:.0f} times as fast as the plain version"]
        for key, title in (("ours", "Features of a 512 x 20 table"), ("ours_from_frame", "The same, from a DataFrame"))
    ]
    rows += [
        [
            f"Peak memory less the features, {each['tables']:,} tables",
            f"{each['peak_mib'] - each['features_mib']:.0f} MiB",
        ]
        for each in record["memory"]
    ]
    return TextTable(["Measure", "Result"], rows)


def _shortcut_runs() -> list[dict[str, Any]]:
    return read_json(RESULTS / "benchmarks" / "grid_shortcut.json")["runs"]


def shortcut_agreement() -> TextTable:
    runs, rows = _shortcut_runs(), []
    twice = [run["naive"] for run in runs if len(run["naive"]) == 2]
    for key, title in (
        ("auc", "AUC"),
        ("real_covered", "Real covered by prior"),
        ("prior_covered", "Prior covered by real"),
    ):
        to_naive = np.array([run["shared"][key] - run["naive"][0][key] for run in runs])
        own = np.array([first[key] - second[key] for first, second in twice])
        rows.append(
            [title, f"{to_naive.mean():+.3f}", *(f"{np.sqrt(np.mean(each**2)):.3f}" for each in (to_naive, own))]
        )
    header = [
        "Measure",
        "Shared minus naive, mean",
        f"The same, root mean square of {len(runs)}",
        f"Naive minus naive, root mean square of {len(twice)}",
    ]
    return TextTable(header, rows)


def shortcut_time() -> TextTable:
    grid = read_json(RESULTS / "priors" / "grid.search.json")
    each = np.mean([run["naive"][0]["seconds"] for run in _shortcut_runs()])
    hours = [grid["core_seconds"] / 3600, each * grid["trials"] / 3600]
    return TextTable(
        ["Path", "Core-hours for the grid", "Multiple"],
        [
            ["Shared, from an empty cache", f"{hours[0]:.2f}", "1"],
            [f"Naive, scaled from {each:.0f} s a configuration", f"{hours[1]:,.0f}", f"{hours[1] / hours[0]:,.0f}"],
        ],
    )


def search_best() -> TextTable:
    return winners_table(read_searches(RESULTS / "priors"), most=1)


TABLES = (prior_comparisons, prior_proximity, features_speed, shortcut_agreement, shortcut_time, search_best)
