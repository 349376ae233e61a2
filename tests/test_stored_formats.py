"""Files in each released format, which every later release must open. Never regenerate them."""

import pandas as pd
import pytest
from invented import read_text
from places import ROOT

import tabfrontier
from tabfrontier.adapters.generators.difficl.model import Model
from tabfrontier.adapters.generators.difficl.pretraining.run import PretrainingRecord
from tabfrontier.bench.plugins.prior_spec import resolve_prior
from tabfrontier.bench.priors.draws import plan_draws

STORED = ROOT / "tests" / "stored" / "format-1"


FIRST_MODELS = ["cart", "copula", "tvae", "ctgan", "difficl", "arf", "ctabgan-plus", "tabddpm", "tabdiff", "tabsyn"]
SECOND_MODELS = ["aim", "auto", "auto-small", "cart", "copula"]


@pytest.mark.parametrize(
    "name",
    [
        *(f"format-1/{name}" for name in FIRST_MODELS),
        *(f"format-2/{name}" for name in SECOND_MODELS),
        "format-3/copula-head",
        "format-3/difficl-masked",
    ],
)
def test_a_saved_model_gives_its_rows(tmp_path, name):
    tabfrontier.sample(STORED.parent / name, rows=20, seed=1, out=tmp_path / "made.csv", quiet=True)
    made, expected = read_text(tmp_path / "made.csv"), read_text(STORED.parent / f"{name}.csv")
    assert list(made) == list(expected)
    # Another processor may round a few cells the other way.
    assert (made == expected).to_numpy().mean() > 0.9


@pytest.mark.parametrize(
    ("version", "choice"),
    [("format-1", "copula"), ("format-2", "cart at 80 rows a leaf"), ("format-3", "copula")],
)
def test_a_comparison_renders_its_scores(tmp_path, cli, version, choice):
    folder = STORED.with_name(version) / "comparison"
    assert cli("report", folder, "--out", tmp_path).status == 0
    expected = pd.read_csv(folder / "scores.csv")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "scores.csv")[list(expected)], expected)
    assert f"Recommended: {choice}." in (tmp_path / "report.html").read_text()


def test_a_benchmark_of_protocol_1_renders_its_published_scores_and_joins_no_later_one(tmp_path, cli):
    folder = STORED.with_name("protocol-1")
    assert cli("report", folder, "--out", tmp_path).status == 0
    expected = pd.read_csv(folder / "scores.csv")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "scores.csv")[list(expected)], expected)
    assert "These scores follow protocol 1" in (tmp_path / "report.html").read_text()
    assert "protocol 1 and protocol 2" in cli("report", folder, "--against", "published", "--out", tmp_path).err


@pytest.mark.parametrize("version", ["format-1", "format-2", "format-3"])
def test_a_pretraining_folder_opens(version):
    folder = STORED.with_name(version) / "pretraining"
    assert Model.load(folder / "model.safetensors").preset == PretrainingRecord.load(folder / "pretraining.json").preset


def test_a_prior_study_and_a_search_render_their_tables(tmp_path, cli):
    assert cli("report", STORED / "priors", "--out", tmp_path).status == 0
    for name in ("comparisons.csv", "proximity.csv", "searches.csv", "search-importances.csv"):
        expected = pd.read_csv(STORED / "priors" / name)
        pd.testing.assert_frame_equal(pd.read_csv(tmp_path / name)[list(expected)], expected)
    assert "Measured in revision 1 of the features" in (tmp_path / "priors.html").read_text()


def test_a_fitted_prior_still_draws_its_corpus():
    """Tables of two numbers that are correlated by 0.9."""
    prior = resolve_prior("matched", {"parameters": str(STORED / "matched.npz")})
    table = plan_draws(prior, 1, 0, [(100, 2)])[0].table()
    assert abs(pd.DataFrame(table.values).corr().iat[0, 1]) == pytest.approx(0.9, abs=0.06)
