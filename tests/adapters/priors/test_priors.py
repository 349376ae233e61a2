"""The prior interface, TabICL's priors, and `prior sample` and `prior compare`."""

import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from places import ROOT

from tabfrontier.adapters.priors.tabicl import priors as tabicl_priors
from tabfrontier.bench.plugins.prior_spec import resolve_prior
from tabfrontier.bench.plugins.registry import PRIORS
from tabfrontier.bench.priors.draws import plan_draws
from tabfrontier.bench.support.errors import GeneratorError
from tabfrontier.bench.tables.corpora.for_pretraining import read_corpus

EXAMPLE = ROOT / "examples" / "factors.py"
FACTORS = f"{EXAMPLE}:draw"


def tables(name, count, shape=(100, 7), seed=0, **options):
    return [draw.table() for draw in plan_draws(resolve_prior(name, options), count, seed, [shape])]


def digests(*arguments, **options):
    return [each.digest() for each in tables(*arguments, **options)]


@pytest.mark.parametrize("name", list(PRIORS.installed()))
def test_every_prior_is_seeded_and_takes_the_smallest_shape(name):
    assert digests(name, 2) == digests(name, 3)[:2] != digests(name, 2, seed=1)
    assert {len(each) for each in tables(name, 5, shape=(1, 1))} == {10}


def mean_correlation(drawn):
    matrices = [np.abs(np.corrcoef(each.values[:, :-1].T)) for each in drawn if each.values.shape[1] > 2]
    return np.mean([matrix[np.triu_indices(len(matrix), 1)].mean() for matrix in matrices])


def test_tabicls_columns_depend_on_each_other_unlike_the_packages_default(monkeypatch):
    assert mean_correlation(tables("tabicl", 30, (400, 7), prior_type="mlp_scm")) > 0.15
    monkeypatch.setattr(tabicl_priors, "package_settings", lambda _: {"prior_type": "mlp_scm"})
    assert mean_correlation(tables("tabicl", 30, (400, 7))) < 0.06


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("prior_type", ("mlp_scm", "tree_scm")),
        ("max_classes", (2, 20)),
        ("cat_prob", (0, 1)),
        ("multiclass_ordered_prob", (0, 1)),
        ("balanced", (False, True)),
        ("tree_model", ("decision_tree", "extra_trees", "random_forest", "xgboost")),
        ("tree_depth_lambda", (0.3, 1)),
        ("tree_n_estimators_lambda", (0.3, 1)),
        ("mlp_share", (0, 1)),
    ],
)
def test_no_parameter_of_tabicl_is_ignored(name, values):
    drawn = {tuple(digests("tabicl", 4, (40, 3), **{"mlp_share": 0} | {name: value})) for value in values}
    assert len(drawn) == len(values)


def test_tabicls_parameters_do_what_they_say():
    balanced = tables("tabicl", 9, prior_type="mlp_scm", max_classes=2, balanced=True, cat_prob=0)
    assert np.median([each.values[:, -1].mean() for each in balanced]) == 0.5
    assert {len(each.labels[-1]) for each in balanced} == {2}
    coded = tables("tabicl", 9, prior_type="mlp_scm", cat_prob=1)
    few = [
        np.mean([(pd.DataFrame(each.values[:, :-1]).nunique() < 30).mean() for each in drawn])
        for drawn in (balanced, coded)
    ]
    assert few[1] > few[0] + 0.2
    # It only picks row counts, which the corpus sets here.
    assert tabicl_priors.package_settings(tabicl_priors.Options(replay_small=True))["replay_small"]


def test_the_docs_example_samples_the_same_bytes_on_any_number_of_cores(tmp_path, cli):
    assert EXAMPLE.read_text() in (ROOT / "docs" / "priors.md").read_text()
    for jobs in (1, 2):
        assert (
            cli("prior", "sample", FACTORS, "--tables", 45, "--out", tmp_path / f"{jobs}.zip", "--jobs", jobs).status
            == 0
        )
    assert (tmp_path / "1.zip").read_bytes() == (tmp_path / "2.zip").read_bytes()
    corpus, drawn = read_corpus(tmp_path / "1.zip"), plan_draws(resolve_prior(FACTORS), 45, 0)[44].table()
    assert (len(corpus), corpus[44][1].target) == (45, drawn.target)
    np.testing.assert_array_equal(corpus[44][1].values[:, :-1], drawn.values[:, :-1])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [("(rows, factors)", "(1, factors)); rows = (1", "Asked for"), ("> 0\n", "* 3\n", "category codes")],
)
def test_a_prior_that_breaks_the_interface_is_told_how(tmp_path, old, new, message):
    (tmp_path / "faulty.py").write_text(EXAMPLE.read_text().replace(old, new))
    with pytest.raises(GeneratorError, match=message):
        tables(f"{tmp_path}/faulty.py:draw", 1)


