"""A run's generators among the published ones: their places, paired differences, and what is not like for like."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from tabfrontier.analyses.exhibits import display
from tabfrontier.analyses.exhibits.boards import MAIN, RANKED, Board, coverage
from tabfrontier.analyses.exhibits.page import Page
from tabfrontier.analyses.exhibits.section import Section, Table
from tabfrontier.analyses.exhibits.styles import generator_styles
from tabfrontier.analyses.exhibits.text_tables import TextTable
from tabfrontier.analyses.load.conditions import Conditions, require_like_published
from tabfrontier.analyses.load.run_tables import RunTables, read_run, seeds_text
from tabfrontier.analyses.render.files import TABLES, table_files, write_files
from tabfrontier.analyses.render.pages import as_html
from tabfrontier.analyses.stats import standing
from tabfrontier.analyses.stats.leaderboard import complete_datasets
from tabfrontier.analyses.stats.leads import LEAST_DATASETS, like_for_like
from tabfrontier.analyses.stats.standing import MERIT, Pairing
from tabfrontier.bench.metrics.selection import Selection
from tabfrontier.bench.support.wording import counted, listed

NAME, CRITERION = "standing", "Criterion ↑"
PAGE = f"{NAME}.html"
STEMS = (NAME, f"{NAME}-paired", f"all-{NAME}")
LEADS = {1: "Clearly ahead of", 0: "Not told apart from", -1: "Clearly behind"}


def _marked(run: RunTables, taken: RunTables | None = None) -> RunTables:
    """The marks are part of the names, so that a table keeps them when it is pasted into a paper."""
    names = {}
    for name in run.manifest.generators:
        marks = ["yours"] * bool(taken and name in taken.manifest.generators)
        marks += ["target head"] * (run.has_head(name) and "+head" not in name)
        names[name] = f"{name} ({', '.join(marks)})" if marks else name
    return standing.renamed(run, names)


def _keys(run: RunTables) -> list[str]:
    """The columns after the one that ranks."""
    return list(MAIN if run.selection.is_papers else RANKED[1:])


def _paired_table(run: RunTables, pairings: list[Pairing]) -> TextTable:
    def row(pair: Pairing) -> list[str]:
        counts = len(pair.means("dataset")), len(pair.means("seed")), pair.wins, pair.losses
        return [f"{pair.newcomer} minus {pair.rival}", *map(str, counts), *pair.units.apply(display.difference)]

    merit = CRITERION if run.selection.is_papers else display.title_of(RANKED[0])
    header = ["Pair", "Datasets", "Seeds", "Wins", "Losses", merit, *map(display.title_of, _keys(run))]
    rivals, controls = ([row(each) for each in pairings if run.is_control(each.rival) == side] for side in (0, 1))
    return TextTable(header, rivals, controls)


def _place(ranked: RunTables, name: str) -> str:
    title, peers = next(group for group in like_for_like(ranked).items() if name in group[1])
    among = f" among the generators {title.lower()}" * bool(title)
    where = f"{counted(len(ranked.manifest.datasets), 'dataset')} and {seeds_text(ranked.seeds)}"
    return f"{name} takes place {standing.places(ranked, peers)[name]} of {len(peers)}{among}, on {where}."


def _verdict(run: RunTables, name: str, ranked: RunTables | None, pairings: list[Pairing]) -> Iterator[str]:
    if run.is_control(name):
        yield f"{name} is a control, and takes no place."
    elif ranked:
        yield _place(ranked, name)
    else:
        yield f"{name} takes no place, since no dataset was finished by all of your generators."
    alike = [
        each for each in pairings if each.rival in run.contenders and run.has_head(each.rival) == run.has_head(name)
    ]
    for lead, words in LEADS.items():
        if rivals := [each.rival for each in alike if each.lead == lead]:
            yield f"  {words} {listed(rivals)}."


def _gaps(own: RunTables, published: RunTables, run: RunTables, ranked: RunTables | None) -> Iterator[str]:
    """Whatever the tables leave out."""
    complete, shared = complete_datasets(run), run.manifest.datasets
    if len(shared) < len(published.manifest.datasets):
        yield f"Only {len(shared)} of the {len(published.manifest.datasets)} published datasets were run."
    if strays := [name for name in own.manifest.datasets if name not in shared]:
        yield f"The published study has no scores on {listed(strays)}."
    for name in own.manifest.generators:
        if lacking := [dataset for dataset in shared if dataset not in complete[name]]:
            yield f"{name} lacks scores on {listed(lacking)}. Leaving that out may flatter it."
    shown = (ranked or run).manifest.generators
    if absent := [name for name in published.manifest.generators if name not in shown]:
        yield f"Not ranked, for lack of datasets or seeds: {listed(absent)}."


def _tricks(ranked: RunTables) -> Iterator[str]:
    means = ranked.selected.groupby("generator")[MERIT].mean()
    if ranked.is_control(best := means.idxmax()):
        yield f"The control {best} beats every generator by the criterion, so read the other columns too."


def _unlike(own: RunTables, published: RunTables, ours: Conditions, theirs: Conditions) -> Iterator[str]:
    if any(run.has_head(name) for run in (own, published) for name in run.manifest.generators):
        yield (
            "A target head is a separate model that draws the target column, and so raises utility. Generators that "
            "have one are ranked apart. To give one to yours, add +head to its name."
        )
    if scale := published.manifest.scale:
        yield f"Not like for like if your generator runs at full size. The published study: {scale}"
    if own.manifest.scale not in ("", scale):
        yield f"Your run: {own.manifest.scale}"
    if others := sorted(ours.scorers - theirs.scorers):
        yield (
            f"Not like for like: your rows were scored with {listed(others)}, "
            f"and the published ones with {listed(sorted(theirs.scorers))}."
        )


def render_standing(folder: Path, published_folder: Path, selection: Selection | None, out: Path) -> list[str]:
    """Writes the tables, and returns lines for the terminal."""
    ours, theirs = Conditions.of_folder(folder), Conditions.of_folder(published_folder)
    require_like_published(ours, theirs)
    own, published = (read_run(each, selection or Selection()) for each in (folder, published_folder))
    own, published = _marked(own, published), _marked(published)
    run = standing.joined(own, published)
    complete = complete_datasets(run)
    pairings = {name: standing.pairings(run, name, _keys(run)) for name in own.manifest.generators if complete[name]}
    ranked, board = standing.shared_board(run, list(pairings)) or (None, None)
    cautions = [
        *_gaps(own, published, run, ranked),
        *(_tricks(ranked) if ranked else []),
        *_unlike(own, published, ours, theirs),
    ]

    criterion = f"Checkpoints are chosen on validation rows, and generators ranked on test rows, by {run.selection}."
    section = Section("Among the published generators", scale=" ".join(cautions))
    if ranked and board:
        caption = f"{coverage(ranked, board)} {criterion}"
        cells = Board(ranked, board)
        section.figure("", "The ranking", "Means on test rows. A whisker spans the seeds.", cells.plot())
        section.table(NAME, "Leaderboard", caption, cells.table().with_best_in_bold(first_row=1))
    if every := [pair for each in pairings.values() for pair in each]:
        caption = "Points, on the datasets and seeds that both have, with 95% intervals over the datasets, "
        caption += f"or over the seeds if there are under {LEAST_DATASETS} datasets. Wins and losses count datasets."
        section.table(f"{NAME}-paired", "Paired differences", caption, _paired_table(run, every))
    files = table_files([section], f"all-{NAME}")
    stale = {f"{TABLES}/{path.name}": None for path in (out / TABLES).glob("*") if path.stem in STEMS}
    verdicts = [list(_verdict(run, name, ranked, each)) for name, each in pairings.items()]
    answer = [" ".join(map(str.strip, lines)) for place, *leads in verdicts for lines in ([place], leads) if lines]
    answer = answer or ["None of your generators has scores."]
    styles = generator_styles(run)
    sections = [replace(section, scale="")]
    page = Page(
        "Standing", own.manifest.title, answer, sections, caveats=cautions, method=[criterion], generators=styles
    )
    write_files({**stale, **files, PAGE: as_html(page)}, out)

    tables = [each for each in section.exhibits if isinstance(each, Table)]
    lines = [line for each in tables for line in (each.caption, *each.text.aligned(), "")]
    lines += [line for each in verdicts for line in each]
    return [*lines, *cautions, *[f"LaTeX: {out / TABLES / NAME}.tex"] * bool(board), f"Page: {out / PAGE}"]
