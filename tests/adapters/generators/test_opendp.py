"""AIM and MST learn what their budget allows, and the estimator finds the best model."""

from itertools import combinations

import numpy as np
import pytest
from invented import table
from mbi import Domain, LinearMeasurement
from scipy.optimize import nnls

from tabfrontier.adapters.generators.wrapped.graphical_model import fit
from tabfrontier.adapters.generators.wrapped.opendp import Aim, Mst
from tabfrontier.bench.synthesis.checkpoints import train

NAMES, SHAPE = ("c0000", "c0001", "c0002", "c0003", "c0004"), (2, 3, 4, 2, 3)
# A ring of four needs a table that was never measured. The fifth column stands alone.
MEASURED = [(0, 1), (1, 2), (2, 3), (0, 3), (1,), (4,)]


def marginal(joint, axes):
    return joint.sum(tuple(set(range(len(SHAPE))) - set(axes)))


@pytest.fixture(scope="module")
def fitted():
    rng = np.random.default_rng(0)
    joint = rng.dirichlet(np.full(np.prod(SHAPE), 0.1)).reshape(SHAPE) * 2_000
    noisy = [rng.normal(marginal(joint, axes).ravel(), 10) for axes in MEASURED]
    measured = [LinearMeasurement(y, [NAMES[a] for a in axes], 10) for y, axes in zip(noisy, MEASURED, strict=True)]
    return fit(Domain(NAMES, SHAPE), measured), np.concatenate(noisy)


def test_the_fit_is_as_close_as_least_squares_over_the_whole_table(fitted):
    model, noisy = fitted
    cells = np.eye(np.prod(SHAPE)).reshape(-1, *SHAPE)
    queries = np.array([np.concatenate([marginal(cell, axes).ravel() for axes in MEASURED]) for cell in cells]).T
    best = queries @ nnls(queries, noisy)[0]
    assert queries @ model.project(NAMES).values.ravel() == pytest.approx(best, abs=3)


def test_projections_and_samples_agree_with_the_whole_table(fitted):
    model = fitted[0]
    joint = model.project(NAMES).values
    state = {"conditionals": model.conditionals, "columns": [(levels, None) for levels in SHAPE]}
    drawn = np.histogramdd(Mst().sample(state, 100_000, 0), [np.arange(levels + 1) for levels in SHAPE])[0]
    assert drawn / 100_000 == pytest.approx(joint / joint.sum(), abs=0.004)
    for axes in combinations(range(len(SHAPE)), 2):
        assert model.project(tuple(NAMES[axis] for axis in axes)).values == pytest.approx(marginal(joint, axes))


@pytest.mark.parametrize("generator", [Mst(), Aim()], ids=["mst", "aim"])
def test_dependence_is_learned(generator):
    x, noise, other = np.random.default_rng(0).normal(size=(3, 2_000))
    real = table(x, other, x + 0.3 * noise > 0, categorical=(2,))
    made = train(generator, real, [10_000], seed=0)[0].sample(5_000, 0).values
    assert np.corrcoef(made.T) == pytest.approx(np.corrcoef(real.values.T), abs=0.12)


def test_mst_divides_any_budget_among_its_pairs_without_rounding_over():
    for columns in range(2, 200):
        rho = Mst()._usable(0.0123, columns)
        for_pairs = np.nextafter(np.nextafter(rho / 2, 0), 0)
        each = for_pairs / (columns - 1)
        assert (each, rho) == (float(np.float32(each)), pytest.approx(0.0123, rel=1e-7))
