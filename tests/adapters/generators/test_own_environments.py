"""Our side of argn and forest-diffusion, with stand-ins for their packages. `tabfrontier check` runs the real ones."""

import pickle
import sys
import types
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tabfrontier
from tabfrontier.adapters.generators.wrapped.argn import MODEL_FILES, Argn
from tabfrontier.adapters.generators.wrapped.forest_diffusion import ForestDiffusion, from_dummies, to_dummies
from tabfrontier.bench.plugins.generator_spec import resolve
from tabfrontier.bench.tables.training_data import TrainingData

VALUES = np.column_stack([np.arange(60) / 7, np.arange(60) % 3, np.arange(60) < 2])
LEVELS = (0, 3, 2)


def trained(generator, target):
    states = {}
    generator.train(TrainingData(VALUES, LEVELS, target), [5], 3, states.__setitem__)
    return states[5]


def test_dummies_come_back_from_more_than_ten_categories_and_some_noise():
    rng, levels = np.random.default_rng(0), [2, 3, 4] * 4
    codes = rng.integers(levels, size=(50, 12)).astype(float)
    dummies = to_dummies(codes, levels)
    assert from_dummies(dummies + rng.uniform(-0.4, 0.4, dummies.shape), levels).tolist() == codes.tolist()


class Forest:
    """Keeps what the package keeps, and gives its training rows back."""

    def __init__(self, rows, label_y, **settings):
        self.X1, self.label_y, self.mask_y, self.settings = rows, label_y, {}, settings
        self.regr, self.echo = [["noisy", "clean"]], rows if label_y is None else np.column_stack([rows, label_y])

    def generate(self, rows):
        return self.echo[:rows]


@pytest.mark.parametrize(("target", "by_class"), [(None, None), (0, None), (1, 1), (2, None)])
def test_forest_diffusion_has_models_for_each_large_class_and_saves_no_rows(monkeypatch, target, by_class):
    monkeypatch.setitem(sys.modules, "ForestDiffusion", types.SimpleNamespace(ForestDiffusionModel=Forest))
    state = trained(generator := ForestDiffusion(most_cells=1_200), target)
    assert (state["target"], generator.sample(state, 60, 0).tolist()) == (by_class, VALUES.tolist())
    model = pickle.loads(state["model"].tobytes())
    assert (model.X1, model.mask_y, model.label_y or None, model.regr) == (None, None, None, [["noisy"]])
    assert [model.settings[key] for key in ("n_estimators", "seed", "duplicate_K")] == [5, 3, 10 if by_class else 5]


def test_argn_keeps_only_the_model_and_says_when_its_protection_leaves_nothing(monkeypatch):
    given, config = {}, types.SimpleNamespace()

    def fit(frame):
        given["frame"] = frame
        for name in (*MODEL_FILES, "model-data/optimizer.pt"):
            (path := Path(given["workspace_dir"], "ModelStore", name)).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(name)

    def generate(sample_size, workspace_dir, **_):
        assert [Path(workspace_dir, "ModelStore", name).read_text() for name in MODEL_FILES] == list(MODEL_FILES)
        given["frame"][:sample_size].to_parquet(Path(workspace_dir, "SyntheticData"))

    engine = types.SimpleNamespace(generate=generate, set_random_state=lambda seed: given.update(sample_seed=seed))
    engine.TabularARGN = lambda **settings: given.update(settings) or types.SimpleNamespace(fit=fit)
    modules = {"mostlyai": types.SimpleNamespace(engine=engine), "mostlyai.engine": engine}
    for name, module in (modules | {"datasets": types.SimpleNamespace(config=config)}).items():
        monkeypatch.setitem(sys.modules, name, module)
    state = trained(Argn(), 1)
    assert (tuple(state), Argn().sample(state, 60, 8).tolist()) == (MODEL_FILES, VALUES.tolist())
    assert (given["max_epochs"], given["random_state"], given["sample_seed"]) == (5, 3, 8)
    assert list(given["tgt_encoding_types"].values()) == ["TABULAR_NUMERIC_AUTO", *["TABULAR_CATEGORICAL"] * 2]
    assert not config.HF_DATASETS_CACHE.parent.exists()
    for hidden in (np.nan, "_RARE_"):
        given["frame"] = pd.DataFrame({"c0": [hidden]})
        with pytest.raises(ValueError, match="Set it to false"):
            Argn().sample(state, 1, 0)


@pytest.mark.parametrize(
    ("name", "options"),
    [("argn", {"size": "huge"}), ("argn", {"batch_size": 0}), ("forest-diffusion", {"noise_levels": 1})],
)
def test_bad_options_are_refused_before_anything_is_installed(name, options):
    with pytest.raises(tabfrontier.InputError, match=next(iter(options))):
        resolve(name, options)
