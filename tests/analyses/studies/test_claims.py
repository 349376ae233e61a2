"""Every claim can come out each way, and only like is set against like."""

from dataclasses import replace
from itertools import product
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from made_up_runs import configure, judged, point, write_run
from scipy import stats

from tabfrontier.analyses.exhibits.display import RESEMBLANCE
from tabfrontier.analyses.load import papers
from tabfrontier.analyses.load.prior_study import Comparison, Study
from tabfrontier.analyses.stats.correlations import REPRESENTATIONS
from tabfrontier.analyses.stats.findings import analyse
from tabfrontier.analyses.stats.results import read_results
from tabfrontier.analyses.studies import claims
from tabfrontier.analyses.studies.claims import difficl, estimates, mind_the_gap
from tabfrontier.analyses.studies.claims.claim import Claim, Figure, Verdict
from tabfrontier.analyses.studies.claims.estimates import Estimate
from tabfrontier.analyses.studies.claims.field import Field, comparable_runs, field_of
from tabfrontier.bench.metrics.keys import LEARNER_KEYS
from tabfrontier.bench.runs.records import priors
from tabfrontier.bench.runs.records.searches import Evaluation

HOLDS, FAILS, INCONCLUSIVE, UNTESTABLE = Verdict
WHOLE, CUT = sorted(papers.datasets()), (*difficl.ON_200_ROWS, "adult-400", *difficl.ON_A_FIFTH)


def test_the_intervals_are_scipys():
    x, y = np.random.default_rng(0).normal(size=(2, 20))
    assert estimates.mean_of(pd.Series(x - y)).interval(0.01) == pytest.approx(
        stats.ttest_rel(x, y).confidence_interval(0.99)
    )
    found = stats.pearsonr(x, y)
    assert estimates.correlation(found.statistic, 20).interval(0.05) == pytest.approx(found.confidence_interval())


@pytest.mark.parametrize("shift", [-0.5, 1.6, 2.5])
def test_a_coverages_interval_holds_the_truth_although_its_threshold_is_estimated(shift):
    truth, hits = stats.norm.cdf(stats.norm.ppf(0.95) - shift), []
    for own, other in np.random.default_rng(0).normal(size=(400, 2, 300)):
        less, covered, more = (other + shift <= np.percentile(own, [[90], [95], [99]])).mean(axis=1)
        low, high = estimates.coverage(covered, 300, 0.95, (more - less) / 0.09).interval(0.05)
        hits.append(low <= truth <= high)
    assert 0.93 < np.mean(hits) < 1


@pytest.mark.parametrize(
    ("errors_above_zero", "exceptions", "verdict"),
    [
        ([2.1, 2.1, 2.1], 0, HOLDS),
        ([2.1, 1.9], 0, INCONCLUSIVE),
        ([-2.1], 0, FAILS),
        ([-2.1, 9, 9], 0, INCONCLUSIVE),  # One of three may lie that far out by chance.
        ([-2.5, 9, 9], 0, FAILS),
        ([9, np.nan], 0, INCONCLUSIVE),
        ([9, np.nan, np.nan], 0, UNTESTABLE),
        ([-9, np.nan, np.nan], 0, FAILS),
        ([-9, -9, 2.5], 2, HOLDS),
        ([-9, -9, 2.1], 2, INCONCLUSIVE),
        ([-9, -9, -2.1], 2, FAILS),
        ([9, 9], 2, UNTESTABLE),  # With two rivals, anyone is among the best three.
    ],
)
def test_the_rule(errors_above_zero, exceptions, verdict):
    figures = [Figure("", Estimate(each, 1), above=0) for each in errors_above_zero]
    assert Claim("", "", "", figures, exceptions).verdict == verdict


def test_one_seed_decides_nothing():
    claim = Claim("", "", "Lead", [Figure("here", estimates.mean_of(pd.Series([0.5])), above=0)])
    assert (claim.verdict, claim.ours) == (INCONCLUSIVE, "Lead: here +50.0 (no interval).")


