"""What is particular to each adapter. The contract that they share is in test_contract.py."""

import numpy as np
import pandas as pd
import pytest
from invented import curved, customers, table
from scipy.stats import ks_2samp, spearmanr

from tabfrontier.adapters.generators.cart import Cart
from tabfrontier.adapters.generators.copula import Copula
from tabfrontier.adapters.generators.modes import decode
from tabfrontier.adapters.generators.wrapped.ctgan import Ctgan, Tvae
from tabfrontier.bench.metrics.distance import dcr_overfit
from tabfrontier.bench.metrics.membership import membership
from tabfrontier.bench.support.seeding import seeded
from tabfrontier.bench.synthesis.checkpoints import train
from tabfrontier.bench.tables.codec import Codec
from tabfrontier.bench.tables.columns.inference import load
from tabfrontier.bench.tables.split import split


def test_the_copula_recovers_correlations_marginals_and_an_order_of_categories():
    rng = np.random.default_rng(0)
    x, y = rng.multivariate_normal([0, 0], [[1, -0.7], [-0.7, 1]], 4000).T
    scrambled = np.array([2, 0, 3, 1])[np.digitize(x, [-0.7, 0, 0.7])]
    real = table(np.exp(x), y, scrambled, categorical=[2])
    rows = train(Copula(), real, [0], 0)[0].sample(4000, 1).values
    assert spearmanr(rows[:, 0], rows[:, 1])[0] == pytest.approx(6 / np.pi * np.arcsin(-0.7 / 2), abs=0.03)
    assert ks_2samp(rows[:, 0], np.exp(x)).statistic < 0.03
    assert np.argsort([np.median(rows[rows[:, 2] == code, 0]) for code in range(4)]).tolist() == [2, 0, 3, 1]


def test_the_copulas_marginals_do_not_give_a_small_tables_members_away():
    aucs = []
    for seed in range(6):
        rows = split(load(customers(200, seed), "left").table, 0)
        made = train(Copula(), rows.train, [0], 0)[0].sample(2500, 0)
        aucs.append(membership(rows.train, rows.test, rows.validation, made, 0)["membership_distance_auc"])
    # The sample's own quantiles give 0.66.
    assert np.mean(aucs) < 0.61


def test_cart_learns_a_curve_and_its_knob_trades_it_for_privacy():
    real, holdout = curved(600, 0), curved(600, 1)
    fine, coarse = (checkpoint.sample(1500, 0) for checkpoint in train(Cart(), real, [3, 80], 0))
    errors = [np.std(rows.values[:, 3] - rows.values[:, 0] ** 2) for rows in (fine, coarse)]
    assert errors[0] < 0.5 < errors[1]
    assert dcr_overfit(real, holdout, fine) < 0.7 < 0.85 < dcr_overfit(real, holdout, coarse)


def test_cart_tells_close_timestamps_apart():
    seconds = 1.7e9 + np.arange(100)
    rows = train(Cart(), table(seconds, seconds > seconds[49], categorical=[1]), [5], 0)[0].sample(300, 0).values
    assert ((rows[:, 0] > seconds[49]) == rows[:, 1]).all()


SMALL = table(*curved(60, 0).values[:, [0, 3, 5, 6]].T, categorical=[2, 3])


@pytest.mark.parametrize("adapter", [Ctgan(batch_size=20), Tvae(learning_rate=1e-3, batch_size=20)])
def test_a_checkpoint_equals_the_packages_own_fit_of_that_length(adapter):
    state = train(adapter, SMALL, [6, 8], 0)[0].state
    frame = pd.DataFrame(Codec.fit(SMALL).encode(SMALL, 0).values).add_prefix("c").astype({"c2": int, "c3": int})
    model = adapter._model(epochs=2)
    with seeded(0):
        model.fit(frame, ["c2", "c3"])
    network, transformer = adapter._parts(model)
    for name, value in network.state_dict().items():
        ours = state["weights"][name]
        np.testing.assert_array_equal(ours.clip(0.01, 1) if name == "sigma" else ours, value.numpy())
    output = np.random.default_rng(0).uniform(-1.2, 1.2, (50, transformer.output_dimensions))
    np.testing.assert_allclose(decode(state["columns"], output, output), transformer.inverse_transform(output))


def test_tvae_takes_the_learning_rate_even_on_fewer_rows_than_a_batch():
    first, second = (point.state["weights"]["seq.0.bias"] for point in train(Tvae(3e-4), SMALL, [1, 2], 0))
    # Adam's early steps move a weight by about the learning rate.
    assert np.abs(second - first).max() == pytest.approx(3e-4, rel=0.05)


def test_ctgan_keeps_class_shares():
    rng = np.random.default_rng(0)
    labels = np.repeat([0, 1, 2], [267, 24, 9])
    real = table(rng.normal(size=300) + labels, labels, categorical=[1])
    generator = Ctgan(learning_rate=2e-3, batch_size=100, embedding=8, hidden=[32])
    rows = train(generator, real, [250], 0)[0].sample(3000, 0).values
    # The package's own sampler would draw the conditions as 0.50, 0.29 and 0.21.
    assert np.bincount(rows[:, 1].astype(int)) / 3000 == pytest.approx([0.89, 0.08, 0.03], abs=0.1)


@pytest.mark.parametrize("adapter", [Ctgan(batch_size=20), Tvae()])
def test_a_neural_checkpoint_holds_nothing_as_long_as_the_table(adapter):
    state = train(adapter, curved(61, 0), [1], 0)[0].state
    assert set(state) == {"weights", "columns"}
    assert max(array.size for column in state["columns"] for array in column.values()) <= 10
