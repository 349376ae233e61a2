"""reproduce."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from tabfrontier.bench.support.errors import GeneratorError, InputError
from tabfrontier._console import make_console, say
from tabfrontier._defaults import DEFAULT_TIMEOUT
from tabfrontier.cli import options as shared
from tabfrontier.cli.benchmark import DataDir, Datasets, DryRun, Seeds, print_listing, show_report

CORPORA_VARIABLE = "TABFRONTIER_CORPORA_DIR"


def reproduce(
    suite: Annotated[str, Argument(help="quick, cpu, paper or a TOML file.")],
    out: Annotated[Path, Option(help="The folder for every study's records and the report. A second run resumes.")],
    data_dir: DataDir = None,
    corpora_dir: Annotated[
        Path | None, Option(help="The folder that holds the suite's corpora.", envvar=CORPORA_VARIABLE)
    ] = None,
    only: Annotated[list[str] | None, Option(metavar="A,B", help="Some of the studies that --dry-run names.")] = None,
    reuse: Annotated[
        Path | None, Option(help="Take records from this folder, such as results, if it has them.")
    ] = None,
    generators: shared.Generators = None,
    datasets: Datasets = None,
    seeds: Seeds = None,
    dry_run: DryRun = False,
    jobs: shared.Jobs = None,
    scheduler: shared.Scheduler = None,
    timeout: shared.Timeout = None,
    memory_gib: shared.MemoryGib = None,
) -> None:
    """Run every study of a suite, then render the report. --generators and --datasets run the main study alone."""
    from tabfrontier.analyses.results import holds_report
    from tabfrontier.bench.runs.executors import Executor
    from tabfrontier.bench.runs.isolation import Limits
    from tabfrontier.bench.plugins.registry import check_all
    from tabfrontier.bench.studies.suite import MAIN, load_suite
    from tabfrontier._suite.sources import SourceStudy
    from tabfrontier._suite.studies import Bench, GeneratorStudy, PriorStudy, SearchStudy, Study

    listed, narrowing = load_suite(suite), (shared.names(generators), shared.names(datasets), seeds)
    studies: list[Study] = [GeneratorStudy(name, listed.profile(name).narrowed(*narrowing)) for name in listed.runs]
    studies += [PriorStudy(name, listed.prior_study(name, corpora_dir)) for name in listed.priors]
    studies += [SearchStudy(method, listed.search(method)) for method in listed.searches]
    studies += [SourceStudy(listed.sources)] if listed.sources else []
    names = [study.name for study in studies]
    chosen = shared.names(only) or ([MAIN] if generators or datasets else names)
    if unknown := [name for name in chosen if name not in names]:
        raise InputError(f"{suite} has no study {unknown[0]!r}. Choose from {', '.join(names)}.")
    if reuse and not reuse.is_dir():
        raise InputError(f"{reuse} is not a folder.")
    studies = [study for study in studies if study.name in chosen]
    executor = Executor(Limits(DEFAULT_TIMEOUT if timeout is None else timeout, memory_gib), jobs, scheduler)
    bench = Bench(out, reuse, data_dir, corpora_dir, executor, timeout, make_console())
    if dry_run:
        listing = [(job, study.name) for study in studies for job in study.listing(bench)]
        print_listing([job for job, _ in listing], [name for _, name in listing])
        return

    if left_out := [study.name for study in studies if study.needs_corpora_dir and corpora_dir is None]:
        say(bench.console, [f"{name} is left out: give --corpora-dir or set {CORPORA_VARIABLE}." for name in left_out])
    studies = [study for study in studies if study.name not in left_out]
    check_all((check for study in studies for check in study.checks()), f"The suite {suite}")
    problems = []
    with executor.opened() as workers:
        bench = replace(bench, executor=workers)
        for study in studies:
            say(bench.console, ["", f"Study: {study.name}"])
            try:
                study.run(bench)
            except GeneratorError as error:  # No reason to skip the other studies.
                problems.append(f"{study.name}: {error}")
    if holds_report(out):
        show_report(out, out, None)
    if problems:
        say(bench.console, problems)
        raise typer.Exit(1)
