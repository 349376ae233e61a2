"""`NAME+head`, round a generator that knows nothing of the target."""

import numpy as np
import pandas as pd
import pytest

import tabfrontier
from tabfrontier.bench.plugins.generator_spec import resolve
from tabfrontier.bench.studies.generators import GeneratorStudy


@pytest.fixture(scope="module")
def real():
    """A copula cannot see that `y` follows the size of `x`."""
    rng = np.random.default_rng(0)
    x, start = rng.normal(size=400).round(3), rng.integers(100, size=400)
    frame = pd.DataFrame({"x": x, "start": start, "end": start + rng.integers(9, size=400)})
    frame["y"] = (np.abs(x) + rng.normal(0, 0.2, 400)).round(3)
    frame["sometimes"] = rng.normal(size=400).round(2)
    return frame.mask(rng.random(frame.shape) < [0, 0, 0, 0.1, 0.5])


def test_it_draws_the_target_with_its_noise_and_gaps_and_keeps_the_rules(real):
    bare, headed = (tabfrontier.synth(real, name, 1000, target="y", quiet=True) for name in ("copula", "copula+head"))
    assert (bare["y"] - bare["x"].abs()).std() > 0.6
    assert (headed["y"] - headed["x"].abs()).std() == pytest.approx(0.2, abs=0.05)
    assert headed["y"].isna().mean() == pytest.approx(real["y"].isna().mean(), abs=0.03)
    assert (headed["end"] >= headed["start"]).all()


def test_given_cells_stay_and_a_single_row_can_be_filled(real):
    given = pd.DataFrame({"x": [2.0, 2.0], "y": [1.5, None]})
    for rows in (given, given[1:]):
        made = tabfrontier.synth(real, "difficl+head", target="y", given_file=rows, quiet=True)
        assert made["y"].iloc[-1] == pytest.approx(2, abs=0.8)
        assert made["y"].iloc[:-1].tolist() == rows["y"].iloc[:-1].tolist()


def test_a_saved_model_keeps_its_head_and_says_that_it_holds_real_data(real, tmp_path, capfd):
    made = tabfrontier.synth(real, "copula+head", 30, target="y", save_model=tmp_path / "model", quiet=True)
    assert "holds real data" in capfd.readouterr().err
    np.testing.assert_array_equal(tabfrontier.sample(tmp_path / "model", 30, quiet=True)["y"], made["y"])


def test_it_needs_a_target_and_cannot_be_private(real):
    with pytest.raises(tabfrontier.InputError, match="Name that column with --target"):
        tabfrontier.synth(real, "copula+head", quiet=True)
    with pytest.raises(tabfrontier.InputError, match="outside the privacy budget"):
        tabfrontier.synth(real, "mst+head", target="y", epsilon=1, quiet=True)


def test_wrappers_compose_in_any_order_and_take_the_bare_generators_settings():
    assert resolve("cart+Rules+head") == resolve("cart+head+rules") != resolve("cart+head")
    assert resolve("cart+rules+head").label == "cart+head+rules"
    study = GeneratorStudy(generators={"coarse": {"use": "cart", "steps": [80]}, "coarse+head": {}}, seeds=1)
    _, bare, headed = (spec for _, spec, _ in study.narrowed(datasets=["kc2"]).schedule())
    assert (headed.label, headed.steps, headed.has_head, bare.has_head) == ("coarse+head", (80,), True, False)
