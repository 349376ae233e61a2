"""The shipped model as a generator, and its encoder and target head."""

import subprocess
import sys

import numpy as np
import pytest
from invented import curved, table
from scipy.special import expit
from scipy.stats import spearmanr

from tabfrontier.adapters.generators.copula import Copula
from tabfrontier.adapters.generators.difficl import DiffICL
from tabfrontier.adapters.generators.difficl.compact import normal_scores
from tabfrontier.adapters.generators.difficl.preset import load_preset
from tabfrontier.adapters.generators.difficl.weights_file import describe, find_weights
from tabfrontier.bench.metrics.detection import detection_auc
from tabfrontier.bench.metrics.distance import dcr_overfit, exact_copies
from tabfrontier.bench.studies.generators import GeneratorStudy
from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.synthesis.checkpoints import train
from tabfrontier.bench.synthesis.handling import Handling
from tabfrontier.bench.synthesis.head import balanced_draws, ensemble
from tabfrontier.bench.tables.training_data import TrainingData


@pytest.mark.parametrize("name", ["compact", "compact-0.1", "wide"])
def test_the_shipped_weights_are_small_and_match_the_preset(name):
    assert find_weights(name).stat().st_size < 10e6
    shipped, preset = describe(find_weights(name)).preset, load_preset(name)
    assert (shipped.network, shipped.sampling) == (preset.network, preset.sampling)


def test_it_learns_what_no_copula_can_without_hugging_its_rows():
    real, holdout = curved(600, 0), curved(600, 1)
    rows, copulas = (train(each, real, [100], 0)[0].sample(1200, 0) for each in (DiffICL(), Copula()))
    ours, theirs = (spearmanr(np.abs(each.values[:, 0]), each.values[:, 3]).statistic for each in (rows, copulas))
    assert ours > 0.6 > 0.1 > theirs
    assert dcr_overfit(real, holdout, rows) > 0.85
    assert exact_copies(real, rows) == 0
    assert detection_auc(holdout, rows, 0) < detection_auc(holdout, copulas, 0) - 0.1


def test_the_knob_is_the_share_of_rows_in_the_context():
    small, large = (point.state["context"] for point in train(DiffICL(), curved(200, 0), [30, 60], 0))
    assert (len(small), len(large)) == (60, 120)
    np.testing.assert_array_equal(small, large[:60])
    with pytest.raises(InputError, match="100 at most"):
        train(DiffICL(), curved(50, 0), [101], 0)


def test_normal_scores_keep_ties_as_atoms_and_invert():
    rng = np.random.default_rng(0)
    x = rng.normal(size=400)
    values = np.column_stack([x.round().clip(-2, 2), np.array([2, 0, 3, 1])[np.digitize(x, [-1, 0, 1])], np.exp(x)])
    scales, latents = normal_scores.fit(values, np.array([False, True, False]))
    np.testing.assert_allclose([latents.mean(0), latents.std(0)], [[0] * 3, [1] * 3], atol=1e-5)
    assert scales[1]["values"].tolist() in ([2, 0, 3, 1], [1, 3, 0, 2])
    decoded = normal_scores.decode(scales, latents, None, rng)
    np.testing.assert_array_equal(decoded[:, :2], values[:, :2])
    assert np.median(np.abs(decoded[:, 2] / values[:, 2] - 1)) < 0.05
    assert not np.isin(decoded[:, 2], values[:, 2]).any()


def test_the_decoder_evens_out_chance_bumps_but_keeps_gaps_and_atoms():
    rng = np.random.default_rng(0)
    normal = rng.normal(size=(200, 20))
    values = np.column_stack([normal, normal[:, 0] + 100 * (np.arange(200) % 2), normal[:, 0].clip(0)])
    scales, latents = normal_scores.fit(values, np.zeros(22, bool))
    decoded, truth = normal_scores.decode(scales, latents, None, rng), latents[:, :20] * normal.std(0) + normal.mean(0)
    assert np.abs(decoded[:, :20] - truth).mean() < 0.8 * np.abs(normal - truth).mean()
    assert (np.abs(decoded[:, 20] - 50) < 45).mean() <= 0.01
    np.testing.assert_array_equal(decoded[:, 21] == 0, values[:, 21] == 0)


