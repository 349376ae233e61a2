"""run and report."""

from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from tabfrontier._console import make_console, say
from tabfrontier.bench.support.errors import InputError
from tabfrontier.cli import joining, prior_train, priors
from tabfrontier.cli import options as shared

if TYPE_CHECKING:
    from tabfrontier.bench.metrics.selection import Selection

DataDir = Annotated[
    Path | None, Option(help="A folder of CSV files with an index.csv, in place of the fetched copies.")
]
Datasets = Annotated[
    list[str] | None, Option(metavar="A,B", help="In place of the profile's. adult:200 trains on 200 rows.")
]
Seeds = Annotated[int | None, Option(help="How many seeds, in place of the profile's.")]
DryRun = Annotated[bool, Option("--dry-run", help="List the jobs; run and write nothing.")]
DEFAULT_PROFILE = "cpu"
STATES = {True: "done", False: "to run", None: "resumes"}


def print_listing(jobs: Sequence[tuple[str, bool | None]], studies: Sequence[str] = ()) -> None:
    for position, (job, is_done) in enumerate(jobs):
        print(job, STATES[is_done], *studies[position : position + 1], sep="\t")
    count = Counter(is_done for _, is_done in jobs)
    unknown = f", {count[None]} that resume from what their folder holds" * bool(count[None])
    print(f"{len(jobs)} jobs: {count[True]} done, {count[False]} to run{unknown}.")


def run(
    running: shared.Running,
    out: Annotated[Path, Option(help="The folder for records and the report. A second run resumes.")],
    profile: Annotated[
        str | None, Option(help="A name from `tabfrontier list`, or a TOML file.", show_default=DEFAULT_PROFILE)
    ] = None,
    data_dir: DataDir = None,
    generators: shared.Generators = None,
    datasets: Datasets = None,
    seeds: Seeds = None,
    against: Annotated[
        str | None, Option(metavar="published", help="Rank these generators among the published ones.")
    ] = None,
    dry_run: DryRun = False,
) -> None:
    """Run datasets x generators x seeds x checkpoints, then render the report."""
    from tabfrontier.analyses.load.published import PUBLISHED, published_folder
    from tabfrontier.bench.runs.store import Store, holding
    from tabfrontier.bench.studies.generators import GeneratorStudy

    if against not in (None, PUBLISHED):
        raise InputError(f"`run` takes only --against {PUBLISHED}. To compare two runs, use `report --against`.")
    if against and not (shared.names(generators) or profile):
        raise InputError(f"Say what to rank, as in --generators mine.py:Mine --against {PUBLISHED}.")
    study = GeneratorStudy.load(profile or DEFAULT_PROFILE)
    with published_folder() if against else nullcontext() as published:
        if published and not profile:
            study = joining.as_published(study, published, shared.names(generators))
        study = study.narrowed(shared.names(generators), shared.names(datasets), seeds)
        runner = running.runner(out)
        if published:
            joining.require_comparable(study, data_dir, published, out)
            runner = replace(runner, store=Store(out, others=[published]))  # It has the real rows' scores.
        if dry_run:
            study.plan(data_dir)  # Refuses a dataset that cannot be had.
            print_listing(list(study.listing(runner.store, data_dir)))
            return
        with holding(out):
            records = study.run(runner, data_dir)
            failed = _show_run(out, out, None, has_boards=not published)
            if published:
                joining.show_standing(out, published, None, out)
    if failed:
        say(runner.console, [f"{failed} of {len(records)} jobs failed. The report gives the reasons."])
        raise typer.Exit(1)


def report(
    folder: Annotated[Path, Argument(help="The output of `run`, `reproduce`, `compare` or a `prior` command.")],
    out: Annotated[Path | None, Option(help="Render into another folder.")] = None,
    against: Annotated[
        Path | None, Option(help="Another run to show side by side with this one, or `published`.")
    ] = None,
    weight: shared.Weight = None,
    privacy_floor: shared.PrivacyFloor = None,
) -> None:
    """Render tables, figures and report.html again from the records. Needs no data."""
    from tabfrontier._arguments import make_selection
    from tabfrontier.analyses.load.published import PUBLISHED, published_folder
    from tabfrontier.analyses.render.side_by_side import render_pair
    from tabfrontier.bench.runs.records.generators import MANIFEST
    from tabfrontier.bench.runs.store import holding

    selection, out = make_selection(weight, privacy_floor), out or folder
    with holding(out):
        if against is None:
            show_report(folder, out, selection)
        elif against == Path(PUBLISHED) and not (against / MANIFEST).is_file():
            with published_folder() as published:
                joining.show_standing(folder, published, selection, out)
        else:
            lines, page = render_pair(folder, against, selection, out)
            say(make_console(stderr=False), [*lines, f"Report: {page}"])


def show_report(folder: Path, out: Path, selection: "Selection | None") -> None:
    """Of every study in the folder."""
    from tabfrontier.analyses.load.teaching import teaching_folders
    from tabfrontier.analyses.stats.results import prior_folders
    from tabfrontier.bench.runs.records.generators import MANIFEST

    studies, taught = prior_folders(folder), teaching_folders(folder)
    has_main = (folder / MANIFEST).is_file() or not (studies or taught)
    for name in taught:
        if name == "." or not has_main:
            prior_train.show(folder / name, out / name)
    for name in studies:
        if name == "." or not has_main:  # A run's report renders the studies in its subfolders.
            priors.show(folder / name, out / name)
    if has_main:
        _show_run(folder, out, selection)


def _show_run(folder: Path, out: Path, selection: "Selection | None", has_boards: bool = True) -> int:
    """Returns how many of its jobs have no scores."""
    from tabfrontier.analyses.exhibits.boards import board_table, coverage
    from tabfrontier.analyses.render.report import PAGE, render
    from tabfrontier.analyses.stats.findings import analyse

    findings = analyse(folder, selection)
    render(findings, folder, out)
    lines = []
    for board in findings.boards if has_boards else []:
        lines += [coverage(findings.run, board), *board_table(findings.run, board).aligned(), ""]
    lines += [f"{name} is not ranked on {', '.join(datasets)}." for name, datasets in findings.unranked.items()]
    say(make_console(stderr=False), [*lines, f"Report: {out / PAGE}"])
    return len(findings.run.failures)
