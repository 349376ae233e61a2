"""reproduce."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from tabfrontier._console import make_console, say
from tabfrontier.bench.support.errors import GeneratorError, InputError
from tabfrontier.bench.support.wording import counted
from tabfrontier.cli import options as shared
from tabfrontier.cli.benchmark import DataDir, Datasets, DryRun, Seeds, print_listing, show_report

CORPORA_VARIABLE = "TABFRONTIER_CORPORA_DIR"


def reproduce(
    running: shared.Running,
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
) -> None:
    """Run every study of a suite, then render the report. --generators and --datasets run the main study alone."""
    from tabfrontier.analyses.stats.results import holds_report
    from tabfrontier.bench.runs.runner import Runner
    from tabfrontier.bench.runs.store import holding
    from tabfrontier.bench.studies.suite import MAIN, load_suite
    from tabfrontier.bench.support.packages import check_all
    from tabfrontier.bench.tables.corpora.sources import is_named_corpus

    narrowing = {"generators": shared.names(generators), "datasets": shared.names(datasets), "seeds": seeds}
    parts = list(load_suite(suite).parts(corpora_dir, **narrowing))
    names = list(dict.fromkeys(part.name for part in parts))
    chosen = shared.names(only) or ([MAIN] if generators or datasets else names)
    if unknown := [name for name in chosen if name not in names]:
        raise InputError(f"{suite} has no study {unknown[0]!r}. Choose from {', '.join(names)}.")
    if reuse and not reuse.is_dir():
        raise InputError(f"{reuse} is not a folder.")
    parts = [part for part in parts if part.name in chosen]
    executor, console = running.executor(), make_console()
    if dry_run:
        listing = [(job, part.name) for part in parts for job in part.study.listing(part.store(out, reuse), data_dir)]
        print_listing([job for job, _ in listing], [name for _, name in listing])
        return

    for part in list(parts):
        if corpora_dir is None and not all(map(is_named_corpus, part.study.corpora_read())):
            say(console, [f"{part.name} is left out: give --corpora-dir or set {CORPORA_VARIABLE}."])
            parts.remove(part)
    check_all((check for part in parts for check in part.study.checks()), f"The suite {suite}")
    problems = []
    with holding(out), executor.opened() as workers:
        for part in parts:
            say(console, ["", f"Study: {part.name}"])
            try:
                records = part.study.run(Runner(part.store(out, reuse), workers, console), data_dir)
                if failed := sum(bool(record.failure) for record in records):
                    raise GeneratorError(f"{counted(failed, 'job')} failed. The report gives the reasons.")
            except GeneratorError as error:  # No reason to skip the other studies.
                problems.append(f"{part.name}: {error}")
        if holds_report(out):
            show_report(out, out, None)
    if problems:
        say(console, problems)
        raise typer.Exit(1)
