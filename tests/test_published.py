"""results/ is whole, of today's code, and exactly what its records render to."""

import itertools
import json
import shutil
import subprocess

import pytest
from places import ROOT

from tabfrontier.analyses.load.prior_study import read_study
from tabfrontier.analyses.load.teaching import TEACHING, read_teaching
from tabfrontier.analyses.stats.findings import analyse
from tabfrontier.analyses.stats.race import reach
from tabfrontier.analyses.stats.teaching import MEASURES, difference, mean_score
from tabfrontier.bench.plugins.generator_spec import resolve
from tabfrontier.bench.plugins.prior_spec import resolve_prior
from tabfrontier.bench.priors import comparison, features
from tabfrontier.bench.priors.teaching import presets
from tabfrontier.bench.runs.jobs import PROTOCOL
from tabfrontier.bench.runs.records.generators import load_run
from tabfrontier.bench.runs.records.tuning import TUNING, Tuning
from tabfrontier.bench.runs.tuning import MOST_REPEATS
from tabfrontier.bench.studies.suite import TUNED, load_suite
from tabfrontier.bench.studies.teaching import TeachingStudy
from tabfrontier.bench.tables.datasets import dataset_label

RESULTS = ROOT / "results"
SUITE = load_suite("cpu")
RENDERED_SUFFIXES = (".csv", ".md", ".tex", ".svg", ".html")
in_a_clone = pytest.mark.skipif(not (ROOT / ".git").exists(), reason="Needs a git clone.")


def git(*arguments):
    return set(subprocess.check_output(["git", *arguments], cwd=RESULTS, text=True).splitlines())


def committed_renderings():
    return {name for name in git("ls-files") if name.endswith(RENDERED_SUFFIXES)} - {"README.md"}


@in_a_clone
def test_every_committed_table_figure_and_page_is_what_the_records_give(rendered):
    committed = committed_renderings()
    assert "scores.csv" in committed
    assert [name for name in committed if (rendered / name).read_bytes() != (RESULTS / name).read_bytes()] == []


@in_a_clone
def test_git_ignores_every_other_rendered_file_and_no_record(rendered):
    names = {path.relative_to(rendered).as_posix() for path in rendered.rglob("*") if path.is_file()}
    assert git("check-ignore", "--no-index", *names, *git("ls-files")) == names - committed_renderings()


@in_a_clone
def test_a_rendered_file_is_committed_only_if_the_docs_link_to_it():
    docs = "".join(page.read_text() for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")))
    assert {name for name in committed_renderings() if f"results/{name})" not in docs} <= {"scores.csv"}


@in_a_clone
def test_it_stays_under_30_mb():
    assert sum((RESULTS / name).stat().st_size for name in git("ls-files")) < 30e6


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="Needs pdflatex, which .ci/run installs.")
def test_every_table_compiles_and_fits_its_page(tmp_path, rendered):
    command = ["pdflatex", "-halt-on-error", f"-output-directory={tmp_path}", "all.tex"]
    log = subprocess.run(command, cwd=rendered / "tables", capture_output=True, text=True, check=True).stdout
    assert "Overfull" not in log
    assert all(f"/{path.name}" in log.replace("\n", "") for path in (rendered / "tables").glob("*.tex"))


def jobs_of(study):
    jobs = [[dataset_label(dataset), seed, spec and spec.configuration()] for dataset, spec, seed in study.schedule()]
    return json.loads(json.dumps(jobs))


@pytest.mark.parametrize("name", SUITE.runs)
def test_each_run_has_its_profiles_jobs_with_todays_generators(name):
    manifest, records = load_run(RESULTS / name.replace("main", "."))
    profile = SUITE.generator_study(name)
    assert all(record and not record.failure and record.configuration["protocol"] == PROTOCOL for record in records)
    found = [
        [job.dataset, job.seed, record.configuration.get("generator")]
        for job, record in zip(manifest.jobs, records, strict=True)
    ]
    assert (manifest.scale, found) == (profile.scale, jobs_of(profile))


