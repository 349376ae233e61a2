"""The manual's examples run, its links lead somewhere, and its figures are the records'."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from analyses.priors.study import read_study
from bench.priors import comparison, features
from bench.priors.registry import resolve_prior
from bench.priors.settings import builtin_studies, load_study
from bench.priors.study import every_pairing
from bench.profile import builtin_profiles, load_profile
from bench.records import Record, load_run
from bench.registry import resolve

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def block(page, language):
    return re.search(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)[1]


def test_the_python_example_runs(capsys):
    names = {}
    exec(block("own-table.md", "python"), names)
    assert len(names["rows"]) == 500
    assert names["scores"]["xgboost"] > 0.9
    assert "Recommended: copula." in capsys.readouterr().out


def test_the_example_profile_and_the_built_in_ones_resolve(tmp_path):
    (tmp_path / "mine.toml").write_text(block("running.md", "toml"))
    for name in (str(tmp_path / "mine.toml"), *builtin_profiles()):
        profile = load_profile(name)
        assert len(profile.plan(datasets=["wine-cultivars"]).generators) == len(profile.generators)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


def test_the_tables_are_the_records():
    assert subprocess.run([sys.executable, ROOT / "benchmarks" / "update_docs.py", "--check"]).returncode == 0


@pytest.mark.parametrize("folder", ["results", "results/ablations", "results/great", "results/tvae-rate"])
def test_the_published_records_are_complete_and_of_todays_generators(folder):
    records = load_run(ROOT / folder)[1]
    assert all(isinstance(record, Record) and record.failure is None for record in records)
    used = {str(each): each for record in records if (each := record.configuration.get("generator"))}
    for each in used.values():
        assert resolve(each["use"], each["options"]).revision == each["revision"]


def test_the_published_prior_study_is_complete_and_of_todays_features_and_priors():
    study, profile = read_study(ROOT / "results" / "priors"), load_study("cpu", None)
    assert (len(study.comparisons), study.failures) == (len(every_pairing(profile)), [])
    used = {
        (each.record.configuration["protocol"], each.record.configuration["features"]) for each in study.comparisons
    }
    assert used == {(comparison.PROTOCOL, features.REVISION)}
    for name in profile.priors:
        assert study.manifest.sources[name].prior == resolve_prior(name).configuration()
    assert [record.weights for record in study.benchmarks.values()] == [None, None]


@pytest.mark.parametrize("name", builtin_studies())
def test_every_prior_profile_names_priors_that_exist(name):
    assert [resolve_prior(each).use for each in load_study(name, None).priors]
