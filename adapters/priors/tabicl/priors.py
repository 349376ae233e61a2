"""The two entry points."""

from typing import Any

import numpy as np

from tabfrontier.adapters.priors.tabicl.options import SPACE, Options, essence, package_settings
from tabfrontier.adapters.priors.tabicl.package import draw
from tabfrontier.adapters.priors.tabicl.sharing import shared_draws
from tabfrontier.bench.plugins.prior import prior
from tabfrontier.bench.plugins.space import Parameter
from tabfrontier.bench.priors import classifiers
from tabfrontier.bench.tables.training_data import TrainingData

REQUIRES = classifiers.REQUIRES["tabicl"]


def _check(**options: Any) -> None:
    Options.parse(options, "its options")


@prior(requires=REQUIRES, check=_check, space=SPACE, essence=essence, shared_draws=shared_draws)
def scm(rows: int, columns: int, rng: np.random.Generator, **options: Any) -> TrainingData:
    """TabICL's first prior, as "Mind the Gap?" studied it: causal MLPs and trees."""
    return draw(rows, columns, rng, **package_settings(Options(**options)))


@prior(requires=REQUIRES, space={"max_classes": Parameter(2, 20)})
def graph(rows: int, columns: int, rng: np.random.Generator, max_classes: int = 10) -> TrainingData:
    """TabICLv2's prior of random graphs, which that paper did not study."""
    # The package redraws until both parts of a split have every class. With a part of a row or two, it never ends.
    halves = {"min_train_size": 0.5, "max_train_size": 0.5}
    return draw(rows, columns, rng, prior_type="graph_scm", max_classes=min(max_classes, max(rows // 4, 2)), **halves)