def generators_world(verdict):
    """Each effect is the paper's, or its opposite, or either by turns."""
    rows = []
    sweeps = dict.fromkeys(difficl.BASELINES, (500, 2000)) | {"difficl": (20, 80, 100), "great": (10_000,)}
    sweeps |= dict.fromkeys(("own-table", "short", "short-no-permutations"), (100,))
    for dataset, seed, (name, steps) in product((*WHOLE, *CUT), range(3), sweeps.items()):
        by_seed = -1 if verdict == FAILS or (verdict == INCONCLUSIVE and seed == 1) else 1
        sign = (-1 if dataset in WHOLE[:4] else 1) if verdict == INCONCLUSIVE and dataset in WHOLE else by_seed
        for step in steps:
            lead = sign * {"difficl": 0.1, "own-table": 0.05, "short-no-permutations": -0.05}.get(name, 0)
            early, gain = 0.05 * sign * (step == 500), 0.02 * sign * (1 if name == "difficl" else -1)
            rows.append(
                {"dataset": dataset, "generator": name, "seed": seed, "step": step, "selected": step == steps[-1]}
                | dict.fromkeys(LEARNER_KEYS, 0.7 + sign * lead)
                | dict.fromkeys(RESEMBLANCE, 0.7 + sign * lead * (1 if verdict == INCONCLUSIVE else -1))
                | {f"{key}_real": 0.8 for key in LEARNER_KEYS}
                | {f"{key}_augmented": 0.8 + gain for key in LEARNER_KEYS}
                | {"xgboost": 0.7 + lead - early, "dcr_overfit": 0.8 + lead + early, "seconds": 100**-lead}
                | {"rows_attempted": 100, "rows_guided": 50 + 45 * by_seed}
            )
    return pd.DataFrame(rows)


@pytest.mark.parametrize("verdict", [HOLDS, FAILS, INCONCLUSIVE])
def test_each_claim_of_difficl_comes_out_each_way(verdict):
    assert [claim.verdict for claim in difficl.claims(Field(False, generators_world(verdict)))] == [verdict] * 14


def test_a_test_that_could_not_fail_is_not_made():
    scores = generators_world(HOLDS)
    scores.loc[scores["generator"] == "great", "step"] = 300
    untestable = [claim.statement for claim in difficl.claims(Field(True, scores)) if claim.verdict == UNTESTABLE]
    assert len(untestable) == 2 and "context" in untestable[0] and "GReaT" in untestable[1]
    assert {claim.verdict for claim in difficl.claims(Field(False, scores[:0]))} == {UNTESTABLE}


def test_a_lucky_split_that_only_difficl_had_wins_it_no_claim():
    scores = generators_world(FAILS)
    lucky = scores.query("generator == 'difficl' and seed == 0").assign(seed=3, xgboost=9.0, dcr_overfit=9.0)
    before, after = (
        difficl.claims(Field(False, each)) for each in (scores, pd.concat([scores, lucky], ignore_index=True))
    )
    assert [claim.ours for claim in after if "lead" in claim.measure] == [
        claim.ours for claim in before if "lead" in claim.measure
    ]


def write_study(folder, sweeps, protocol, with_head=(), datasets=("a",)):
    jobs = {(dataset, name, 0): sweep for dataset in datasets for name, sweep in sweeps.items()}
    write_run(folder, jobs, protocol=protocol)
    configure(folder, with_head, {"has_head": True} if protocol > 1 else {"options": {"target_head": True}})


def utilities(folder):
    runs = comparable_runs(read_results(analyse(folder), folder))
    return [field_of(runs, head).selected["xgboost"].groupby("generator").mean().to_dict() for head in (False, True)]


def test_protocol_1_takes_the_bare_difficl_from_its_ablations_but_not_from_another_protocol(tmp_path):
    write_study(tmp_path, {"difficl": [point(100, 0.9, 1)], "tvae": [point(1, 0.7, 1)]}, 1, ["difficl"])
    for protocol, bare in ((2, {}), (1, {"difficl": 0.6})):
        write_study(tmp_path / "ablations", {"no-target-head": [judged(100, 0.25)]}, protocol)
        assert utilities(tmp_path) == [pytest.approx(bare | {"tvae": 0.7}), {"difficl": 0.9}]


def test_protocol_2_sets_head_against_head_at_the_papers_checkpoints(tmp_path):
    # The default rule takes step 900, whose DCROverfit is 0.1.
    sweeps = {"difficl": [judged(1, 0.5), judged(900, 1)], "tvae": [judged(1, 0.25)]}
    headed = {"difficl+head": [judged(1, 0.75)], "tvae+head": [judged(1, 1)]}
    write_study(tmp_path, sweeps | headed, 2, headed)
    wanted = [{"difficl": 0.7, "tvae": 0.6}, {"difficl": 0.8, "tvae": 0.9}]
    assert utilities(tmp_path) == list(map(pytest.approx, wanted))


def test_a_claim_that_only_the_head_would_win_is_not_counted(tmp_path):
    sweeps = {name: [point(1, 0.5, 0.9)] for name in difficl.BASELINES} | {"difficl": [point(100, 0.9, 1)]}
    write_study(tmp_path, sweeps, 1, ["difficl"], WHOLE)
    (section,) = claims.sections(read_results(analyse(tmp_path), tmp_path))
    assert section.findings[0] == "Of its 14 claims, 14 could not be tested here, by the records of protocol 1."


