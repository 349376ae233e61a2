"""The leaderboard and the frontier, with the DiffICL paper's Tables 1 and 2."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import pandas as pd

from tabfrontier.analyses.exhibits import display, frontier
from tabfrontier.analyses.exhibits.boards import CRITERION, PARTS, SOUNDNESS, WORST_CASE, Board, coverage
from tabfrontier.analyses.exhibits.display import AUGMENTED, RESEMBLANCE, SPREAD, TITLES, difference
from tabfrontier.analyses.exhibits.section import Section
from tabfrontier.analyses.exhibits.text_tables import TextTable
from tabfrontier.analyses.load import papers
from tabfrontier.analyses.load.run_tables import RunTables, seeds_text
from tabfrontier.analyses.stats.leaderboard import Leaderboard, is_clearly_positive, seed_means
from tabfrontier.analyses.stats.leads import contests, leads, unit_of_leads
from tabfrontier.analyses.stats.results import Results
from tabfrontier.bench.metrics.catalogue import METRICS
from tabfrontier.bench.metrics.keys import LEARNER_KEYS
from tabfrontier.bench.support.wording import counted, listed

VIEWS = {
    "quality": ("Trained on synthetic rows", (*LEARNER_KEYS, "dcr_overfit")),
    "augmentation": ("Trained on real and synthetic rows together", AUGMENTED),
}
FURTHER = {
    "quality-parts": ("The parts of quality", PARTS),
    "resemblance": ("Resemblance", RESEMBLANCE),
    "worst-case": ("Copies and attacks", WORST_CASE),
    "soundness": ("Rules, regressions and detection", SOUNDNESS),
}


def gains(run: RunTables) -> pd.DataFrame:
    """Augmented minus real on the same split, by generator and seed."""
    rows = run.selected
    changes = {learner: rows[f"{learner}_augmented"] - rows[f"{learner}_real"] for learner in LEARNER_KEYS}
    return seed_means(rows.assign(**changes), LEARNER_KEYS)


def selection_text(run: RunTables) -> str:
    ranking = f" The {CRITERION.lower()} is the same rule's score on test rows." * run.selection.is_papers
    return f"Each generator is at the checkpoint with {run.selection} on validation rows.{ranking}"


class Tables:
    """Adds a board's tables to a section, each with its version for every dataset."""

    def __init__(self, run: RunTables, board: Leaderboard) -> None:
        self.whole, self.caption = Board(run, board), coverage(run, board)
        self.parts = self.whole.by_dataset() if len(run.manifest.datasets) > 1 else {}

    def add(
        self, section: Section, name: str, title: str, keys: Iterable[str] | None = None, fold: bool = True
    ) -> None:
        if len((text := self.whole.table(keys)).header) > 2:  # One column would only repeat the leaderboard's.
            parts = {dataset: board.table(keys) for dataset, board in self.parts.items()}
            caption = self.caption if keys else f"{self.caption} {selection_text(self.whole.run)}"
            section.table(name, title, caption, text, fold, by_dataset=parts)


def _add_leads(section: Section, run: RunTables) -> None:
    rows = [
        [lead.best, rival, difference(gap), "cannot be told apart" if rival in lead.tied else "clear"]
        for lead in leads(run).values()
        for rival, gap in lead.gaps.items()
    ]
    caption = (
        f"Points, on the splits that both have, with 95% intervals over the {unit_of_leads(run)}s and no correction "
        "for their number. Where seeds differ in number, a lead is not the difference of two means above."
    )
    if rows:
        table = TextTable(["Leader", "Against", "Lead", "Verdict"], rows)
        section.table("leads", "Each leader's lead, like for like", caption, table, fold=True)


def _leaderboard(results: Results, first: Tables) -> Section:
    run, section = results.main.run, Section("Who leads?", results.main.run.manifest.scale)
    caption = "Means on test rows. A whisker spans the seeds."
    if not run.selection.is_papers:
        overall, quality = (METRICS[key].meaning for key in ("overall", "quality"))
        section.findings.append(
            f"The overall score is {overall[0].lower()}{overall[1:]} Quality is {quality[0].lower()}{quality[1:]}"
        )
        caption += " The dashed line is what real rows score."
    section.figure("ranking", "The ranking", caption, first.whole.plot(first.parts))
    for board, name in zip(results.main.boards, ("leaderboard", "leaderboard-shared"), strict=False):
        is_first, title = name == "leaderboard", "Leaderboard"
        if len(board.datasets) < len(run.manifest.datasets):
            title += " on shared datasets"
        elif board.seeds < run.seeds:
            title += f" of all generators, on {seeds_text(board.seeds)}"
        (first if is_first else Tables(run, board)).add(section, name, title, fold=not is_first)
    _add_leads(section, results.main.ranked)
    return section


