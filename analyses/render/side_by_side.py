"""Two runs next to each other, on the datasets and generators that both have finished."""

from pathlib import Path

import pandas as pd

from tabfrontier.analyses.exhibits import display, frontier
from tabfrontier.analyses.exhibits.boards import MAIN, RANKED
from tabfrontier.analyses.exhibits.page import Page
from tabfrontier.analyses.exhibits.plot import Plot
from tabfrontier.analyses.exhibits.section import Section
from tabfrontier.analyses.exhibits.styles import generator_styles, styles_of
from tabfrontier.analyses.exhibits.text_tables import TextTable
from tabfrontier.analyses.load.conditions import Conditions, require_one_protocol
from tabfrontier.analyses.load.run_tables import JOB, RunTables
from tabfrontier.analyses.render.files import figure_files, table_files, write_files
from tabfrontier.analyses.render.pages import as_html
from tabfrontier.analyses.stats.findings import analyse
from tabfrontier.analyses.stats.leaderboard import complete_datasets, half_width, seed_means
from tabfrontier.analyses.stats.leads import unit_of_leads
from tabfrontier.bench.metrics.selection import Selection
from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.support.wording import listed

PAGE, NAME = "side-by-side.html", "side-by-side"


def _on_shared_datasets(runs: list[RunTables]) -> list[RunTables]:
    complete = [complete_datasets(run) for run in runs]
    scored = set.intersection(*(set().union(*each.values()) for each in complete))
    a, b = (run.manifest.datasets for run in runs)
    shared = [name for name in a if name in scored and (a[name].target, a[name].rows) == (b[name].target, b[name].rows)]
    if not shared:
        raise InputError("The two runs have finished no dataset in common: none with the same name, rows and target.")
    kept = [[name for name, datasets in each.items() if set(shared) <= set(datasets)] for each in complete]
    if not all(kept):
        raise InputError(f"In one of the runs, no generator has finished all of {listed(shared)}.")
    return [run.only(names, shared) for run, names in zip(runs, kept, strict=True)]


def _frontiers(runs: dict[str, RunTables]) -> Plot:
    key = frontier.quality_key(runs["A"])
    plot = frontier.labelled(styles_of(*runs.values()), key)
    for side, run in runs.items():
        frontier.add_labelled(plot, run, {f"Run {side}": frontier.rivals(run)}, frontier.WHOLE)
    return plot


def _keys(run: RunTables) -> list[str]:
    return list(MAIN if run.selection.is_papers else RANKED)


def _changes(a: RunTables, b: RunTables) -> dict[str, pd.DataFrame]:
    """B minus A for each generator, on the splits that both have."""
    first, second = (run.selected.set_index(JOB)[_keys(a)] for run in (a, b))
    return dict(list((second - first).loc[first.index.intersection(second.index)].groupby("generator")))


def _answer(means: dict[str, pd.DataFrame]) -> str:
    if not means:
        return "The two runs have no generator in common."
    if max(map(len, means.values())) < 2:
        return "With one seed in common, the two runs cannot be told apart."
    changed = [name for name, each in means.items() if (each.mean().abs() > each.apply(half_width)).any()]
    if not changed:
        return "No generator's scores differ between the two runs by more than noise."
    return f"Some scores of {listed(changed)} differ between the two runs by more than noise."


def _level_table(runs: dict[str, RunTables]) -> TextTable:
    keys = _keys(runs["A"])
    per_seed = {side: seed_means(run.selected, keys) for side, run in runs.items()}
    rows = [
        [name, side, str(len(scores.loc[name])), *scores.loc[name].apply(display.interval)]
        for name in runs["A"].manifest.generators | runs["B"].manifest.generators
        for side, scores in per_seed.items()
        if name in scores.index
    ]
    return TextTable(["Generator", "Run", "Seeds", *map(display.title_of, keys)], rows)


def _change_table(run: RunTables, changes: dict[str, pd.DataFrame], means: dict[str, pd.DataFrame]) -> TextTable:
    seeds = {name: str(len(each.index.unique("seed"))) for name, each in changes.items()}
    rows = {name: [name, seeds[name], *each.apply(display.difference)] for name, each in means.items()}
    return display.with_controls_apart(run, ["Generator", "Seeds", *map(display.title_of, _keys(run))], rows)


def render_pair(first: Path, second: Path, selection: Selection | None, out: Path) -> tuple[list[str], Path]:
    """Returns lines for the terminal, and the page."""
    require_one_protocol(*map(Conditions.of_folder, (first, second)))
    whole = [analyse(folder, selection).run for folder in (first, second)]
    runs = dict(zip("AB", _on_shared_datasets(whole), strict=True))
    lines = [
        f"{side} is {folder.resolve().name}: {run.manifest.title}. {run.manifest.scale}".strip()
        for (side, run), folder in zip(runs.items(), (first, second), strict=True)
    ]
    lines.append(f"Both are shown on {listed(runs['A'].manifest.datasets)}.")
    for side, run, before in zip(runs, runs.values(), whole, strict=True):
        if unfinished := [name for name in before.manifest.generators if name not in run.manifest.generators]:
            lines.append(f"Left out of {side}, for lack of scores: {listed(unfinished)}.")

    unit, paired = unit_of_leads(runs["A"]), _changes(*runs.values())
    means = {name: each.groupby(unit).mean() for name, each in paired.items()}
    levels, changes = _level_table(runs), _change_table(runs["A"], paired, means)
    section, shown = Section("Scores"), [*lines, *levels.aligned()]
    section.figure(NAME, "Frontiers", frontier.reading(runs["A"]), _frontiers(runs))
    section.table(NAME, "Both runs", f"Percent on test rows, {display.SPREAD}.", levels)
    if changes.rows or changes.controls:
        caption = f"Points, on the splits that both have, with 95% intervals over the {unit}s."
        section.table(f"{NAME}-changes", "B minus A", caption, changes)
        shown += ["", "B minus A", *changes.aligned()]
    page = Page(
        "Comparison of runs",
        "Two runs side by side",
        [_answer(means)],
        [section],
        caveats=lines,
        caveats_title="The two runs",
        method=["A difference counts if its 95% interval leaves out zero, with no correction for their number."],
        generators=generator_styles(*runs.values()),
    )
    write_files({**table_files([section], f"all-{NAME}"), **figure_files([section]), PAGE: as_html(page)}, out)
    return shown, out / PAGE
