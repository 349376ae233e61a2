"""The manual's examples run, its links lead somewhere, and its figures are the records'."""

import re
import subprocess
import sys

import pytest
from places import ROOT

from tabfrontier.bench.plugins.prior_spec import resolve_prior
from tabfrontier.bench.studies.generators import GeneratorStudy
from tabfrontier.bench.studies.priors import PriorStudy
from tabfrontier.bench.studies.suite import load_suite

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
    for name in (str(tmp_path / "mine.toml"), *GeneratorStudy.profiles()):
        profile = GeneratorStudy.load(name)
        assert len(profile.narrowed(datasets=["wine-cultivars"]).plan().generators) == len(profile.generators)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


def test_the_tables_are_the_records(rendered):
    command = [sys.executable, ROOT / "scripts" / "update_docs.py", "--check", "--rendered", rendered]
    assert subprocess.run(command).returncode == 0


@pytest.mark.parametrize("name", PriorStudy.profiles())
def test_every_prior_profile_names_priors_that_exist(name):
    assert [resolve_prior(each).plugin.use for each in PriorStudy.load(name).priors]


def test_every_file_and_study_in_the_map_of_the_papers_exists(rendered):
    suite = load_suite("cpu")
    page = (ROOT / "docs" / "reproducing.md").read_text().partition("## Every table")[2].partition("## Your own")[0]
    rows = [
        [re.findall(r"`(.*?)`", cell) for cell in line.split("|")] for line in page.splitlines() if line.startswith("|")
    ]
    files, studies = ({name for row in rows for name in row[column]} for column in (2, 3))
    assert len(files) > 40
    paths = [name if "." in name else f"{name}.tex" for name in files]
    assert [path for path in paths if not ((rendered / path).is_file() or (ROOT / "results" / path).is_file())] == []
    assert studies <= {*suite.runs, *suite.priors, *suite.searches, "sources"}
