"""The page of `compare`: whether the rows may be shared, what they still expose, and why they were chosen."""

from collections.abc import Iterator

import pandas as pd

from tabfrontier.analyses.exhibits import frontier
from tabfrontier.analyses.exhibits.boards import Board
from tabfrontier.analyses.exhibits.display import key_figure
from tabfrontier.analyses.exhibits.page import TONES, Page
from tabfrontier.analyses.exhibits.plot import NAMES, Axis, Plot
from tabfrontier.analyses.exhibits.section import KeyFigure, Section
from tabfrontier.analyses.exhibits.styles import BLUE, REAL_ROWS, Style, generator_styles
from tabfrontier.analyses.stats.findings import Findings
from tabfrontier.analyses.stats.recommendation import Candidate, Recommendation
from tabfrontier.analyses.studies import gaps
from tabfrontier.analyses.studies.benchmark import method
from tabfrontier.analyses.studies.quality import FURTHER, VIEWS, Tables
from tabfrontier.bench.runs.records.generators import ColumnSummary, Comparison, DatasetEntry
from tabfrontier.bench.support.wording import listed
from tabfrontier.bench.tables.limits import ENOUGH_PEOPLE

HEADLINES = {
    "no-leak-found": "No leak was found. As far as these checks can tell, synthetic.csv may be shared.",
    "inconclusive": "It is not known whether synthetic.csv is safe to share.",
}
CAUTION, VERDICT, RULE = "Caution: ", "Verdict: ", "Rule: "
COLUMNS_A_FIGURE = 12


def _equal_rows(test: pd.Series, comparison: Comparison) -> str:
    by_chance = f"Of held-out real rows, {test['exact_copies_real']:.1%} equal a training row by chance."
    if comparison.equal_rows is None:
        return (
            f"In the samples that were scored, {test['exact_copies']:.1%} of the rows equal a training row. {by_chance}"
        )
    rows = f"{comparison.released_rows:,} rows of synthetic.csv"
    if not comparison.equal_rows:
        return f"None of the {rows} equals a row of your table."
    verb = "equals" if comparison.equal_rows == 1 else "equal"
    return (
        f"Of the {rows}, {comparison.equal_rows:,} still {verb} a row of your table, identifiers aside. {by_chance} "
        "Exact copies, in the tables below, count matches with the training half alone."
    )


def _exposed(choice: Candidate, comparison: Comparison) -> Iterator[str]:
    yield _equal_rows(choice.test, comparison)
    yield " ".join(choice.verdict.reasons)
    yield (
        "The rows keep your table's patterns on purpose: its columns, its common labels, and how they go together. "
        "Whoever knows some of a person's values can use those patterns to guess the others."
    )


def _key_figures(choice: Candidate, board: Board, comparison: Comparison) -> list[KeyFigure]:
    means = board.means.loc[choice.generator].dropna()
    detection = "strong_detection_auc" if "strong_detection_auc" in means else "detection_auc"
    keys = ["exact_copies", "membership_auc", "xgboost", detection]
    figures = [key_figure(key, means[key], board.real(key)) for key in keys if key in means]
    if comparison.equal_rows is not None:
        meaning = "The rows of synthetic.csv that equal a row of your table in every column but the identifiers."
        count, of = f"{comparison.equal_rows:,}", f"Of {comparison.released_rows:,} rows"
        figures[0] = KeyFigure("Equal to a real row", count, of, meaning)
    return figures


def _choice(findings: Findings, recommendation: Recommendation) -> Section:
    run, choice = findings.run, recommendation.choice
    reasons = [reason for reason in recommendation.reasons if not reason.startswith((CAUTION, VERDICT))]
    section = Section("Why this generator?" if choice else "What was tried", findings=reasons if choice else [])
    if findings.boards:
        caption = f"{frontier.reading(run)} A line, or a generator that lost early, may rest on the first seed alone."
        caption += " The ring marks the recommended checkpoint." * bool(choice)
        everyone = run.only(findings.boards[-1].means.index, run.manifest.datasets)
        plot = frontier.mean_frontier(everyone, chosen=choice.generator if choice else None)
        section.figure("frontier", "Quality against privacy", caption, plot, folder=".")
        for board in findings.boards:
            title = "Leaderboard" if board.seeds == run.seeds else "Every generator on the first seed"
            Tables(run, board).add(section, "", title, fold=False)
        tables = Tables(run, findings.boards[0])
        for title, keys in (FURTHER | VIEWS).values():
            tables.add(section, "", title, keys)
    return section


def _column_plot(columns: list[ColumnSummary], colour: str) -> Plot:
    plot = Plot(
        Axis("Rows (%)"), NAMES, {REAL_ROWS: Style("#aab1ba", "square"), "synthetic.csv": Style(colour, "square")}
    )
    for column in columns:
        for series, shares in zip(plot.styles, (column.real, column.synthetic), strict=True):
            plot.add("bars", x=[100 * share for share in shares], y=column.bins, series=series, panel=column.name)
    return plot


def _columns(columns: list[ColumnSummary], colour: str) -> Section:
    section = Section("Real against synthetic columns")
    caption = f"The share of the rows in each bin. A label of fewer than {ENOUGH_PEOPLE} people is not shown."
    for start in range(0, len(columns), COLUMNS_A_FIGURE):
        some = columns[start : start + COLUMNS_A_FIGURE]
        title = "Each column" if some == columns else f"Columns {start + 1} to {start + len(some)}"
        section.figure("", title, caption, _column_plot(some, colour), fold=start > 0)
    return section


def _table(entry: DatasetEntry, comparison: Comparison) -> Section:
    measure = "AUC" if entry.task == "classification" else "R²"
    line = f"It has {entry.rows:,} rows and {entry.columns:,} columns. "
    line += f"Its target is {entry.target}, and predictions of it are scored by {measure}."
    section, kinds = Section("Your table", findings=[line]), pd.Series(comparison.kinds, dtype=str)
    section.notes("What was done with it", [note for note in comparison.notes if not note.startswith(RULE)])
    section.notes(
        "Its rules, and how often the rows break them",
        [note for note in comparison.notes if note.startswith(RULE)],
        fold=True,
    )
    read = (f"Read as {kind}: {listed(names.index)}." for kind, names in kinds.groupby(kinds))
    section.notes("How its columns were read", read, fold=True)
    return section


def comparison_page(findings: Findings) -> Page:
    run, recommendation, comparison = findings.run, findings.recommendation, findings.run.manifest.comparison
    assert recommendation and comparison
    answer, figures, exposed = [recommendation.headline, *recommendation.reasons], [], []
    if choice := recommendation.choice:
        cautions = [reason for reason in recommendation.reasons if reason.startswith(CAUTION)]
        answer = [HEADLINES[choice.verdict.outcome], " ".join([recommendation.headline, *cautions])]
        figures = _key_figures(choice, Board(run, findings.boards[0]), comparison)
        exposed = list(_exposed(choice, comparison))
    colour = generator_styles(run)[choice.generator].colour if choice else BLUE
    (entry,) = run.manifest.datasets.values()
    sections = [_choice(findings, recommendation), _columns(comparison.columns, colour), _table(entry, comparison)]
    return Page(
        "Comparison of generators",
        run.manifest.title,
        answer,
        [*(section for section in sections if section.exhibits), *gaps.sections({"": findings})],
        tone=TONES[choice.verdict.outcome if choice else "leaks"],
        key_figures=figures,
        caveats=exposed,
        caveats_title="What is still exposed",
        method=method(run),
        generators=generator_styles(run),
    )
