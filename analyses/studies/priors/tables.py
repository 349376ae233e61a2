"""The study's tables and findings as text, for the page, Markdown and the terminal alike."""

import pandas as pd

from tabfrontier.analyses.exhibits.display import percent
from tabfrontier.analyses.exhibits.text_tables import TextTable
from tabfrontier.analyses.load.prior_study import Comparison, Study
from tabfrontier.analyses.stats.correlations import LEVEL, MEASURES, correlations
from tabfrontier.bench.priors.classifiers import TABICL_WEIGHTS
from tabfrontier.bench.priors.feature_sets import DEFAULT_SETS
from tabfrontier.bench.priors.proximity import PREDICTOR
from tabfrontier.bench.runs.records.priors import ProximityRecord

EMBEDDING_COMMAND = f"repeat the command with --weights {TABICL_WEIGHTS}"


def _comparison_row(comparison: Comparison) -> dict[str, str]:
    found = comparison.summary()
    return {
        "A": comparison.a,
        "B": comparison.b,
        "Features": comparison.feature_set,
        "AUC (%)": percent(found["auc"], found["auc_std"]),
        "A covered by B (%)": percent(found["a_covered_by_b"]),
        "B covered by A (%)": percent(found["b_covered_by_a"]),
        "Tables a side": f"{found['tables']:,}",
        "Left out (A, B)": f"{found['a_left_out']}, {found['b_left_out']}",
    }


def comparison_table(comparisons: list[Comparison]) -> TextTable:
    return TextTable.of_rows(list(map(_comparison_row, comparisons)))


def resemblance_table(comparisons: list[Comparison]) -> TextTable:
    """A row for each prior and corpus, with the paper's set and `structure` side by side."""
    found = {(each.a, each.b, each.feature_set): each.summary() for each in comparisons}
    sets, rows = [name for name in DEFAULT_SETS if any(key[2] == name for key in found)], []
    for pair in dict.fromkeys(key[:2] for key in found):
        figures = [found.get((*pair, name)) for name in sets]
        aucs = [percent(each["auc"], each["auc_std"]) if each else "" for each in figures]
        covered = [percent(each["b_covered_by_a"]) if each else "" for each in figures]
        rows.append([*pair, *aucs, *covered, ", ".join(f"{each['tables']:,}" for each in figures if each)])
    titles = [f"{title}, {name} (%)" for title in ("AUC", "Covers") for name in sets]
    return TextTable(["Prior", "Corpus", *titles, "Tables a side"], rows)


def older_features(revision: int) -> str:
    """What to say of figures that were measured in an earlier revision of the features."""
    if revision > 1:
        return ""
    return (
        "Measured in revision 1 of the features, where tables with no numeric column all cover each other. That "
        "raises coverage, so these figures cannot be set beside later ones."
    )


def source_lines(study: Study) -> list[str]:
    return [
        f"{label}: {source.tables:,} tables, {len(source.skipped):,} skipped."
        for label, source in study.manifest.sources.items()
        if source.prior is None
    ]


def _cell(test: pd.Series) -> str:
    if test["status"] != "ok":
        return "not run" if test["status"] == "not run" else "n/a"
    interval = f"{test['r']:+.2f} [{test['low']:+.2f}, {test['high']:+.2f}]"
    p_values = f"p {test['p']:.3f} ({test['p_holm']:.2f})"
    # A narrow page may break the line between the two, and nowhere else.
    return ", ".join(part.replace(" ", "\N{NO-BREAK SPACE}") for part in (interval, p_values))


def correlation_table(record: ProximityRecord, is_partial: bool) -> TextTable:
    tests = correlations(record)
    rows = []
    for (covariates, name), some in tests.groupby(["covariates", "representation"], sort=False):
        if (covariates != "none") != is_partial:
            continue
        found, made = record.representations.get(str(name)), some[some["status"] == "ok"]
        shares = (found.covered_by_prior, found.prior_covered) if found else (None, None)
        about = [str(covariates)] if is_partial else ["" if share is None else percent(share) for share in shares]
        counts = " to ".join(map(str, sorted({some["tables"].min(), some["tables"].max()}))) if found else ""
        detectable = f"{made['detectable'].max():.2f}" if len(made) else ""
        rows.append([str(name), *about, counts, *(_cell(test) for _, test in some.iterrows()), detectable])
    about = ["Covariates"] if is_partial else ["Covered by prior (%)", "Prior covered (%)"]
    return TextTable(["Representation", *about, "Tables", *MEASURES.values(), "Detectable r"], rows)


def proximity_lines(name: str, record: ProximityRecord) -> list[str]:
    tests = correlations(record).dropna(subset="p")
    lines = [
        f"{name}: {record.subject} against {len(record.rivals)} rivals on {len(record.tables)} tables "
        f"({len(record.left_out)} left out), by distance to {record.draws:,} draws of {record.prior['use']}. "
        f"{record.standing}"
    ]
    if len(tests):
        clear = (tests["p_holm"] <= LEVEL).sum()
        model = "our small predictor" if record.subject == PREDICTOR else record.subject
        lines += [
            f"On {name}, {'a' if clear else 'no'} clear link was found between a table's distance from the prior and "
            f"how well {model} does on it.",
            f"Of {len(tests)} correlations, {(tests['p'] <= LEVEL).sum()} have a p of at most {LEVEL}, and {clear} "
            "after Holm's correction. With this many tables, the study could detect an |r| of "
            f"{tests['detectable'].min():.2f} or more.",
        ]
    if record.subject == PREDICTOR:
        return [*lines, "The embeddings are that predictor's own."]
    embeddings = f"are from {record.weights}" if record.weights else f"were not run: {EMBEDDING_COMMAND}"
    return [*lines, f"TabICL's embeddings {embeddings}."]
