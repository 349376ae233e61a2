"""Prior searches: the space, the samplers, the shared draws, and resuming."""

import subprocess
import sys
import time
from collections import Counter
from dataclasses import replace
from itertools import pairwise

import numpy as np
import optuna
import pandas as pd
import pytest
from optuna.distributions import FloatDistribution, IntDistribution
from scipy import stats
from searching import arguments, real_corpus

from tabfrontier.adapters.priors.tabicl import sharing
from tabfrontier.adapters.priors.tabicl.options import SPACE, Options, essence
from tabfrontier.analyses.load.searches import read_searches
from tabfrontier.analyses.stats.pareto import pareto_front
from tabfrontier.bench.plugins.prior_spec import resolve_prior
from tabfrontier.bench.plugins.space import grid
from tabfrontier.bench.priors.draws import plan_draws
from tabfrontier.bench.priors.features import NAMES, signature
from tabfrontier.bench.priors.search.evaluation import Yardstick, joint_loss
from tabfrontier.bench.priors.search.genetic import GeneticSampler, mutate
from tabfrontier.bench.runs.records.searches import Evaluation
from tabfrontier.bench.studies.search import SearchStudy
from tabfrontier.bench.support.stored import key_of


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    return real_corpus(tmp_path_factory.mktemp("real"))


def test_the_grid_has_the_size_that_arithmetic_gives():
    ranges = [name for name, parameter in SPACE.items() if not parameter.choices]
    assert sum(1 for _ in grid(SPACE, dict.fromkeys(ranges, 4))) == 4**3 * 2**2 * (1 + 4**3 + 4**4) == 82_176
    shipped = list(grid(SPACE, {}))
    assert len(shipped) == 102_720
    assert {len(options) for options in shipped} == {6, 9, 10}
    # One MLP family, and 52 kinds of trees, alone or in two mixtures.
    assert len({key_of(essence(options)) for options in shipped}) == (1 + 52 * 3) * 4 * 5 * 2


def test_the_joint_loss_is_0_for_a_perfect_prior_and_1_for_the_worst():
    def loss(auc, covered):
        return joint_loss(Evaluation(auc=auc, real_covered=covered, prior_covered=covered, seconds=0))

    assert [loss(0.5, 1), loss(1, 0), loss(0.75, 0.5)] == pytest.approx([0, 1, 0.5])


def test_the_pareto_front():
    points = np.array([[1, 9], [2, 9], [2, 3], [5, 5], [4, 5], [5, 5], [6, 1]])
    assert pareto_front(points).tolist() == [[2, 9], [5, 5], [6, 1]]


def test_the_genetic_sampler_keeps_its_elite_mutates_half_and_converges():
    study = optuna.create_study(sampler=GeneticSampler(0))
    study.optimize(lambda trial: sum(abs(trial.suggest_float(name, 0, 10) - 3) for name in "xy"), 16 * 12)
    generations = [study.trials[start : start + 16] for start in range(0, 16 * 12, 16)]
    kept = []
    for parents, children in pairwise(generations):
        assert [each.params for each in children[:4]] == [
            each.params for each in sorted(parents, key=lambda each: each.value)[:4]
        ]
        kept += [child.params["x"] in [parent.params["x"] for parent in parents] for child in children[4:]]
    assert np.mean(kept) == pytest.approx(0.5, abs=0.12)
    assert study.best_value < 0.2
    rng = np.random.default_rng(0)
    spreads = [
        np.std([mutate(60, kind(0, 120), rng) for _ in range(2000)]) for kind in (FloatDistribution, IntDistribution)
    ]
    assert spreads == pytest.approx([12, 20], rel=0.06)


def test_shared_tree_sizes_have_the_packages_distribution():
    from tabicl.prior._tree_scm import TreeLayer, TreeSCM

    rates = {"tree_model": "extra_trees", "tree_depth_lambda": 0.9, "tree_n_estimators_lambda": 0.4}
    np.random.seed(0)  # noqa: NPY002
    models = [TreeSCM(seq_len=10, num_features=2, **rates) for _ in range(1000)]
    theirs = Counter(
        (each.max_depth, each.n_estimators)
        for model in models
        for each in model.modules()
        if isinstance(each, TreeLayer)
    )
    tries = [sharing.Try(sharing.Slot("1", (10, 3), (number,)), 0) for number in range(1000)]
    ours = Counter(size for each in tries for size in each.trees(Options(**rates))[1])
    assert ours.total() == pytest.approx(theirs.total(), rel=0.03)
    assert stats.chi2_contingency([[counts[size] for size in ours | theirs] for counts in (ours, theirs)]).pvalue > 0.01


def test_shared_draws_look_like_naive_ones_and_cost_nothing_again(monkeypatch):
    options = {"max_classes": 6, "cat_prob": 0.6, "balanced": True, "mlp_share": 0.6, "tree_model": "decision_tree"}
    draws = plan_draws(resolve_prior("tabicl", options), 120, 0, [(80, 5)])
    shared, naive = sharing.shared_draws(draws), [signature(draw.table()) for draw in draws]
    for name in ("categorical_ratio", "correlation_mean", "kurtosis_mean", "cardinality_mean", "entropy_mean"):
        assert (
            stats.ks_2samp(*([each.vector[NAMES.index(name)] for each in side] for side in (shared, naive))).pvalue
            > 0.01
        )

    monkeypatch.setattr(sharing.Try, "_run_model", None)
    sharing._try.cache_clear()
    again = sharing.shared_draws(
        [replace(draw, prior=replace(draw.prior, options=options | {"cat_prob": 0.6 + 1e-9})) for draw in draws]
    )
    assert [each.to_bytes() for each in again] == [each.to_bytes() for each in shared]


