"""run and report."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from tabfrontier._console import make_console, say
from tabfrontier.cli import options as shared
from tabfrontier.cli import priors

if TYPE_CHECKING:
    from tabfrontier.bench.metrics.selection import Selection

DataDir = Annotated[Path | None, Option(help="A folder of CSV files with an index.csv, in place of OpenML.")]
Datasets = Annotated[
    list[str] | None, Option(metavar="A,B", help="In place of the profile's. adult:200 trains on 200 rows.")
]
Seeds = Annotated[int | None, Option(help="How many seeds, in place of the profile's.")]
DryRun = Annotated[bool, Option("--dry-run", help="List the jobs; run and write nothing.")]
STATES = {True: "done", False: "to run", None: "resumes"}


def print_listing(jobs: Sequence[tuple[str, bool | None]], studies: Sequence[str] = ()) -> None:
    for position, (job, is_done) in enumerate(jobs):
        print(job, STATES[is_done], *studies[position : position + 1], sep="\t")
    count = Counter(is_done for _, is_done in jobs)
    unknown = f", {count[None]} that resume from what their folder holds" * bool(count[None])
    print(f"{len(jobs)} jobs: {count[True]} done, {count[False]} to run{unknown}.")


def run(
    out: Annotated[Path, Option(help="The folder for records and the report. A second run resumes.")],
    profile: Annotated[str, Option(help="A name from `tabfrontier list`, or a TOML file.")] = "cpu",
    data_dir: DataDir = None,
    generators: shared.Generators = None,
    datasets: Datasets = None,
    seeds: Seeds = None,
    dry_run: DryRun = False,
    jobs: shared.Jobs = None,
    scheduler: shared.Scheduler = None,
    timeout: shared.Timeout = None,
    memory_gib: shared.MemoryGib = None,
) -> None:
    """Run datasets x generators x seeds x checkpoints, then render the report."""
    from tabfrontier.bench.runs import records
    from tabfrontier.bench.runs.executors import Executor
    from tabfrontier.bench.runs.isolation import Limits
    from tabfrontier.bench.studies.profile import load_profile
    from tabfrontier.bench.runs.runner import describe_job, execute, is_done

    settings = load_profile(profile)
    limits = Limits(
        settings.timeout_seconds if timeout is None else timeout,
        settings.memory_gib if memory_gib is None else memory_gib,
    )
    executor = Executor(limits, jobs, scheduler)
    plan = settings.plan(data_dir, shared.names(generators), shared.names(datasets), seeds)
    if dry_run:
        print_listing([(describe_job(j.dataset.name, j.generator, j.seed), is_done(j, out)) for j in plan.jobs()])
        return
    records.save(plan.manifest(), out / records.MANIFEST)
    execute(plan.jobs(), out, executor, make_console())
    if failed := _show_run(out, out, None):
        say(make_console(), [f"{failed} of {len(plan.jobs())} jobs failed. The report gives the reasons."])
        raise typer.Exit(1)


def report(
    folder: Annotated[Path, Argument(help="The output of `run`, `reproduce`, `compare` or a `prior` command.")],
    out: Annotated[Path | None, Option(help="Render into another folder.")] = None,
    against: Annotated[Path | None, Option(help="Another run, to show side by side with this one.")] = None,
    weight: shared.Weight = None,
    privacy_floor: shared.PrivacyFloor = None,
) -> None:
    """Render tables, figures and report.html again from the records. Needs no data."""
    from tabfrontier._arguments import make_selection

    selection = make_selection(weight, privacy_floor)
    if against is None:
        show_report(folder, out or folder, selection)
        return
    from tabfrontier.analyses.side_by_side import render_pair

    lines, page = render_pair(folder, against, selection, out or folder)
    say(make_console(stderr=False), [*lines, f"Report: {page}"])


def show_report(folder: Path, out: Path, selection: "Selection | None") -> None:
    """Of every study in the folder."""
    from tabfrontier.analyses.results import prior_folders
    from tabfrontier.bench.runs.records import MANIFEST

    studies = prior_folders(folder)
    has_main = (folder / MANIFEST).is_file() or not studies
    for name in studies:
        priors.show(folder / name, out / name, quiet=has_main and name != ".")
    if has_main:
        _show_run(folder, out, selection)


def _show_run(folder: Path, out: Path, selection: "Selection | None") -> int:
    """Returns how many of its jobs have no scores."""
    from tabfrontier.analyses import display
    from tabfrontier.analyses.findings import analyse
    from tabfrontier.analyses.report import PAGE, render

    findings = analyse(folder, selection)
    render(findings, folder, out)
    lines = []
    for board in findings.boards:
        lines += [display.coverage(findings.run, board), *display.board_table(findings.run, board).aligned(), ""]
    lines += [f"{name} is not ranked on {', '.join(datasets)}." for name, datasets in findings.unranked.items()]
    say(make_console(stderr=False), [*lines, f"Report: {out / PAGE}"])
    return len(findings.run.failures)