def test_each_tuning_is_the_suites_and_spent_its_budget():
    studies = {RESULTS / part.folder: part.study for part in SUITE.tuning.parts()}
    assert set((RESULTS / TUNED).iterdir()) == set(studies)
    for folder, study in studies.items():
        tuning = Tuning.load(folder / TUNING)
        assert tuning.generator["revision"] == resolve(study.generator, study.options).revision
        assert (tuning.scale, [search.dataset for search in tuning.searches]) == (study.scale, study.datasets)
        for search in tuning.searches:
            spent = sum(trial.core_seconds for trial in search.trials) / (60 * study.minutes)
            assert spent <= 1  # The trial that overran is left out.
            assert spent > 0.75 or all(trial.is_repeat for trial in search.trials[-MOST_REPEATS:])
        assert all(record and not record.failure for record in load_run(folder)[1])


def test_no_control_beats_the_best_honest_generator():
    findings = analyse(RESULTS)
    overall, honest = findings.boards[0].means["overall"], findings.ranked.contenders
    assert set(overall.drop(honest).index) == {"copy", "smote", "near-copy", "marginals", "relabel"}
    assert overall.drop(honest).max() < overall[[name for name in honest if not findings.run.has_head(name)]].max()


def test_no_checkpoint_that_compare_would_stop_after_one_seed_wins_over_three():
    run = analyse(RESULTS).ranked
    for dataset in run.manifest.datasets:
        some = run.only(run.contenders, [dataset])
        quality = some.scores.pivot(index="seed", columns=["generator", "step"], values="validation_quality")
        quality = quality.dropna(axis=1)
        for seeds in itertools.permutations(quality.index, 3):
            first, winner = quality.loc[seeds[0]], quality.loc[list(seeds)].mean().idxmax()
            assert first.max() - first[winner] < reach(some)


def test_each_source_was_scored_with_its_own_committed_weights():
    (manifest, records), study = load_run(RESULTS / "sources"), SUITE.sources
    assert all(record and record.failure is None for record in records)
    sources = (*study.priors, "real-tables")
    pretrained = [(job, record) for job, record in zip(manifest.jobs, records, strict=True) if job.generator in sources]
    assert len(pretrained) == len(sources) * study.seeds * len(study.datasets)
    for job, record in pretrained:
        weights = RESULTS / "sources" / "weights" / f"{job.generator}-seed{job.seed}"
        assert record.configuration["generator"]["revision"] == resolve("difficl", {"weights": str(weights)}).revision


@pytest.mark.parametrize("name", SUITE.priors)
def test_each_prior_study_is_complete_and_of_todays_features_and_priors(name):
    study, profile = read_study(RESULTS / name), SUITE.prior_study(name, None)
    assert (len(study.comparisons), study.failures) == (len(profile.pairings()), [])
    if not profile.corpora:
        assert [record.prior for record in study.benchmarks.values()] == [resolve_prior("tabicl").configuration()]
        return
    configurations = [each.record.configuration for each in study.comparisons]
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
        assert search.summary.configuration["features"] == features.REVISION
    assert len(searches["grid"].trials) >= 86_000
    assert searches["grid"].summary.core_seconds < 1_800


def test_the_teaching_study_has_its_profiles_sources_and_its_controls_fail():
    study, profile = read_teaching(RESULTS / TEACHING), TeachingStudy.load("cpu")
    assert (study.manifest.scale, study.failures) == (profile.scale, [])
    for label, settings in profile.sources.items():
        ours = study.sources[label].configurations
        assert len(ours) == (settings.seeds or profile.seeds)
        assert {each["protocol"] for each in ours} == {presets.PROTOCOL}
        if "prior" in ours[0]:
            assert ours[0]["prior"] == resolve_prior(settings.use or label, settings.options).configuration()
    linear, line = study.sources["linear"], study.sources["a linear model"]
    assert mean_score(study.sources["independent"], "auc") == pytest.approx(0.5, abs=0.01)
    assert all(difference(study, linear, line, measure).low < 0 for measure in MEASURES)