def test_a_run_of_protocol_2_with_one_baseline_can_refute_a_claim_on_all_of_them_but_not_show_it(tmp_path):
    bare = {"difficl": [judged(100, 1)], "tvae": [judged(1, 0.5)]}
    headed = {"difficl+head": [judged(1, 1)], "tvae+head": [judged(100, 0.5)]}
    write_study(tmp_path, bare | headed, 2, headed, WHOLE)
    (section,) = claims.sections(read_results(analyse(tmp_path), tmp_path))
    assert [row[1] for row in section.exhibits[0].text.rows[:2]] == [UNTESTABLE, FAILS]
    assert "With a target head on every side" not in [each.title for each in section.exhibits]


def compared(a, b, auc, a_covered, b_covered):
    sides = [
        priors.Side.model_construct(left_out=0, covered={5: {90: share - 0.01, 95: share, 99: share + 0.01}})
        for share in (a_covered, b_covered)
    ]
    record = priors.ComparisonRecord.model_construct(tables=1000, aucs=[auc - 0.01, auc + 0.01], a=sides[0], b=sides[1])
    record.configuration = {"features": 2}
    return Comparison(a, b, "full", record)


def searched(auc, gain):
    default, winner = (
        SimpleNamespace(fresh=Evaluation(auc=auc, auc_std=0.01, real_covered=share, prior_covered=1, seconds=1))
        for share in (0.2, 0.2 + gain)
    )
    about = {"method": "tpe", "configuration": {"prior": {"use": "tabicl"}, "features": 2}, "fresh_tables": 1000}
    return SimpleNamespace(summary=SimpleNamespace(default=default, winners=[winner], **about))


def proximity(subject, tables, slope):
    """Performance is a parabola in distance, which alone gives an r of exactly 0."""
    rows = [
        priors.BenchmarkTable(
            name="",
            metric="",
            performance={"rank": x**2 + slope * x},
            covariates={},
            distances=dict.fromkeys(REPRESENTATIONS, x),
        )
        for x in np.linspace(-1, 1, tables)
    ]
    return priors.ProximityRecord.model_construct(prior={"use": "tabicl"}, subject=subject, weights="", tables=rows)


def priors_world(verdict):
    auc, of_prior, of_real, between, real_auc, gain, tables, slope = {
        HOLDS: (0.98, 0.99, 0.2, 0.95, 0.7, 0.05, 100, 0),
        FAILS: (0.7, 0.5, 0.8, 0.5, 0.9, 0.4, 100, 1),
        INCONCLUSIVE: (0.91, 0.955, 0.49, 0.81, 0.9, 0.14, 20, 0),
    }[verdict]
    sources = {name: priors.SourceEntry(tables=1000) for name in "xy"}
    sources["tabicl"] = priors.SourceEntry(prior={"use": "tabicl"}, tables=1000)
    comparisons = [compared("tabicl", "x", auc, of_prior, of_real), compared("x", "y", real_auc, between, between)]
    benchmarks = {"theirs": proximity("TabICL v1.1", tables, slope)}
    return Study(priors.StudyManifest(title="", sources=sources), comparisons, [], benchmarks, [searched(auc, gain)])


@pytest.mark.parametrize("verdict", [HOLDS, FAILS, INCONCLUSIVE])
def test_each_claim_on_priors_comes_out_each_way(verdict):
    assert [claim.verdict for claim in mind_the_gap.claims(priors_world(verdict))] == [verdict] * 9


def test_another_models_proximity_study_is_no_verdict_on_tabicl():
    study = replace(priors_world(HOLDS), benchmarks={"ours": proximity("predictor", 100, 1)}, searches=[])
    theirs, ours = claims.of_priors(study)
    assert theirs.findings[0] == "Of its 9 claims, 5 held and 4 could not be tested here."
    assert [row[1] for row in ours.exhibits[0].text.rows] == [FAILS] * 2
    assert [each.title for each in claims.of_priors(replace(study, comparisons=[]))] == [ours.title]


def test_an_inflated_coverage_decides_nothing():
    study = priors_world(HOLDS)
    for each in (*(each.record for each in study.comparisons), study.searches[0].summary):
        each.configuration["features"] = 1
    untestable = [claim.statement for claim in mind_the_gap.claims(study) if claim.verdict == UNTESTABLE]
    assert len(untestable) == 4 and all("cover" in statement for statement in untestable)
