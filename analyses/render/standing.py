"""A run's generators among the published ones: their places, paired differences, and what is not like for like."""

from collections.abc import Iterator
from pathlib import Path

from tabfrontier.analyses.exhibits import display
from tabfrontier.analyses.exhibits.section import Section, Table
from tabfrontier.analyses.exhibits.text_tables import TextTable
from tabfrontier.analyses.load.conditions import Conditions, require_like_published
from tabfrontier.analyses.load.run_tables import RunTables, read_run, seeds_text
from tabfrontier.analyses.render.pages import TABLES, exhibit_files, write_files
from tabfrontier.analyses.render.side_by_side import KEYS
from tabfrontier.analyses.stats import standing
from tabfrontier.analyses.stats.leaderboard import Leaderboard, complete_datasets, seed_means
from tabfrontier.analyses.stats.standing import MERIT, Pairing
from tabfrontier.bench.metrics.selection import Selection
from tabfrontier.bench.support.wording import counted

NAME, CRITERION = "standing", "Criterion ↑"
STEMS = (NAME, f"{NAME}-paired", f"all-{NAME}")
LEADS = {1: "Clearly ahead of", 0: "Not told apart from", -1: "Clearly behind"}


def _marked(run: RunTables, conditions: Conditions, taken: RunTables | None = None) -> RunTables:
    """The marks are part of the names, so that a table keeps them when it is pasted into a paper."""
    names, with_head = {}, conditions.with_head
    for name in run.manifest.generators:
        marks = ["yours"] * bool(taken and name in taken.manifest.generators)
        marks += ["target head"] * (name in with_head and "+head" not in name)
        names[name] = f"{name} ({', '.join(marks)})" if marks else name
    return standing.renamed(run, names)


def _board_table(run: RunTables, board: Leaderboard) -> TextTable:
    table, merits = display.board_table(run, board), seed_means(run.selected, [MERIT])[MERIT]
    cells = [display.interval(merits[name]) for name in board.means.index]
    references = len(table.rows) + len(table.controls) - len(cells)  # The real rows come first, and do not compete.
    body = zip(table.rows + table.controls, [""] * references + cells, strict=True)
    rows, count = [[name, cell, *rest] for (name, *rest), cell in body], len(table.rows)
    table = TextTable([table.header[0], CRITERION, *table.header[1:]], rows[:count], rows[count:])
    return table.with_best_in_bold(first_row=references)


def _paired_table(run: RunTables, pairings: list[Pairing]) -> TextTable:
    def row(pair: Pairing) -> list[str]:
        per_seed = pair.means("seed")
        counts = len(pair.means("dataset")), len(per_seed), pair.wins, pair.losses
        return [f"{pair.newcomer} minus {pair.rival}", *map(str, counts), *per_seed.apply(display.difference)]

    header = ["Pair", "Datasets", "Seeds", "Wins", "Losses", CRITERION, *map(display.title_of, KEYS)]
    rivals, controls = ([row(each) for each in pairings if run.is_control(each.rival) == side] for side in (0, 1))
    return TextTable(header, rivals, controls)


def _verdict(run: RunTables, name: str, ranked: RunTables | None, pairings: list[Pairing]) -> Iterator[str]:
    if run.is_control(name):
        yield f"{name} is a control, and takes no place."
    elif ranked:
        places, where = standing.places(ranked), counted(len(ranked.manifest.datasets), "dataset")
        yield f"{name} takes place {places[name]} of {len(places)}, on {where} and {seeds_text(ranked.seeds)}."
    else:
        yield f"{name} takes no place, since no dataset was finished by all of your generators."
    for lead, words in LEADS.items():
        if rivals := [each.rival for each in pairings if each.lead == lead and not run.is_control(each.rival)]:
            yield f"  {words} {display.listed(rivals)}."