def test_a_trees_size_changes_its_target_and_not_its_features():
    each = sharing.Try(sharing.Slot("1", (60, 4), (0,)), 0)
    layers = len(each.trees(Options())[1])
    (x, y), (same_x, other_y) = (
        each._run_model((model, (size,) * layers)) for model, size in (("decision_tree", (2, 1)), ("xgboost", (4, 3)))
    )
    assert (x.tolist() == same_x.tolist(), y.tolist() == other_y.tolist()) == (True, False)


def test_winners_are_scored_on_tables_that_the_search_never_saw(real):
    seen, unseen = SearchStudy(method="grid", real=[str(real)]).split_real()
    assert (len(seen.signatures), len({each.to_bytes() for each in seen.signatures + unseen.signatures})) == (40, 80)


def test_a_search_gains_nothing_from_tables_with_no_numeric_column(tmp_path):
    seen, unseen = SearchStudy(method="grid", real=["web"], tables=40, fresh_tables=40).split_real()
    assert [len(each.columns) > 0 for each in seen.signatures + unseen.signatures] == [True] * 80
    (tmp_path / "labels.py").write_text(
        "from tabfrontier import TrainingData\n"
        "def draw(rows, columns, rng):\n"
        "    return TrainingData(rng.integers(3, size=(rows, columns)), (3,) * columns)\n"
    )
    found = Yardstick.of(resolve_prior(f"{tmp_path}/labels.py:draw"), seen, 0).evaluate({})
    assert (found.auc, found.real_covered) == (1, 0)


def test_the_grid_finds_the_planted_configuration_and_what_matters(tmp_path, cli, real):
    result = cli(*arguments("grid", real, tmp_path), "--jobs", 1)
    assert (result.status, "15 configurations, with 5 distinct" in result.err) == (0, True), result.err
    (search,) = read_searches(tmp_path)
    best = search.summary.winners[0]
    assert (best.options["skew"], best.fresh.auc < 0.7, search.summary.default.fresh.auc > 0.85) == (1, True, True)
    assert "Scaled down: 15 trials where the paper has 86,000" in result.out
    importance = pd.read_csv(tmp_path / "search-importances.csv", index_col="parameter")["grid"]
    assert (importance["skew"], importance["colour"]) == (1, 0)


def test_the_joint_search_runs_many_studies_in_any_storage(tmp_path, cli, real):
    url = f"sqlite:///{tmp_path}/other.db"
    result = cli(*arguments("joint", real, tmp_path), "--studies", 3, "--trials", 3, "--storage", url, "--jobs", 1)
    assert (result.status, (tmp_path / "studies.db").exists()) == (0, False), result.err
    values = [
        trial.value
        for name in sorted(optuna.get_all_study_names(url))
        for trial in optuna.load_study(study_name=name, storage=url).trials
    ]
    assert values == pytest.approx(pd.read_parquet(tmp_path / "joint.parquet")["joint_loss"].tolist(), abs=1e-6)
    assert len(values) == 9


@pytest.mark.parametrize("method", ["tpe", "genetic"])
def test_a_search_killed_in_mid_round_resumes_to_the_same_trials(tmp_path, cli, real, method):
    def command(name):
        return [*arguments(method, real, tmp_path / name), "--trials", "36", "--jobs", "1"]

    def states():
        url = f"sqlite:///{tmp_path}/killed/studies.db"
        return Counter(trial.state.name for trial in optuna.load_study(study_name=None, storage=url).trials)

    with subprocess.Popen(
        [sys.executable, "-m", "tabfrontier", *command("killed")], stderr=subprocess.PIPE, text=True
    ) as process:
        next(line for line in process.stderr if line.startswith("Trial 16 "))
        while not states()["RUNNING"]:
            time.sleep(0.01)
        process.kill()
    assert 16 <= states()["COMPLETE"] < 36
    for name in ("killed", "whole"):
        assert cli(*command(name)).status == 0
    assert states() == {"COMPLETE": 36}
    pd.testing.assert_frame_equal(
        *(pd.read_parquet(tmp_path / name / f"{method}.parquet") for name in ("killed", "whole"))
    )


@pytest.mark.parametrize(
    ("method", "more", "message"),
    [
        ("anneal", [], "method"),
        ("grid", ["--resolution", "kind=3"], "The ranges are skew, colour"),
        ("grid", ["--resolution", "skew=999999999"], "over the limit"),
        ("grid", ["--prior", "causal"], "declares no space"),
        ("tpe", ["--option", "skew=1"], "skew is searched"),
        ("tpe", ["--storage", "secret, and no URL"], "storage cannot be opened"),
    ],
)
def test_bad_searches_are_refused(tmp_path, cli, real, method, more, message):
    result = cli(*arguments(method, real, tmp_path), *more)
    assert (result.status, message in result.err, "secret" in result.err) == (2, True, False)