def compare(cli, *arguments):
    result = cli("prior", "compare", *arguments, "--json", "--jobs", 1)
    assert result.status == 0, result.err
    return json.loads(result.out)


def test_a_source_against_itself_has_chance_auc_and_full_coverage(cli):
    found = compare(cli, "causal", "causal", "--tables", 700, "--resamples", 10, "--features", "full")
    assert found["tables"] + max(found["a_left_out"], found["b_left_out"]) == 350
    assert found["auc"] == pytest.approx(0.5, abs=0.05)
    both_ways = [found["a_covered_by_b"], found["b_covered_by_a"]]
    # Luck in the halves moves the two in opposite directions.
    assert (np.mean(both_ways), np.ptp(both_ways)) == (pytest.approx(0.95, abs=0.02), pytest.approx(0, abs=0.1))
    assert found["giveaways"][0].startswith("Nothing tells them apart")


def test_compare_takes_shapes_from_the_corpus_and_names_what_gives_a_prior_away(tmp_path, cli):
    with zipfile.ZipFile(corpus := tmp_path / "<b>real.zip", "w") as archive:
        for number, each in enumerate(tables(FACTORS, 120, (60, 4), seed=5)):
            frame = pd.DataFrame(each.values).add_prefix("c").astype({"c3": int})
            archive.writestr(f"{number}.csv", frame.assign(c3=frame["c3"][4:]).to_csv(index=False))
    found = compare(cli, FACTORS, corpus, "--resamples", 5, "--out", out := tmp_path / "out")
    assert found["auc"] == 1
    assert found["feature_sets"]["scalars"]["a_covered_by_b"] == 0
    assert found["giveaways"][0].startswith(
        "The share of cells that are missing: on average 0.0% in draw, 1.7% in <b>real"
    )
    # With other shapes, the prior's histograms would be smoother, and easily told apart.
    assert found["feature_sets"]["histograms"]["auc"] < 0.62
    page = (out / "priors.html").read_text()
    assert ("<b>real" in page, len(list(out.glob("*.svg")))) == (False, 10)
    assert cli("report", out, "--out", tmp_path / "again").status == 0
    assert (tmp_path / "again" / "priors.html").read_text() == page
    assert "8 already recorded" in cli("prior", "compare", FACTORS, corpus, "--resamples", 5, "--out", out).err


def test_a_newcomers_prior_is_shown_on_both_sets_beside_the_published_ones(cli):
    result = cli("prior", "compare", FACTORS, "curated", "--tables", 40, "--resamples", 3, "--jobs", 1)
    assert all(f"What tells draw from curated in {name}:" in result.out for name in ("full", "structure"))
    rows = result.out.partition("Beside the published priors")[2].splitlines()[2:-1]
    assert [row.split()[0] for row in rows] == ["draw", "tabicl", "tabicl-graph", "causal", "matched", "almanac"]


def test_tables_with_no_numbers_are_judged_by_their_structure_alone(tmp_path, cli):
    rng = np.random.default_rng(0)
    for name in ("linked", "loose"):
        (tmp_path / name).mkdir()
        for number in range(20):
            towns = rng.integers(8, size=60)
            regions = towns // 2 if name == "linked" else rng.permutation(towns // 2)
            frame = pd.DataFrame({"town": towns, "region": regions}).astype(str)
            frame.to_parquet(tmp_path / name / f"{number}.parquet")
    found = compare(cli, tmp_path / "linked", tmp_path / "loose", "--resamples", 3)
    assert (list(found["feature_sets"]), found["b_covered_by_a"]) == (["structure"], 0)
    assert found["auc"] > 0.9


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["compare", "tabicl", "nowhere"], "neither a corpus that exists nor a prior"),
        (["compare", "causal", "causal", "--features", "shapes"], "no feature set 'shapes'"),
        (["compare", "causal", "causal", "--tables", 10**7], "tables"),
        (["sample", "tabicl", "--option", "cat_prob=2", "--out", "x.zip"], "cat_prob"),
        (["sample", "causal", "--option", "depth=2", "--out", "x.zip"], "depth"),
        (["sample", "causal", "--out", "x.csv"], "end the name in .zip"),
    ],
)
def test_bad_input_is_refused_with_its_cause(cli, arguments, message):
    result = cli("prior", *arguments)
    assert (result.status, message in result.err) == (2, True)
