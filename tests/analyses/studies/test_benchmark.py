"""What the top of a benchmark's page says."""

import re

import pytest
from made_up_runs import judged, write_run

from tabfrontier.adapters.generators.auto import MOST_DIFFICL_ROWS
from tabfrontier.analyses.render.pages import as_html
from tabfrontier.analyses.stats.findings import analyse
from tabfrontier.analyses.stats.results import read_results
from tabfrontier.analyses.studies.benchmark import benchmark_page
from tabfrontier.analyses.studies.comparison import comparison_page


def page_of(folder, rows=4000, **qualities):
    """Each generator's quality on five datasets, of which None leaks."""
    jobs = {
        (dataset, name.replace("_", "+"), 0): [judged(0, quality or 0.9, leaks_on_test=not quality)]
        for name, each in qualities.items()
        for dataset, quality in zip("abcde", each, strict=True)
    }
    return benchmark_page(read_results(analyse(write_run(folder, jobs, protocol=2, rows=rows)), folder))


def test_a_leader_is_set_only_against_its_own_kind_and_paired_by_dataset(tmp_path):
    bare = {"one": [0.3, 0.4, 0.5, 0.6, 0.7], "two": [0.28, 0.37, 0.48, 0.57, 0.68]}
    page = page_of(tmp_path, **bare, one_head=[0.9, 0.7, 0.9, 0.7, 0.9], two_head=[0.8] * 5)
    assert page.answer[0] == "Without a target head, one leads."
    assert page.answer[2].startswith("With a target head, one+head scores highest, but cannot be told apart from two+")
    assert "one has an overall score of 50.0%, 2.4 ± 0.7 points above two" in page.answer[1]


@pytest.mark.parametrize(("training_rows", "leader"), [(MOST_DIFFICL_ROWS, "one"), (MOST_DIFFICL_ROWS + 1, "auto")])
def test_auto_cannot_lead_those_without_a_head_where_it_uses_one(tmp_path, training_rows, leader):
    page = page_of(tmp_path, 2 * training_rows, auto=[0.9] * 5, one=[0.8] * 5, two=[0.7] * 5, one_head=[0.8] * 5)
    assert page.answer[0].startswith(f"Without a target head, {leader} ")


def test_the_caveats_follow_the_records(tmp_path):
    page = page_of(tmp_path, one=[0.8] * 4 + [None], two=[0.2] * 5, one_head=[0.9] * 5, relabel=[0.7] * 5)
    assert page.answer[0].startswith("Without a target head, one ")
    caveats = " ".join(page.caveats)
    assert "Only one+head has one here, so its score of 90.0% is not like for like." in caveats
    assert "The rows of one leak on 20.0% of the splits" in caveats
    assert "can be gamed: relabel" in caveats


def without(key):
    made = judged(0, 0.5)
    return made.model_copy(update={"test": {name: value for name, value in made.test.items() if name != key}})


@pytest.mark.parametrize("compare", [False, True])
@pytest.mark.parametrize(
    "outcomes",
    [
        {"relabel": [judged(0, 0.5)]},
        {"one": "Crashed."},
        {"one": [judged(0, 0.5, leaks_on_test=True)], "two": "Crashed."},
        {"one": [without("xgboost")], "two": [without("xgboost")]},
    ],
    ids=["only a control", "no scores", "only a leak", "no target to predict"],
)
def test_a_run_that_lacks_figures_still_has_a_page_that_names_no_missing_number(tmp_path, outcomes, compare):
    jobs = {(dataset, name, 0): each for name, each in outcomes.items() for dataset in ("a" if compare else "ab")}
    findings = analyse(write_run(tmp_path, jobs, compare=compare, protocol=2))
    page = comparison_page(findings) if compare else benchmark_page(read_results(findings, tmp_path))
    assert not re.search(r"\b(nan|NaN|Infinity)\b", as_html(page).partition("</main>")[0])
