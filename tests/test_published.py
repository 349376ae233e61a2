"""results/ is whole, of today's code, and exactly what its records render to."""

import json
import shutil
import subprocess
import sys

import pytest
from places import ROOT

from tabfrontier.analyses.load.prior_study import read_study
from tabfrontier.bench.plugins.generator_spec import resolve
from tabfrontier.bench.plugins.prior_spec import resolve_prior
from tabfrontier.bench.priors import comparison, features
from tabfrontier.bench.runs.records.generators import load_run
from tabfrontier.bench.studies.suite import load_suite
from tabfrontier.bench.tables.datasets import dataset_label

RESULTS = ROOT / "results"
SUITE = load_suite("cpu")


def test_every_committed_table_figure_and_page_is_what_the_records_give(tmp_path):
    subprocess.run([sys.executable, "-m", "tabfrontier", "report", RESULTS, "--out", tmp_path], check=True)
    rendered = {path.relative_to(tmp_path) for path in tmp_path.rglob("*") if path.is_file()}
    committed = {
        path.relative_to(RESULTS)
        for path in RESULTS.rglob("*")
        if path.suffix in (".csv", ".md", ".tex", ".svg", ".html")
    }
    assert committed - rendered == set()
    assert [name for name in rendered if (tmp_path / name).read_bytes() != (RESULTS / name).read_bytes()] == []


def test_it_stays_under_30_mb():
    assert sum(path.stat().st_size for path in RESULTS.rglob("*") if path.is_file()) < 30e6


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="Needs pdflatex, which .ci/run installs.")
def test_every_table_compiles(tmp_path):
    command = ["pdflatex", "-halt-on-error", f"-output-directory={tmp_path}", "all.tex"]
    log = subprocess.run(command, cwd=RESULTS / "tables", capture_output=True, text=True, check=True).stdout
    assert "Overfull \\hbox" not in log
    assert all(f"/{path.name}" in log.replace("\n", "") for path in (RESULTS / "tables").glob("*.tex"))


@pytest.mark.parametrize("name", SUITE.runs)
def test_each_run_has_the_suites_jobs_with_todays_generators(name):
    manifest, records = load_run(RESULTS / name.replace("main", "."))
    profile = SUITE.generator_study(name)
    assert all(record and record.failure is None for record in records)
    wanted = [
        [dataset_label(dataset), seed, spec and spec.configuration()] for dataset, spec, seed in profile.schedule()
    ]
    found = [
        [job.dataset, job.seed, record.configuration.get("generator")]
        for job, record in zip(manifest.jobs, records, strict=True)
    ]
    assert (manifest.scale, found) == (profile.scale, json.loads(json.dumps(wanted)))


def test_each_source_was_scored_with_its_own_committed_weights():
    manifest, records = load_run(RESULTS / "sources")
    assert all(record and record.failure is None for record in records)
    pretrained = [
        (job, record)
        for job, record in zip(manifest.jobs, records, strict=True)
        if job.generator in (*SUITE.sources.priors, "real-tables")
    ]
    assert len(pretrained) == 4 * SUITE.sources.seeds * len(SUITE.sources.datasets)
    for job, record in pretrained:
        weights = RESULTS / "sources" / "weights" / f"{job.generator}-seed{job.seed}"
        assert record.configuration["generator"]["revision"] == resolve("difficl", {"weights": str(weights)}).revision


@pytest.mark.parametrize("name", SUITE.priors)
def test_each_prior_study_is_complete_and_of_todays_features_and_priors(name):
    study, profile = read_study(RESULTS / name), SUITE.prior_study(name, None)
    assert (len(study.comparisons), study.failures) == (len(profile.pairings()), [])
    configurations = [each.record.configuration for each in study.comparisons]
    configurations += [search.summary.configuration for search in study.searches]
    assert {(each["protocol"], each["features"]) for each in configurations} == {
        (comparison.PROTOCOL, features.REVISION)
    }
    for prior in profile.priors:
        assert study.manifest.sources[prior].prior == resolve_prior(prior).configuration()


def test_each_search_is_at_the_papers_size():
    searches = {search.summary.method: search for search in read_study(RESULTS / "priors").searches}
    assert list(searches) == list(SUITE.searches)
    for search in searches.values():
        assert (search.summary.scale, len(search.trials)) == ("", search.summary.trials)
        assert search.summary.configuration["prior"] == resolve_prior("tabicl").configuration()
    assert len(searches["grid"].trials) >= 86_000
