import lightgbm
import numpy as np
import pytest
from scipy.stats import kstest

from tabfrontier.adapters.generators.boosted import balance, columns, regression, trees


def test_trees_as_arrays_predict_what_lightgbm_does():
    rng = np.random.default_rng(0)
    bins, fresh = rng.integers(0, [2, 7, 200, 64], (2, 600, 4)).astype(np.uint8)
    labels = bins[:, 0] * np.sin(bins[:, 2] / 20) + (bins[:, 1] == 3) + rng.normal(0, 0.1, 600)
    settings = {"num_leaves": trees.LEAVES, "min_data_in_leaf": 5, "verbosity": -1, "num_threads": 1}
    booster = lightgbm.train(settings, lightgbm.Dataset(bins.astype(float), labels), 30)
    reader = trees.Reader(trees.from_text(booster.model_to_string(), 1.0))
    assert reader.predict(fresh) == pytest.approx(booster.predict(fresh.astype(float), num_threads=1), abs=1e-5)
    in_two_steps = reader.narrow(fresh[:, 2:], 2, reader.narrow(fresh[:, :2]))
    assert np.array_equal(reader.total(in_two_steps), reader.predict(fresh))


def test_trees_learn_nothing_from_noise():
    rng = np.random.default_rng(0)
    bins, folds = rng.integers(0, 64, (500, 5)).astype(np.uint8), trees.Folds(np.arange(500) % trees.PARTS, 0)
    assert trees.fit(bins, rng.normal(size=500), np.zeros(500), "l2", folds)[0] is None
    assert trees.fit(bins, (bins[:, 2] > 30) - 0.5, np.zeros(500), "l2", folds)[0] is not None


def test_a_held_out_prediction_does_not_know_its_row():
    rng = np.random.default_rng(0)
    features, slopes = rng.normal(size=(90, 30)), rng.normal(size=(30, 1))
    noise = rng.normal(size=(90, 1))
    fitted, held_out = regression.ridge(features, features @ slopes + noise, np.arange(90) % 9, apart=False)
    seen = features @ fitted["weights"] + fitted["intercept"]
    assert np.corrcoef((seen - features @ slopes).T, noise.T)[0, 1] > 0.4
    assert abs(np.corrcoef((held_out - features @ slopes).T, noise.T)[0, 1]) < 0.3


def test_balanced_numbers_are_uniform_in_each_row_and_even_over_rows():
    rng = np.random.default_rng(0)
    expected, bins = rng.random(200), rng.integers(0, 9, (200, 2))
    draws = np.array([balance.uniforms(expected, bins, rng) for _ in range(300)])
    assert min(kstest(draws[:, row], "uniform").pvalue for row in (0, 57, 199)) > 0.01
    assert (draws < expected).sum(axis=1).std() < 0.6 * np.sqrt((expected * (1 - expected)).sum())


@pytest.mark.parametrize("rows_a_person", [1, 8])
def test_a_number_is_an_atom_only_if_five_people_have_it(rows_a_person):
    values = np.concatenate([np.zeros(40), np.full(5, 2.5), np.full(4, 3.5), np.random.default_rng(0).normal(9, 1, 50)])
    column = columns.describe_number(np.repeat(values, rows_a_person), np.repeat(np.arange(99), rows_a_person))
    assert column["atoms"][~np.isnan(column["atoms"])].tolist() == [0, 2.5]
    assert not np.isin(values[45:], column["knots"]).any()


def test_a_lone_outlier_beside_an_atom_leaves_no_trace():
    column = columns.describe_number(np.array([0.0] * 30 + [1.0] * 30 + [987_654.0]), np.arange(61))
    assert column["knots"].max() == 1
    assert column["spread"] < 1
