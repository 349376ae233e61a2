"""The page of a benchmark: who leads and what to keep in mind, and then each study's sections."""

from collections.abc import Iterator
from importlib import import_module

from tabfrontier.analyses.exhibits.boards import CRITERION, Board
from tabfrontier.analyses.exhibits.display import difference, in_group, key_figure, seeds_of_run
from tabfrontier.analyses.exhibits.page import Page
from tabfrontier.analyses.exhibits.section import KeyFigure
from tabfrontier.analyses.exhibits.styles import generator_styles
from tabfrontier.analyses.load.run_tables import AUTO, RunTables, seeds_text
from tabfrontier.analyses.stats.findings import Findings
from tabfrontier.analyses.stats.leads import WITH_HEAD, Lead, leads, like_for_like, unit_of_leads
from tabfrontier.analyses.stats.results import Results
from tabfrontier.analyses.stats.standing import MERIT
from tabfrontier.analyses.studies import gaps
from tabfrontier.analyses.studies.quality import selection_text
from tabfrontier.bench.runs.jobs import PROTOCOL
from tabfrontier.bench.support.wording import counted, listed

STUDIES = (
    *("quality", "adult", "across_seeds", "leak_prediction", "metric_agreement", "ablations", "small_tables"),
    *("training_size", "papers_settings", "priors.summary", "sources", "tuning", "claims", "per_dataset"),
)
"""Modules of `analyses/studies`, in the order of the page."""
KEY_FIGURES = {
    False: ("overall", "xgboost", "strong_detection_auc", "leaks"),
    True: ("xgboost", "dcr_overfit", "whole_table", "detection_auc"),
}
"""By whether the selection is the paper's."""


def _headline(lead: Lead) -> str:
    if not lead.gaps:
        return f"{lead.best} has no rival here."
    if len(lead.tied) == len(lead.gaps) > 1:
        return f"{lead.best} scores highest, but cannot be told apart from any other."
    if lead.tied:
        return f"{lead.best} scores highest, but cannot be told apart from {listed(lead.tied, 'or')}."
    return f"{lead.best} leads."


def _margin(lead: Lead, score: str) -> str:
    sentence = f"{score} of {lead.merit:.1%}"
    rival, gap = next(iter(lead.gaps.items()), (None, None))
    return f"{sentence}, {difference(gap).lstrip('+')} points above {rival}" if rival else sentence


def _answer(run: RunTables, found: dict[str, Lead]) -> list[str]:
    score, unit = f"a {CRITERION.lower()}" if run.selection.is_papers else "an overall score", unit_of_leads(run)
    (title, first), *others = found.items()
    scope = f"On {counted(len(run.manifest.datasets), 'table')} and {seeds_text(run.seeds)}"
    margin = f"{scope}, {first.best} has {_margin(first, score)}."
    if " ± " in margin:
        margin += f" A lead is taken on the splits that both have, with a 95% interval over the {unit}s."
    elif unit == "seed" and first.gaps:
        margin += " That is too few seeds for a useful interval."
    rest = (f"{in_group(title, _headline(lead))} It has {_margin(lead, score)}." for title, lead in others)
    return [in_group(title, _headline(first)), margin, *rest]


def _key_figures(board: Board, name: str) -> list[KeyFigure]:
    means = board.means.loc[name].dropna()
    keys = [key for key in KEY_FIGURES[board.run.selection.is_papers] if key in means]
    return [key_figure(key, means[key], board.real(key)) for key in keys]


def _caveats(findings: Findings, board: Board, found: dict[str, Lead]) -> Iterator[str]:
    run, means = findings.ranked, board.means
    if run.protocol < PROTOCOL:
        yield f"These scores follow protocol {run.protocol}, and cannot be set beside those of protocol {PROTOCOL}."
    if headed := like_for_like(run).get(WITH_HEAD):
        head = "A target head is a separate model, fitted to the real rows, that draws the target column."
        if WITH_HEAD in found:
            yield f"{head} It can be added to any generator, so those with one are ranked apart from those without."
        else:
            merit = means.at[headed[0], MERIT]
            yield f"{head} Only {headed[0]} has one here, so its score of {merit:.1%} is not like for like."
    if AUTO in means.index and run.has_head(AUTO):
        yield (
            f"{AUTO} is the default of the synth command, which adds rules and protection to it. On small tables it "
            "takes rows from DiffICL with a head, so it counts as having one."
        )
    for best in (lead.best for lead in found.values()):
        if "leaks" in means and (share := means.at[best, "leaks"]) > 0:
            yield f"The rows of {best} leak on {share:.1%} of the splits, so check your own rows before you share them."
    top = max(lead.merit for lead in found.values())
    if gamers := [name for name in means.index if run.is_control(name) and means.at[name, MERIT] > top]:
        yield f"The ranking can be gamed: {listed(gamers)}, bad on purpose, would beat every generator ranked here."
    if later := [name for name in findings.boards[-1].means.index if name not in means.index]:
        yield f"For lack of seeds or datasets, the ranking leaves out {listed(later)}. A second table has them."
    yield "Privacy is judged by attacks and by searches for copies. To pass them is evidence, not a guarantee."


def method(run: RunTables) -> list[str]:
    return [
        "Each seed splits the rows anew into training, validation and test rows. A generator sees only the training "
        f"rows, and {run.manifest.sample_rows:,} rows are drawn from each of its checkpoints. This study has "
        f"{seeds_of_run(run)}.",
        f"{selection_text(run)} Every figure that is reported comes from the test rows.",
        "A control is a generator that is bad on purpose, to show that the measures catch it. It is never ranked.",
    ]


def benchmark_page(results: Results) -> Page:
    findings, run = results.main, results.main.run
    studies = (import_module(f"tabfrontier.analyses.studies.{name}") for name in STUDIES)
    sections = [each for study in studies for each in study.sections(results)] if findings.boards else []
    answer, figures, caveats, about = ["No generator has scores that can be ranked."], [], [], ""
    if findings.boards and (found := leads(findings.ranked)):
        board, best = Board(run, findings.boards[0]), next(iter(found.values())).best
        answer, figures = _answer(findings.ranked, found), _key_figures(board, best)
        caveats, about = list(_caveats(findings, board, found)), f"The rows of {best}"
    failed = {"": findings, **results.runs}
    return Page(
        "Benchmark",
        run.manifest.title,
        answer,
        [*sections, *gaps.sections(failed)],
        key_figures=figures,
        key_figures_title=about,
        caveats=[*[run.manifest.scale] * bool(run.manifest.scale), *caveats, *gaps.caveats(failed)],
        method=method(run),
        generators=generator_styles(run),
        datasets=list(run.manifest.datasets),
    )
