"""The tables of a benchmark, and the covariates that might confound proximity."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import PurePosixPath

import numpy as np
from scipy.stats import entropy

from tabfrontier.bench.priors.features import NAMES, Signature
from tabfrontier.bench.support.errors import first_line
from tabfrontier.bench.tables.corpora.entries import Outage, read_content
from tabfrontier.bench.tables.corpora.sources import open_corpus
from tabfrontier.bench.tables.corpora.whole_table import whole_table
from tabfrontier.bench.tables.limits import MIN_ROWS_TO_SPLIT
from tabfrontier.bench.tables.table import Table

MOST_CLASSES = 10
UNIVERSAL = ("log_rows", "log_columns", "class_balance")
COVARIATES = {"none": (), "universal": UNIVERSAL, "full": (*UNIVERSAL, "skewness", "kurtosis", "categorical_ratio")}


def _with_classes(table: Table) -> Table:
    """The named target, or else the last column, as a category if it has 2 to 10 values. Otherwise there is none.

    Rows with no class are dropped.
    """
    target = len(table.names) - 1 if table.target is None else table.target
    known = ~np.isnan(table.values[:, target])
    classes, codes = np.unique(table.values[known, target], return_inverse=True)
    if not 2 <= len(classes) <= MOST_CLASSES and not (table.target is not None and table.labels[target]):
        return replace(table, target=None)
    values = table.values[known]
    values[:, target] = codes
    labels = (*table.labels[:target], tuple(map(str, classes)), *table.labels[target + 1 :])
    return replace(table, values=values, labels=labels, target=target)


def read_tables(
    corpora: Collection[str], wanted: Collection[str] | None, most: int, seed: int
) -> tuple[dict[str, Table], dict[str, str]]:
    """The `wanted` tables, or else up to `most` that models can be run on; and why others were left out."""
    tables: dict[str, Table] = {}
    left_out = {}
    for corpus in corpora:
        with open_corpus(corpus, seed) as entries:
            for entry in entries:
                name = entry.name if wanted is None else PurePosixPath(entry.name).name
                if len(tables) == most or name in tables or (wanted is not None and name not in wanted):
                    continue
                try:
                    source = read_content(entry.name, entry.suffix, entry.content())
                    table = _with_classes(whole_table(source, entry.target))
                except Outage:
                    raise
                except Exception as error:  # As for any corpus, one bad file must not end the study.
                    left_out[name] = first_line(error)
                    continue
                if wanted is None and (table.target is None or len(table) < MIN_ROWS_TO_SPLIT or len(table.names) < 2):
                    left_out[name] = (
                        f"It needs {MIN_ROWS_TO_SPLIT} rows, and a target with 2 to {MOST_CLASSES} classes."
                    )
                else:
                    tables[name] = table
    return tables, left_out


def covariates_of(table: Table, signature: Signature, sizes: Mapping[str, float]) -> dict[str, float]:
    """Those that the table has. `sizes` may give the rows and columns of the full version that was scored."""
    feature = dict(zip(NAMES, signature.vector, strict=True))
    found = {
        "log_rows": np.log(sizes.get("rows", len(table))),
        "log_columns": np.log(sizes.get("columns", len(table.names))),
        "categorical_ratio": feature["categorical_ratio"],
    }
    if table.target is not None:
        counts = np.bincount(table.values[:, table.target].astype(int))
        found["class_balance"] = entropy(counts, base=max(len(counts), 2))
    if len(signature.columns):
        found |= {"skewness": feature["skewness_mean"], "kurtosis": feature["kurtosis_mean"]}
    return {name: round(float(value), 6) for name, value in found.items()}
