"""The manual's examples run, its links lead somewhere, and its figures and reference are current."""

import re
import shlex
import sys
from pathlib import Path

import pytest
from in_process import run_jobs_here
from invented import customers, data_folder
from places import ROOT

from tabfrontier.bench.studies.suite import load_suite

sys.path.insert(0, str(ROOT / "scripts"))
from update_docs import PAGES, stale_pages

MANUAL = [page for page in PAGES if page.parent in (ROOT, ROOT / "docs")]
SMALLER = {
    "compare": "--generators copula --seeds 1",
    "pretrain": "--steps 2 --set training.held_out_episodes=1 --set training.tables_a_batch=1",
    "prior compare": "--tables 20 --resamples 2",
    "prior search": "--trials 2 --resamples 2",
    "prior train": "--steps 16 --tables 10 --seeds 1 --exam exam",
    "synth customers.csv --generator aim": "--option rounds_per_column=1 --epsilon 30",
    "tune": "--trials 2 --steps 2 --sample-rows 100",
}
"""Added to the commands that begin so, to keep them quick."""
JOINING = re.compile("data fetch|--against published")
"""test_joining.py runs these, against a local server."""


def blocks(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


@pytest.fixture
def desk(tmp_path, monkeypatch):
    """A working folder with the tables that the manual assumes."""
    monkeypatch.chdir(tmp_path)
    run_jobs_here(monkeypatch, tmp_path / "cache")
    customers(120).to_csv("customers.csv", index=False)
    customers(60, seed=1).to_csv("holdout.csv", index=False)
    for folder, tables, rows in (("my-tables", 24, 60), ("exam", 2, 160)):
        Path(folder).mkdir()
        for seed in range(tables):
            customers(rows, seed).to_csv(f"{folder}/{seed}.csv", index=False)


@pytest.mark.parametrize("page", MANUAL, ids=lambda page: page.name)
def test_the_examples_run(page, desk, cli):
    text = page.read_text()
    for name, content in re.findall(r"`(\w+\.(?:py|toml))`[^`]*```(?:python|toml)\n(.*?)```", text, re.DOTALL):
        Path(name).write_text(content)
    for line in "".join(blocks(text, "sh")).splitlines():
        if line.startswith("tabfrontier ") and not JOINING.search(line):
            command = line.removeprefix("tabfrontier ")
            more = next((options for start, options in SMALLER.items() if command.startswith(start)), "")
            result = cli(*shlex.split(command, comments=True), *more.split())
            assert result.status == 0, (line, result.err)
    for code in blocks(text, "python"):
        exec(code, {})


def test_the_example_index_is_the_one_that_data_dir_reads(tmp_path):
    (shown,) = blocks((ROOT / "docs" / "generators.md").read_text(), "csv")
    assert shown == (data_folder(tmp_path, churn=customers()) / "index.csv").read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w-]", "", heading.lower().replace(" ", "-")) for heading in headings]


def test_the_figures_and_the_reference_are_current():
    assert [page.name for page, _ in stale_pages()] == [], "Run scripts/update_docs.py."


def test_no_figure_starts_a_line():
    """Markdown would show the rest of that line as raw text."""
    assert [page.name for page in PAGES if re.search(r"^\W*<!--\w+-->.", page.read_text(), re.MULTILINE)] == []


def test_every_file_and_study_in_the_map_of_the_papers_exists(rendered):
    suite = load_suite("cpu")
    page = (ROOT / "results" / "README.md").read_text().partition("## Where the papers")[2].partition("\n## ")[0]
    rows = [
        [re.findall(r"`(.*?)`", cell) for cell in line.split("|")] for line in page.splitlines() if line.startswith("|")
    ]
    files, studies = ({name for row in rows for name in row[column]} for column in (2, 3))
    assert len(files) > 20
    paths = [name if "." in name else f"{name}.tex" for name in files]
    assert [path for path in paths if not (rendered / path).is_file()] == []
    assert studies <= {*suite.runs, *suite.priors, *suite.searches}