def _gaps(own: RunTables, published: RunTables, run: RunTables, ranked: RunTables | None) -> Iterator[str]:
    """Whatever the tables leave out."""
    complete, shared = complete_datasets(run), run.manifest.datasets
    if len(shared) < len(published.manifest.datasets):
        yield f"Only {len(shared)} of the {len(published.manifest.datasets)} published datasets were run."
    if strays := [name for name in own.manifest.datasets if name not in shared]:
        yield f"The published study has no scores on {display.listed(strays)}."
    for name in own.manifest.generators:
        if lacking := [dataset for dataset in shared if dataset not in complete[name]]:
            yield f"{name} lacks scores on {display.listed(lacking)}. Leaving that out may flatter it."
    listed = (ranked or run).manifest.generators
    if absent := [name for name in published.manifest.generators if name not in listed]:
        yield f"Not ranked, for lack of datasets or seeds: {display.listed(absent)}."


def _tricks(ranked: RunTables) -> Iterator[str]:
    means = ranked.selected.groupby("generator")[MERIT].mean()
    if ranked.is_control(best := means.idxmax()):
        yield f"The control {best} beats every generator by the criterion, so read the other columns too."


def _unlike(own: RunTables, published: RunTables, ours: Conditions, theirs: Conditions) -> Iterator[str]:
    if with_head := [*(f"your {name}" for name in sorted(ours.with_head)), *sorted(theirs.with_head)]:
        yield (
            f"Not like for like: only {display.listed(with_head)} {'has' if len(with_head) == 1 else 'have'} a target "
            "head, a separate model that draws the target from the other columns and so raises utility."
        )
    if scale := published.manifest.scale:
        yield f"Not like for like if your generator runs at full size. The published study: {scale}"
    if own.manifest.scale not in ("", scale):
        yield f"Your run: {own.manifest.scale}"
    if others := sorted(ours.scorers - theirs.scorers):
        yield (
            f"Not like for like: your rows were scored with {display.listed(others)}, "
            f"and the published ones with {display.listed(sorted(theirs.scorers))}."
        )


def render_standing(folder: Path, published_folder: Path, selection: Selection | None, out: Path) -> list[str]:
    """Writes the tables, and returns lines for the terminal."""
    ours, theirs = Conditions.of_folder(folder), Conditions.of_folder(published_folder)
    require_like_published(ours, theirs)
    own, published = (read_run(each, selection or Selection()) for each in (folder, published_folder))
    own, published = _marked(own, ours, published), _marked(published, theirs)
    run = standing.joined(own, published)
    complete = complete_datasets(run)
    pairings = {name: standing.pairings(run, name, KEYS) for name in own.manifest.generators if complete[name]}
    ranked, board = standing.shared_board(run, list(pairings)) or (None, None)
    cautions = [
        *_gaps(own, published, run, ranked),
        *(_tricks(ranked) if ranked else []),
        *_unlike(own, published, ours, theirs),
    ]

    criterion = f"Checkpoints are chosen on validation rows, and generators ranked on test rows, by {run.selection}."
    section = Section("Among the published generators", scale=" ".join(cautions))
    if ranked and board:
        caption = f"{display.coverage(ranked, board)} {criterion}"
        section.table(NAME, "Leaderboard", caption, _board_table(ranked, board))
    if every := [pair for each in pairings.values() for pair in each]:
        caption = "Points, on the datasets and seeds that both have, with 95% intervals over seeds."
        caption += " Wins and losses count datasets, by the criterion."
        section.table(f"{NAME}-paired", "Paired differences", caption, _paired_table(run, every))
    files = exhibit_files([section], f"all-{NAME}")
    stale = {f"{TABLES}/{path.name}": None for path in (out / TABLES).glob("*") if path.stem in STEMS}
    write_files(stale | files, out)

    tables = [each for each in section.exhibits if isinstance(each, Table)]
    lines = [line for each in tables for line in (each.caption, *each.text.aligned(), "")]
    lines += [line for name, each in pairings.items() for line in _verdict(run, name, ranked, each)]
    return [*lines, *cautions, *[f"LaTeX: {out / TABLES / NAME}.tex"] * bool(board)]
