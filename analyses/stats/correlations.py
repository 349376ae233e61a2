"""Does distance from the prior go with worse performance? Pearson correlations, plain and partial."""

from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from tabfrontier.bench.priors.benchmark_tables import COVARIATES
from tabfrontier.bench.priors.embeddings import EMBEDDINGS, PREDICTOR_EMBEDDINGS, TABICL_EMBEDDINGS
from tabfrontier.bench.priors.proximity import FEATURE_REPRESENTATIONS, PREDICTOR
from tabfrontier.bench.runs.records.priors import ProximityRecord

MEASURES = {"rank": "Rank", "mean_relative": "Over rivals' mean", "best_relative": "Over rivals' best"}
REPRESENTATIONS = (*FEATURE_REPRESENTATIONS, *EMBEDDINGS)
LEVEL, POWER = 0.05, 0.8


class Correlation(NamedTuple):
    r: float = np.nan
    low: float = np.nan
    high: float = np.nan
    p: float = np.nan
    detectable: float = np.nan
    """The smallest |r| that this many tables would find with 80% power, before any correction."""


def correlate(x: np.ndarray, y: np.ndarray, covariates: np.ndarray) -> Correlation:
    """Of what a linear fit on the covariates leaves. The 95% interval is Fisher's."""
    design = np.column_stack([np.ones(len(x)), covariates])
    if len(x) < 4 or (freedom := len(x) - 1 - int(np.linalg.matrix_rank(design))) < 2:
        return Correlation()
    both = np.column_stack([x, y])
    left = both - design @ np.linalg.lstsq(design, both)[0]
    if (left.std(axis=0) <= 1e-9 * np.abs(both).max(axis=0)).any():
        return Correlation()
    r, error = float(np.corrcoef(left.T)[0, 1].clip(-1 + 1e-12, 1 - 1e-12)), 1 / np.sqrt(freedom - 1)
    critical = stats.norm.ppf(1 - LEVEL / 2)
    low, high = np.tanh(np.arctanh(r) + np.array([-1, 1]) * critical * error)
    p = 2 * stats.t.sf(abs(r) * np.sqrt(freedom / (1 - r**2)), freedom)
    return Correlation(r, low, high, p, np.tanh((critical + stats.norm.ppf(POWER)) * error))


def holm(p_values: pd.Series) -> pd.Series:
    ordered = p_values.dropna().sort_values()
    return (ordered * np.arange(len(ordered), 0, -1)).cummax().clip(upper=1).reindex(p_values.index)


def table_frame(record: ProximityRecord) -> pd.DataFrame:
    rows = [table.performance | table.covariates | table.distances for table in record.tables]
    return pd.DataFrame(rows).reindex(columns=[*MEASURES, *COVARIATES["full"], *REPRESENTATIONS])


def correlations(record: ProximityRecord) -> pd.DataFrame:
    """One row a test. Holm's correction is over all of a benchmark's tests that could be made."""
    tables, rows = table_frame(record), []
    spaces = (*FEATURE_REPRESENTATIONS, *(PREDICTOR_EMBEDDINGS if record.subject == PREDICTOR else TABICL_EMBEDDINGS))
    for covariates, representation, measure in product(COVARIATES, spaces, MEASURES):
        values = tables[[representation, measure, *COVARIATES[covariates]]].dropna().to_numpy(float)
        found = correlate(values[:, 0], values[:, 1], values[:, 2:])
        status = "too few tables, or no variation" if np.isnan(found.r) else "ok"
        if representation in TABICL_EMBEDDINGS and record.weights is None:
            status = "not run"
        test = {"representation": representation, "measure": measure, "covariates": covariates}
        rows.append(test | {"status": status, "tables": len(values)} | found._asdict())
    frame = pd.DataFrame(rows)
    return frame.assign(p_holm=holm(frame["p"]))
