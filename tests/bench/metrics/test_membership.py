import numpy as np
import pytest
from invented import curved
from sklearn.metrics import roc_auc_score, roc_curve
from sklearn.neighbors import KernelDensity

from tabfrontier.bench.metrics import membership as attacks

ATTACKS = ("distance", "calibrated", "domias", "gen_lra")


def log_density(rows, at, width):
    return KernelDensity(bandwidth=width).fit(rows).score_samples(at)


def test_the_bandwidth_is_silvermans():
    rows = np.zeros((50, 3))
    assert attacks.bandwidth(50, 3) == pytest.approx(KernelDensity(bandwidth="silverman").fit(rows).bandwidth_)


def test_domias_is_a_density_ratio():
    candidates, synthetic, reference = (np.random.default_rng(n).normal(size=(n, 3)) for n in (20, 60, 40))
    over, under = (log_density(rows, candidates, attacks.bandwidth(*rows.shape)) for rows in (synthetic, reference))
    assert np.ptp(attacks.domias(candidates, synthetic, reference) - (over - under)) < 1e-6


def test_gen_lra_equals_refitting_the_density_for_each_candidate():
    candidates, synthetic, reference = (np.random.default_rng(n).normal(size=(n, 3)) for n in (15, 60, 40))
    width, refitted = attacks.bandwidth(*reference.shape), []
    for row in candidates:
        near = synthetic[np.argsort(np.linalg.norm(synthetic - row, axis=1))[: attacks.GEN_LRA_NEIGHBOURS]]
        gain = log_density(np.vstack([reference, row]), near, width) - log_density(reference, near, width)
        refitted.append(gain.sum())
    assert np.ptp(attacks.gen_lra(candidates, synthetic, reference) - refitted) < 1e-6


def test_rates_agree_with_scikit_learn_despite_ties():
    rng = np.random.default_rng(0)
    is_member = np.arange(700) < 300
    score = np.round(rng.normal(size=700) + is_member, 1)
    summary = attacks.summarise({"a": score}, 300, rng)
    false_positives, true_positives, _ = roc_curve(is_member, score, drop_intermediate=False)
    assert summary["membership_a_auc"] == pytest.approx(roc_auc_score(is_member, score))
    assert summary["membership_a_tpr"] == pytest.approx(true_positives[false_positives <= 0.01].max())
    # Hanley and McNeil's standard error here is 0.019.
    assert summary["membership_a_auc_high"] - summary["membership_a_auc_low"] == pytest.approx(0.073, abs=0.012)


def test_the_null_shows_the_bias_of_a_maximum():
    rng = np.random.default_rng(0)
    summary = attacks.summarise({name: rng.normal(size=200) for name in ATTACKS}, 100, rng)
    spread = np.sqrt(201 / (12 * 100 * 100))
    # The expected maximum of four standard normals is 1.029.
    assert summary["membership_null"] == pytest.approx(0.5 + 1.029 * spread, abs=0.005)


@pytest.mark.parametrize("holdout_rows", [200, 2000])
def test_every_attack_finds_copies(holdout_rows):
    train, holdout = curved(400, 0), curved(holdout_rows, 1)
    copied = attacks.membership(train, holdout, None, train, 0)
    assert copied["membership_distance_auc"] == copied["membership_distance_tpr"] == 1
    for attack in ATTACKS:
        assert copied[f"membership_{attack}_auc_low"] > 0.52, attack


@pytest.mark.parametrize("holdout_rows", [60, 400])
def test_fresh_rows_raise_false_alarms_at_about_the_stated_rate(holdout_rows):
    draws = [
        attacks.membership(curved(100, seed), curved(holdout_rows, 100 + seed), None, curved(200, 200 + seed), seed)
        for seed in range(40)
    ]
    assert sum(draw["membership_auc"] > draw["membership_null_high"] for draw in draws) <= 5
    assert np.mean([draw["membership_auc"] - draw["membership_null"] for draw in draws]) == pytest.approx(0, abs=0.02)


def test_members_non_members_and_reference_rows_are_disjoint(monkeypatch):
    seen = []

    def spy(train, candidates, reference, synthetic):
        seen.extend(candidates.row_keys() + reference.row_keys())
        return {"a": np.zeros(len(candidates))}

    monkeypatch.setattr(attacks, "attack_scores", spy)
    attacks.membership(curved(50, 0), curved(31, 1), None, curved(10, 2), 0)
    assert len(seen) == len(set(seen)) == 81
