"""The docs' tables on the priors."""

from published import RESULTS, read_json

from analyses.priors.correlations import LEVEL, correlations
from analyses.priors.study import read_study
from analyses.priors.tables import comparison_table
from analyses.text_tables import TextTable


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
        ["Benchmark", "Tables", "Correlations", f"With p ≤ {LEVEL}", "After Holm's correction", "Detectable r"],
        rows,
        [],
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
    return TextTable(["Measure", "Result"], rows, [])


TABLES = (prior_comparisons, prior_proximity, features_speed)
