"""Two runs next to each other, on the datasets and generators that both have finished."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from tabfrontier.analyses.exhibits import display, frontier
from tabfrontier.analyses.exhibits.figures import as_svg, house_style
from tabfrontier.analyses.exhibits.section import Section
from tabfrontier.analyses.exhibits.styles import styles_of
from tabfrontier.analyses.exhibits.text_tables import TextTable
from tabfrontier.analyses.load.conditions import Conditions, require_one_protocol
from tabfrontier.analyses.load.run_tables import RunTables
from tabfrontier.analyses.render.pages import exhibit_files, fill, write_files
from tabfrontier.analyses.stats.findings import analyse
from tabfrontier.analyses.stats.leaderboard import complete_datasets, seed_means
from tabfrontier.bench.metrics.selection import Selection
from tabfrontier.bench.support.errors import InputError

PAGE, NAME = "side-by-side.html", "side-by-side"
KEYS = [key for key in display.MAIN if key != "membership_null"]


def _on_shared_datasets(runs: list[RunTables]) -> list[RunTables]:
    complete = [complete_datasets(run) for run in runs]
    scored = set.intersection(*(set().union(*each.values()) for each in complete))
    a, b = (run.manifest.datasets for run in runs)
    shared = [name for name in a if name in scored and (a[name].target, a[name].rows) == (b[name].target, b[name].rows)]
    if not shared:
        raise InputError("The two runs have finished no dataset in common: none with the same name, rows and target.")
    kept = [[name for name, datasets in each.items() if set(shared) <= set(datasets)] for each in complete]
    if not all(kept):
        raise InputError(f"In one of the runs, no generator has finished all of {display.listed(shared)}.")
    return [run.only(names, shared) for run, names in zip(runs, kept, strict=True)]


def _figure(runs: dict[str, RunTables]) -> str:
    with house_style():
        figure = Figure(figsize=(11, 5), layout="constrained")
        for axes, (side, run) in zip(figure.subplots(1, 2, sharey=True), runs.items(), strict=True):
            frontier.draw(axes, run, run.scores, False, styles_of(*runs.values()))
            axes.set(title=side, xlabel=frontier.X_LABEL)
        low, high = zip(*(axes.get_xlim() for axes in figure.axes), strict=True)
        for axes in figure.axes:
            axes.set_xlim(min(low), max(high))
        figure.supylabel("Utility: XGBoost (%)", fontsize=10)
        frontier.shared_legend(figure)
        return as_svg(figure)


def _levels(runs: dict[str, RunTables], per_seed: dict[str, pd.DataFrame]) -> TextTable:
    rows = [
        [name, side, str(len(scores.loc[name])), *scores.loc[name].apply(display.interval)]
        for name in runs["A"].manifest.generators | runs["B"].manifest.generators
        for side, scores in per_seed.items()
        if name in scores.index
    ]
    return TextTable(["Generator", "Run", "Seeds", *map(display.title_of, KEYS)], rows)


def _changes(run: RunTables, a: pd.DataFrame, b: pd.DataFrame) -> TextTable:
    paired = (b - a).loc[a.index.intersection(b.index)]
    rows = {name: [name, str(len(each)), *each.apply(display.difference)] for name, each in paired.groupby("generator")}
    return display.with_controls_apart(run, ["Generator", "Seeds", *map(display.title_of, KEYS)], rows)


def render_pair(first: Path, second: Path, selection: Selection | None, out: Path) -> tuple[list[str], Path]:
    """Returns lines for the terminal, and the page."""
    require_one_protocol(*map(Conditions.of_folder, (first, second)))
    whole = [analyse(folder, selection).run for folder in (first, second)]
    runs = dict(zip("AB", _on_shared_datasets(whole), strict=True))
    lines = [
        f"{side} is {folder.resolve().name}: {run.manifest.title}. {run.manifest.scale}".strip()
        for (side, run), folder in zip(runs.items(), (first, second), strict=True)
    ]
    lines.append(f"Both are shown on {display.listed(runs['A'].manifest.datasets)}.")
    for side, run, before in zip(runs, runs.values(), whole, strict=True):
        if unfinished := [name for name in before.manifest.generators if name not in run.manifest.generators]:
            lines.append(f"Left out of {side}, for lack of scores: {display.listed(unfinished)}.")

    per_seed = {side: seed_means(run.selected, KEYS) for side, run in runs.items()}
    levels, changes = _levels(runs, per_seed), _changes(runs["A"], per_seed["A"], per_seed["B"])
    section, shown = Section("Two runs side by side", findings=lines), [*lines, *levels.aligned()]
    section.figure(NAME, "Frontiers", "Each checkpoint's mean on test rows; the band spans the seeds.", _figure(runs))
    section.table(NAME, "Both runs", "Percent on test rows, with 95% intervals over seeds.", levels)
    if changes.rows or changes.controls:
        caption = "Points, paired by the seeds that both have, with 95% intervals."
        section.table(f"{NAME}-changes", "B minus A", caption, changes)
        shown += ["", "B minus A", *changes.aligned()]
    files = exhibit_files([section], f"all-{NAME}")
    write_files(files | {PAGE: fill("side-by-side.html.j2", files, section=section)}, out)
    return shown, out / PAGE
