"""ARF, GReaT and the bridges; and what any baseline's saved model holds."""

import io
import json
import pickle
import sys
import types

import cloudpickle
import numpy as np
import pandas as pd
import pytest
import torch
from invented import curved, customers, data_folder, small_settings, table
from scipy import stats

import tabfrontier
from tabfrontier.adapters.generators.arf import Arf
from tabfrontier.adapters.generators.wrapped import sentences
from tabfrontier.adapters.generators.wrapped.great import Great
from tabfrontier.adapters.generators.wrapped.synthcity import Synthcity
from tabfrontier.bench.metrics.distance import dcr_overfit
from tabfrontier.bench.plugins.generator_spec import resolve
from tabfrontier.bench.synthesis.checkpoints import train
from tabfrontier.bench.tables.codec import Codec
from tabfrontier.bench.tables.training_data import TrainingData


def test_arf_learns_a_curve_and_its_knob_trades_it_for_privacy():
    real, holdout = curved(600, 0), curved(600, 1)
    fine, coarse = (checkpoint.sample(1500, 0) for checkpoint in train(Arf(trees=10), real, [3, 100], 0))
    errors = [np.median(np.abs(rows.values[:, 3] - rows.values[:, 0] ** 2)) for rows in (fine, coarse)]
    assert errors[0] < 0.6 * errors[1]
    assert dcr_overfit(real, holdout, fine) < dcr_overfit(real, holdout, coarse) - 0.1


def test_each_of_arfs_trees_splits_the_rows_into_boxes_of_enough_rows():
    real = curved(300, 0).values
    leaves = Arf(trees=4).grow(real, 7, np.random.default_rng(0))
    assert np.bincount(np.concatenate([leaf.rows for leaf in leaves])).tolist() == [4] * 300
    assert min(len(leaf.rows) for leaf in leaves) >= 7
    assert all(((leaf.low < real[leaf.rows]) & (real[leaf.rows] <= leaf.high)).all() for leaf in leaves)


def test_arf_draws_from_each_leafs_truncated_normal_and_counts():
    normals = np.array([[[0.0], [2.0], [-1.0], [3.0]], [[9.0], [0.0], [3.0], [np.inf]]])
    state = {"sizes": np.array([3, 1]), "normals": normals, "codes": np.array([[0], [0], [1], [2]])}
    state |= {"centre": np.zeros(1), "unit": np.ones(1), "is_number": np.array([True, False])}
    numbers, codes = Arf().sample(state, 20_000, 0).T
    assert np.bincount(codes.astype(int)) / 20_000 == pytest.approx([0.5, 0.25, 0.25], abs=0.01)
    assert set(numbers[codes == 2]) == {9}
    assert stats.kstest(numbers[codes < 2], stats.truncnorm(-0.5, 1.5, 0, 2).cdf).pvalue > 0.01


def test_awkward_words_and_numbers_survive_be_greats_own_parser():
    from be_great.great_utils import _convert_text_to_tabular_data

    labels = ("a, b", "a b", "", "None", "placeholder", "it is so", "x\ny", "<=50K", ">50K", "1.5", "1;5", "is")
    values = np.column_stack([np.arange(12), np.arange(12) * 1e-9, 1.7e9 + np.arange(12)])
    columns = sentences.describe(TrainingData(values, (12, 0, 0), None, ("age is missing", "", "!"), (labels, (), ())))
    text = sentences.write(sentences.as_words(columns, values))
    parsed = _convert_text_to_tabular_data(text, [column["name"] for column in columns])
    np.testing.assert_allclose(sentences.valid_rows(columns, parsed), values, rtol=1e-12)


PLANS = table(np.arange(60) % 3, np.arange(60) % 3 * 10 + np.arange(60) % 2, categorical=[0], target=0)


@pytest.fixture(scope="module")
def great():
    return train(Great("tiny", learning_rate=3e-3, batch_size=16), PLANS, [250], 0)[0]


