"""A small search, for the tests of searches and of clusters."""

import zipfile
from pathlib import Path

import pandas as pd

from tabfrontier.bench.plugins.prior_spec import resolve_prior
from tabfrontier.bench.priors.draws import plan_draws
from tabfrontier.bench.tables.corpora.entries import as_parquet

PRIOR = f"{Path(__file__).with_name('searchable_prior.py')}:draw"


def real_corpus(folder):
    with zipfile.ZipFile(folder / "real.zip", "w") as archive:
        for number, draw in enumerate(
            plan_draws(resolve_prior(PRIOR, {"kind": "skewed", "skew": 1.0}), 80, 99, [(150, 4)])
        ):
            archive.writestr(f"{number}.parquet", as_parquet(pd.DataFrame(draw.table().values)))
    return folder / "real.zip"


def arguments(method, real, out):
    options = ["--method", method, "--prior", PRIOR, "--resamples", "4"]
    return ["prior", "search", *options, "--real", str(real), "--out", str(out)]