def _sides(run: RunTables) -> dict[str, list[str]]:
    """One panel for all, unless both kinds have a contest."""
    return groups if len(groups := contests(run)) > 1 else {"": list(run.manifest.generators)}


def _frontier(results: Results) -> Section:
    run, ranked = results.main.run, results.main.ranked.on_first_seeds(results.main.boards[0].seeds)
    section = Section("Quality against privacy", run.manifest.scale)
    scope = f"{counted(len(ranked.manifest.datasets), 'dataset')} and {seeds_text(ranked.seeds)}"
    plot = frontier.mean_frontier(ranked, _sides(ranked))
    scaled = " The study is scaled down." * bool(run.manifest.scale)
    heading = (
        section.title,
        f"Up and to the right is better. A large marker is a generator's mean over {scope}.{scaled}",
        *frontier.other_marks(ranked),
    )
    caption = f"{frontier.reading(ranked)} The means are over {scope}."
    section.figure("frontier", "The frontier", caption, plot, folder=".", heading=heading)
    if frontier.quality_key(run) != "xgboost":
        plot = frontier.mean_frontier(ranked, _sides(ranked), "xgboost", is_whole=True)
        caption = "As the DiffICL paper draws it, with every checkpoint, even those that leak. "
        caption += frontier.reading(ranked, "xgboost")
        section.figure("utility-frontier", "Utility against privacy", caption, plot, fold=True)
    if run.scores["dataset"].nunique() > 1:
        caption = "Each panel has its own axes, and every generator with the seeds that it has. "
        caption += "A line runs through checkpoints, as far as the panel reaches."
        plot = frontier.dataset_frontiers(run, _sides(run))
        section.figure("frontiers", "Every dataset's frontier", caption, plot, fold=True, folder=".")
    return section


def _add_gains(section: Section, run: RunTables, caption: str) -> None:
    per_seed = gains(run)
    names = [name for name in run.manifest.generators if per_seed.loc[name, "xgboost"].notna().all()]
    if not names:
        return
    rows = {name: [name, *per_seed.loc[name].apply(difference)] for name in names}
    table = display.with_controls_apart(run, ["Generator", *(TITLES[key] for key in LEARNER_KEYS)], rows)
    section.table("augmentation-gain", "Augmented minus real, on the same splits", caption, table, fold=True)
    if run.seeds > 1:
        rivals = [name for name in names if not run.is_control(name)]
        helping = [name for name in rivals if is_clearly_positive(per_seed.loc[name, "xgboost"])]
        section.findings.append(
            f"Added to the real rows, the rows of {listed(helping) if helping else 'no generator'} improve XGBoost "
            f"beyond the seeds' noise."
            + f" That was measured only for {listed(rivals)}."
            * (len(rivals) < len(run.contenders))
        )


def _other_measures(results: Results, first: Tables) -> Section:
    run, board = results.main.run, results.main.boards[0]
    section = Section("Other measures", run.manifest.scale)
    for name, (title, keys) in (VIEWS | FURTHER).items():
        first.add(section, name, title, keys)
    _add_gains(section, results.main.ranked, first.caption.replace("Percent", "Points"))
    if (nine := papers.datasets("great")) < set(board.datasets):
        fewer = Board(run, replace(board, datasets=sorted(nine)))
        caption = f"Percent, on test rows, {SPREAD}. The datasets are {listed(sorted(nine))}."
        for name, (title, keys) in VIEWS.items():
            if len((text := fewer.table(keys)).header) > 1:
                section.table(f"{name}-9", f"{title}, on the nine where the paper's GReaT ran", caption, text, True)
    return section


def sections(results: Results) -> Iterator[Section]:
    first = Tables(results.main.run, results.main.boards[0])
    yield from (_leaderboard(results, first), _frontier(results), _other_measures(results, first))