def test_a_tiny_great_learns_the_table(great):
    plan, price = great.sample(200, 0).values.T
    assert (price // 10 == plan).mean() > 0.9
    assert great.generator.sample_counts()["rows_guided"] == 0


def test_great_counts_invalid_rows(great, monkeypatch):
    words = pd.DataFrame({"c0": ["a", "unknown", "b", "c"] * 50, "c1": ["1", "1", "1.2.3", "inf"] * 50})
    monkeypatch.setattr(Great, "_plain_rows", lambda self, great, state, rows, rng: words[:rows])
    assert great.sample(20, 0).values.tolist() == [[0, 1]] * 20
    # Seven of each pass's 25 rows are valid.
    assert great.generator.sample_counts() == {"rows_attempted": 75, "rows_invalid": 54, "rows_guided": 0}


def test_great_falls_back_to_guided_sampling_within_its_time_limit(great, monkeypatch):
    monkeypatch.setitem(great.state, "tokens", 6)  # Too few for any whole row.
    plan, price = great.sample(150, 0).values.T
    assert (price // 10 == plan).mean() > 0.8
    counts = great.generator.sample_counts()
    assert counts["rows_attempted"] - counts["rows_guided"] == 165
    assert counts["rows_guided"] >= 150
    monkeypatch.setattr(great.generator, "sample_seconds", 1)
    with pytest.raises(tabfrontier.GeneratorError, match=r"of the 100,000 needed.*limit of 1 seconds"):
        great.sample(100_000, 0)


def test_too_few_valid_rows_are_a_failure_record(tmp_path, cli):
    (tmp_path / "profile.toml").write_text(
        'datasets = ["customers"]\nseeds = 1\n[generators]\ngreat = { steps = [1], options = { model = "tiny" } }'
    )
    data, out = data_folder(tmp_path / "data", customers=customers()), tmp_path / "out"
    assert cli("run", "--profile", tmp_path / "profile.toml", "--data-dir", data, "--out", out, "--jobs", 1).status == 1
    (record,) = out.rglob("great-*.json")
    assert "of the 2,500 needed, from 200 plain and 200 guided" in json.loads(record.read_text())["failure"]


def test_sdv_is_given_the_right_types_and_its_own_options():
    spec = resolve("SDV:gaussian_copula", {"default_distribution": "norm"})
    rng = np.random.default_rng(0)
    x = rng.normal(size=500)
    made = train(spec.build(), table(x, x + rng.normal(size=500), x > 0, categorical=[2]), [0], 0)[0].sample(2000, 0)
    assert np.corrcoef(made.values.T)[0, 1] == pytest.approx(0.5**0.5, abs=0.06)
    assert (resolve("sdv:TVAE").steps, resolve("sdv:CTGANSynthesizer", {"epochs": 9}).steps) == ((75, 150, 300), (9,))


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("sdv", {}, "as in sdv:NAME"),
        ("sdv:DayZ", {}, "Choose from GaussianCopula, CTGAN, TVAE, CopulaGAN"),
        ("sdv:TVAE", {"depth": 3}, "depth"),
        ("cart:fast", {}, "cannot be set up"),
        ("tabsyn", {"size": "huge"}, "paper or cpu"),
        ("tabddpm", {"network": {"hidden": [0]}}, "network.hidden"),
        ("tabdiff", {"network": {"depth": 2}}, "network.depth"),
        ("ctabgan-plus", {"batch_size": 1}, "batch_size"),
    ],
)
def test_bad_names_and_options_are_refused_before_any_work(name, options, message):
    with pytest.raises(tabfrontier.InputError, match=message):
        resolve(name, options)


def test_a_pickled_model_opens_only_when_asked(tmp_path):
    made = tabfrontier.synth(customers(), "sdv:GaussianCopula", 20, 1, save_model=tmp_path / "model", quiet=True)
    with pytest.raises(tabfrontier.InputError, match="can run any code"):
        tabfrontier.sample(tmp_path / "model", 20)
    assert (
        tabfrontier.sample(tmp_path / "model", 20, 1, generator="sdv", quiet=True)["age"].tolist()
        == made["age"].tolist()
    )