def head_draws(target, levels, x):
    data = TrainingData(np.column_stack([x, target]), (0, 0, levels), 2)
    rng = np.random.default_rng(1)
    fresh = rng.normal(size=(3000, 2))
    return fresh, ensemble.draw(ensemble.fit(data, rng), fresh, rng)


def test_a_class_target_is_drawn_from_its_chances_not_set_to_the_likeliest():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(1500, 2))
    fresh, drawn = head_draws(rng.random(1500) < expit(x[:, 0]), 2, x)
    for part in (fresh[:, 0] < -0.5, np.abs(fresh[:, 0]) < 0.5, fresh[:, 0] > 0.5):
        assert drawn[part].mean() == pytest.approx(expit(fresh[part, 0]).mean(), abs=0.05)


def test_a_number_target_keeps_its_noise():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(1500, 2))
    fresh, drawn = head_draws(2 * x[:, 0] + rng.normal(size=1500), 0, x)
    residual = drawn - 2 * fresh[:, 0]
    assert (residual.mean(), residual.std()) == pytest.approx((0, 1), abs=0.08)


def test_the_head_is_not_made_sure_of_itself_by_a_persons_repeated_rows():
    rng, people = np.random.default_rng(0), np.arange(60).repeat(6)
    values = rng.normal(size=(60, 3))[people] + 0.01 * rng.normal(size=(360, 3))
    head = ensemble.fit(TrainingData(values, (0, 0, 0), 2, people=people), rng)
    assert np.std(head["observed"] - head["predicted"]) > 0.9 * values[:, 2].std()


def test_balanced_draws_are_fair_to_each_row_and_cancel_between_neighbours():
    rng, points = np.random.default_rng(0), np.linspace(0, 1, 40)[:, None]
    candidates = np.tile(np.arange(8.0)[:, None], (40, 1, 1))
    picks = np.array([balanced_draws.choose(candidates, points, rng) for _ in range(400)])
    for row in (0, 20):
        assert np.bincount(picks[:, row]) / 400 == pytest.approx([1 / 8] * 8, abs=0.06)
    assert picks[:, :20].mean(axis=1).std() < 0.5 * np.arange(8).std() / 20**0.5


def test_every_ablation_runs_and_changes_the_rows():
    digests = []
    for name, settings in GeneratorStudy.load("ablations").generators.items():
        options = settings.options | ({"settings": {"training.steps": 2}} if "settings" in settings.options else {})
        handling = Handling().round(settings.resolved(name))
        digests.append(train(DiffICL(**options), curved(60, 0), [100], 0, handling)[0].sample(20, 0).digest())
    assert len(set(digests)) == len(digests) >= 6


BIG = """
import resource, numpy as np
from tabfrontier.adapters.generators.difficl import DiffICL
from tabfrontier.bench.synthesis.checkpoints import train
from tabfrontier.bench.tables.table import Table
for shape in ((30, 200), (100_000, 200)):
    values = np.random.default_rng(0).normal(size=shape).round(1)
    train(DiffICL(), Table(values, tuple(map(str, range(200))), (None,) * 200), [100], 0)[0].sample(30, 0)
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""


def test_the_largest_and_the_flattest_table_fit_in_two_gib():
    peak = int(subprocess.check_output([sys.executable, "-c", BIG])) * (1 if sys.platform == "darwin" else 1024)
    assert peak < 2 * 2**30
    with pytest.raises(InputError, match="up to 400 columns"):
        train(DiffICL(), table(*np.random.default_rng(0).normal(size=(401, 20))), [100], 0)
