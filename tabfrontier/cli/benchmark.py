"""run and report."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from tabfrontier._console import make_console, say
from tabfrontier.cli import options as shared
from tabfrontier.cli import priors

if TYPE_CHECKING:
    from bench.selection import Selection


def run(
    out: Annotated[Path, Option(help="The folder for records and the report. A second run resumes.")],
    profile: Annotated[str, Option(help="A name from `tabfrontier list`, or a TOML file.")] = "cpu",
    data_dir: Annotated[
        Path | None, Option(help="A folder of CSV files with an index.csv, in place of OpenML.")
    ] = None,
    generators: shared.Generators = None,
    datasets: Annotated[list[str] | None, Option(metavar="A,B", help="In place of the profile's.")] = None,
    seeds: Annotated[int | None, Option(help="How many seeds, in place of the profile's.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="List the jobs; run and write nothing.")] = False,
    jobs: shared.Jobs = None,
    scheduler: shared.Scheduler = None,
    timeout: shared.Timeout = None,
    memory_gib: shared.MemoryGib = None,
) -> None:
    """Run datasets x generators x seeds x checkpoints, then render the report."""
    from bench import records
    from bench.executors import Executor
    from bench.isolation import Limits
    from bench.profile import load_profile
    from bench.runner import execute, is_done

    settings = load_profile(profile)
    limits = Limits(
        settings.timeout_seconds if timeout is None else timeout,
        settings.memory_gib if memory_gib is None else memory_gib,
    )
    executor = Executor(limits, jobs, scheduler)
    plan = settings.plan(data_dir, shared.names(generators), shared.names(datasets), seeds)
    if dry_run:
        done = [is_done(job, out) for job in plan.jobs()]
        for job, is_recorded in zip(plan.jobs(), done, strict=True):
            steps = ",".join(map(str, job.generator.steps)) if job.generator else "-"
            print(job.dataset.name, job.label, f"seed {job.seed}", steps, "done" if is_recorded else "to run", sep="\t")
        print(f"{len(done)} jobs: {sum(done)} done, {len(done) - sum(done)} to run.")
        return
    records.save(plan.manifest(), out / records.MANIFEST)
    execute(plan.jobs(), out, executor, make_console())
    if failed := _render(out, out, None):
        say(make_console(), [f"{failed} of {len(plan.jobs())} jobs failed. The report gives the reasons."])
        raise typer.Exit(1)


def report(
    folder: Annotated[Path, Argument(help="The output of `run`, `compare` or a `prior` command.")],
    out: Annotated[Path | None, Option(help="Render into another folder.")] = None,
    weight: shared.Weight = None,
    privacy_floor: shared.PrivacyFloor = None,
) -> None:
    """Render tables, figures and report.html again from the records. Needs no data."""
    from analyses.priors.study import holds_study
    from bench import records
    from tabfrontier._arguments import make_selection

    if holds_study(folder):
        priors.show(folder, out or folder)
        if not (folder / records.MANIFEST).is_file():
            return
    _render(folder, out or folder, make_selection(weight, privacy_floor))


def _render(folder: Path, out: Path, selection: "Selection | None") -> int:
    """Returns how many jobs have no scores."""
    from analyses import display
    from analyses.report import PAGE, analyse, render

    findings = analyse(folder, selection)
    render(findings, out)
    lines = []
    for board in findings.boards:
        lines += [display.coverage(findings.run, board), *display.board_table(findings.run, board).aligned(), ""]
    lines += [f"{name} is not ranked on {', '.join(datasets)}." for name, datasets in findings.unranked.items()]
    say(make_console(stderr=False), [*lines, f"Report: {out / PAGE}"])
    return len(findings.run.failures)