class Echo:
    """Follows synthcity's plugin interface, and gives its training rows back with the columns reversed."""

    def __init__(self, name, **settings):
        self.settings = settings

    def fit(self, loader):
        self.frame, self.target = loader

    def generate(self, count, random_state):
        return types.SimpleNamespace(dataframe=lambda: self.frame.iloc[:count, ::-1])


def test_the_synthcity_adapter_passes_types_steps_and_seeds(monkeypatch):
    plugins = types.SimpleNamespace(list=lambda: ["echo"], get=Echo)
    monkeypatch.setitem(sys.modules, "synthcity.plugins", types.SimpleNamespace(Plugins=lambda **_: plugins))
    loader = types.SimpleNamespace(GenericDataLoader=lambda frame, target_column: (frame, target_column))
    monkeypatch.setitem(sys.modules, "synthcity.plugins.core.dataloader", loader)
    data, states = Codec.fit(PLANS).encode(PLANS, 0), {}
    Synthcity("echo", lr=0.1).train(data, [0, 5], 3, states.__setitem__)
    default, short = (pickle.loads(state.tobytes()) for state in states.values())
    assert not short.settings.pop("workspace").exists()
    assert (short.settings, "n_iter" in default.settings) == ({"lr": 0.1, "n_iter": 5, "random_state": 3}, False)
    assert (short.target, short.frame.dtypes.tolist()) == ("c0", [object, float])
    assert Synthcity("echo").sample(states[5], 60, 0).tolist() == data.values.tolist()
    with pytest.raises(ValueError, match="Choose from echo"):
        Synthcity("other").train(data, [0], 0, print)


def sequences_in(state):
    """Every array and list in a state, or in the pickle that it holds."""
    if isinstance(state, np.ndarray) and state.dtype == np.uint8:
        state = pickle.loads(state.tobytes())
    found = []

    class Walker(cloudpickle.Pickler):
        def persistent_id(self, value):
            if isinstance(value, np.ndarray | torch.Tensor | list | tuple | dict):
                found.append(value)

    Walker(io.BytesIO()).dump(state)
    return found


def traces_of_rows(state, real):
    """What is as long as the table, or lists the rows that have some category."""
    members = [np.flatnonzero(real.values[:, 1] == code).tolist() for code in range(3)]
    return [
        each
        for each in sequences_in(state)
        if len(real) in (each.shape if hasattr(each, "shape") else [len(each)])
        or (isinstance(each, np.ndarray) and each.tolist() in members)
    ]


SECRET = table(*curved(137, 0).values[:, [0, 5, 3]].T, categorical=[1], target=2)
BASELINES = ["arf", "ctabgan-plus", "ctgan", "great", "great-scratch", "tabddpm", "tabdiff", "tabsyn", "tvae"]


@pytest.mark.parametrize("name", [*BASELINES, "sdv:GaussianCopula", "sdv:CTGAN", "sdv:TVAE", "sdv:CopulaGAN"])
def test_no_saved_baseline_holds_training_rows(name, tmp_path):
    generator = resolve(name, small_settings(name).get("options")).build()
    generator.save(train(generator, SECRET, [2], 0)[0].state, tmp_path)
    assert not generator.holds_rows
    assert traces_of_rows(generator.load(tmp_path), SECRET) == []


def test_that_search_finds_what_both_packages_keep_by_default():
    from be_great.great_utils import _get_column_distribution
    from ctgan import CTGAN

    frame = pd.DataFrame(SECRET.values).add_prefix("c")
    model = CTGAN(8, (8,), (8,), batch_size=20, epochs=1)
    model.fit(frame[["c1"]], ["c1"])
    assert len(traces_of_rows(model, SECRET)) == 3
    assert traces_of_rows({"start": _get_column_distribution(frame, "c2")}, SECRET)


def test_a_familys_space_is_its_members_own():
    assert list(resolve("sdv:GaussianCopula").build().space) == ["default_distribution"]
    assert list(resolve("sdv:TVAE").build().space) == ["batch_size", "embedding_dim", "loss_factor"]
    assert (list(Synthcity("DDPM").space), Synthcity("uniform_sampler").space) == (["lr", "batch_size"], {})
