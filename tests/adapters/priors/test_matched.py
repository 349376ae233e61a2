"""The matched prior: what it recovers from a known corpus, what its file holds, and its control."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tabfrontier.adapters.priors.matched.fitting import SHIPPED
from tabfrontier.adapters.priors.matched.marginals import draw_sorted, fit_shape
from tabfrontier.bench.plugins.prior_spec import resolve_prior
from tabfrontier.bench.priors.draws import plan_draws
from tabfrontier.bench.priors.features import NAMES, signature
from tabfrontier.bench.support import plain_data
from tabfrontier.bench.support.errors import InputError


@pytest.mark.parametrize("source", [stats.lognorm(1), stats.uniform(), stats.poisson(4), stats.bernoulli(0.3)])
def test_a_shape_gives_back_its_columns_quantiles_and_ties(source):
    rng = np.random.default_rng(0)
    column = np.sort(source.rvs(500, random_state=rng)).astype(float)
    distinct = len(set(column))
    drawn = np.array([draw_sorted(fit_shape(column, False), 500, distinct, 500, rng) for _ in range(30)])
    assert np.abs((drawn / drawn[:, -1:]).mean(axis=0) - (column - column[0]) / np.ptp(column)).mean() < 0.04
    assert {len(set(each)) for each in drawn} == {distinct}


@pytest.fixture
def parameters(tmp_path, cli):
    """Fitted to tables with two numbers correlated by 0.8, of which one has gaps, and a label."""
    (corpus := tmp_path / "corpus").mkdir()
    for seed in range(12):
        rng = np.random.default_rng(seed)
        x, y = 1234.5 + rng.multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]], 200).T
        frame = pd.DataFrame({"secret_name": x, "y": y, "label": rng.choice(["secret", "b", "c"], 200)})
        frame.assign(y=frame["y"].mask(frame.index < 10)).to_csv(corpus / f"{seed}.csv", index=False)
    assert cli("prior", "fit", corpus, "--out", tmp_path / "mine.npz").status == 0
    return str(tmp_path / "mine.npz")


def mean_features(name, parameters):
    draws = plan_draws(resolve_prior(name, {"parameters": parameters}), 30, 0, [(200, 3)])
    return dict(zip(NAMES, np.mean([signature(draw.table()).vector for draw in draws], axis=0), strict=True))


def test_a_refit_recovers_types_gaps_and_dependence_and_its_control_loses_only_the_last(parameters):
    matched, ablated = (mean_features(name, parameters) for name in ("matched", "matched-ablated"))
    assert [matched[key] for key in ("categorical_ratio", "missing_rate", "cardinality_max")] == pytest.approx(
        [1 / 3, 1 / 60, 3]
    )
    assert (matched["correlation_mean"], ablated["correlation_mean"]) == (
        pytest.approx(0.8, abs=0.06),
        pytest.approx(0.06, abs=0.03),
    )
    assert all(matched[key] == pytest.approx(ablated[key]) for key in NAMES if "correlation" not in key)


def test_parameters_hold_no_row_name_or_unit_and_are_part_of_the_revision(parameters, tmp_path):
    fitted = plain_data.load(parameters)
    assert all(np.asarray(value).dtype.kind in "fuib" for value in fitted.values())
    assert (fitted["knots"].shape, fitted["knots"].min(), fitted["knots"].max()) == ((36, 26), 0, 1)
    assert SHIPPED.stat().st_size < 2_000_000
    assert resolve_prior("matched", {"parameters": parameters}).revision != resolve_prior("matched").revision
    (tmp_path / "other.npz").write_text("not that")
    with pytest.raises(InputError, match="is damaged, or was not written by tabfrontier"):
        resolve_prior("matched", {"parameters": str(tmp_path / "other.npz")})
