"""What the shipped weights have learned about covariances and about the shapes of columns."""

import numpy as np
import pytest
import torch
from scipy.stats import multivariate_normal

from tabfrontier.adapters.generators.difficl.compact import normal_scores, shapes
from tabfrontier.adapters.generators.difficl.compact.dependence import NOISE_VARIANCE, Dependence
from tabfrontier.adapters.generators.difficl.compact.ties import Ties, find_slots
from tabfrontier.adapters.generators.difficl.model import Model
from tabfrontier.adapters.generators.difficl.weights_file import find_weights

EVENLY = (np.arange(2000) + 0.5) / 2000


@pytest.fixture(scope="module", params=["compact", "wide"])
def network(request):
    return Model.load(find_weights(request.param)).network.cpu().requires_grad_(False)


def test_slots_are_a_columns_atoms_and_the_runs_between_them():
    floored, free = torch.arange(20.0).clamp(5, 14), torch.arange(20.0)
    slots = find_slots(Ties(torch.stack([free, floored])[None]))
    assert slots.columns.tolist() == [1]
    assert slots.member[:, 0, 0].argmax(0).tolist() == [0] * 6 + [1] * 8 + [2] * 6


def test_the_covariances_loss_is_the_gaussian_likelihood():
    rows = torch.randn(1, 50, 3, generator=torch.Generator().manual_seed(0))
    covariance = np.array([[1, 0.5, 0], [0.5, 2, 0], [0, 0, 1]])
    noisy = covariance + NOISE_VARIANCE * np.eye(3)
    expected = (
        -multivariate_normal(cov=noisy).logpdf(rows[0]).mean() + NOISE_VARIANCE * np.trace(np.linalg.inv(noisy)) / 2
    )
    found = Dependence(torch.tensor(covariance).float()[None], None, None, None, None).loss(rows)
    assert float(found) == pytest.approx(expected / 3 - np.log(2 * np.pi) / 2, abs=1e-5)


@pytest.mark.parametrize(("rows", "columns"), [(40, 12), (150, 100)])
def test_it_keeps_a_real_dependence_and_shrinks_those_of_chance(network, rows, columns):
    values = np.random.default_rng(0).normal(size=(rows, columns))
    values[:, 1] = values[:, 0] + 0.3 * values[:, 1]
    latents = torch.tensor(normal_scores.fit(values, np.zeros(columns, bool))[1])[None, ..., None]
    estimates = network.prepare(latents, torch.zeros(1, columns), torch.Generator())
    learned, plain = network.dependence(estimates).covariance[0], estimates.mixtures[0].covariances[0, 0]
    assert learned[0, 1] / learned.diagonal()[:2].mean() > 0.8
    assert learned[2:, 2:].triu(1).norm() < 0.7 * plain[2:, 2:].triu(1).norm()


def test_a_lesson_says_where_unseen_values_fell():
    lesson = shapes.lesson(np.array([0, 0, 8, 16, 24, 32, 33.0]), np.array([0, 1, 5, 32, 99.0]))
    assert np.argwhere(lesson.shares).tolist() == [[0, 2], [0, 3], [1, 0], [4, 3]]
    assert lesson.shares.sum() == 1


def test_a_smooth_column_loses_its_chance_bumps_and_none_of_its_values_is_handed_out(network):
    values = np.sort(np.random.default_rng(0).random(60))
    made = network.shapes.quantiles(values, np.ones(60, int), EVENLY)
    counts = [np.histogram(each, 20, (values[0], values[-1]), density=True)[0] for each in (made, values)]
    assert counts[0].std() < 0.6 * counts[1].std()
    assert values[0] < made.min() < made.max() < values[-1]
    assert not np.isin(made, values).any()


def test_a_frequent_value_keeps_exactly_its_share_and_a_gap_between_clusters_stays_nearly_empty(network):
    rng = np.random.default_rng(0)
    column = np.concatenate([np.zeros(40), rng.normal(10, 1, 30), rng.normal(100, 1, 30)])
    made = network.shapes.quantiles(*np.unique(column, return_counts=True), EVENLY)
    np.testing.assert_array_equal(made == 0, EVENLY < 0.4)
    assert (np.abs(made - 55) < 40).mean() < 0.015


@pytest.mark.filterwarnings("error")
def test_a_gap_too_small_to_divide_by_is_described_without_overflow():
    features, logits = shapes.describe(np.array([0, 1e-320, 0.1, 0.4, 0.5, 0.9]), np.ones(6, int))
    assert np.isfinite(features).all() and np.isfinite(logits).all()
