"""What a search for useful options tried, and how much of its gain was left on other tables."""

from collections.abc import Iterator

from tabfrontier.analyses.exhibits.display import percent
from tabfrontier.analyses.exhibits.plot import Axis, Plot
from tabfrontier.analyses.exhibits.section import Section
from tabfrontier.analyses.exhibits.styles import BLUE, GREY, ORANGE, Style
from tabfrontier.analyses.exhibits.text_tables import TextTable
from tabfrontier.analyses.load.teaching import Source, Teaching
from tabfrontier.analyses.stats.teaching import MEASURES, Interval, difference, in_points
from tabfrontier.analyses.studies.priors.searches import options_text
from tabfrontier.bench.runs.records.teaching import SearchRecord, Trial
from tabfrontier.bench.support.wording import counted

STYLES = {"finalist": Style(ORANGE, "star"), "finished": Style(BLUE), "pruned": Style(GREY, is_hollow=True)}
SCORE = "Mean of AUC and R² (%)"


def _fate(search: SearchRecord, trial: Trial) -> str:
    return "finalist" if trial.number in search.finalists else "pruned" if trial.is_pruned else "finished"


def gains_of(study: Teaching, source: Source) -> dict[str, Interval]:
    return {title: gain for name, title in MEASURES.items() if (gain := difference(study, source, study.first, name))}


def gains_text(gains: dict[str, Interval]) -> str:
    return " and ".join(f"{in_points(each)} points of {title}" for title, each in gains.items())


def _confirmation(study: Teaching, trial: Trial) -> str:
    if (source := study.sources.get(trial.label)) is None:
        return f"The predictors of {trial.label} failed."
    gains = gains_of(study, source)
    is_better, is_worse = any(each.low > 0 for each in gains.values()), any(each.high < 0 for each in gains.values())
    verdict = "not clearly better or worse" if is_better == is_worse else "better" if is_better else "worse"
    return (
        f"On other tables and with other seeds, {trial.label} is {verdict} than {study.first.label}: "
        f"{gains_text(gains)}. Its options: {options_text(trial.options)}."
    )


def lines(study: Teaching) -> list[str]:
    if not (search := study.search):
        return []
    settings, pruned = search.configuration, sum(trial.is_pruned for trial in search.trials)
    about = (
        f"{counted(len(search.trials), 'trial')} of {settings['prior']['use']}, of up to "
        f"{settings['preset']['steps']:,} steps each, were scored on {search.tables} tables of the exam {search.exam}, "
        f"and {pruned} were pruned."
    )
    if settings["closeness"]:
        about += " A second objective was a low AUC against real tables, on the paper's features."
    return [*(_confirmation(study, search.trials[number]) for number in search.finalists), about]


def _plots(search: SearchRecord) -> list[Plot]:
    curves = Plot(Axis("Steps", "log"), Axis(SCORE), STYLES)
    trade_off = Plot(Axis("Told from real tables (AUC, %)"), Axis(SCORE), STYLES)
    for trial in search.trials:
        steps, scores = [point.step for point in trial.curve], [100 * point.score for point in trial.curve]
        where = {"series": _fate(search, trial), "note": trial.label}
        curves.add("thin lines", x=steps, y=scores, line=trial.label, **where)
        curves.add("points", x=steps[-1], y=scores[-1], **where)
        if trial.closeness and not trial.is_pruned:
            trade_off.add("points", x=100 * trial.closeness.auc, y=scores[-1], **where)
    return [curves, trade_off]


def _row(search: SearchRecord, trial: Trial) -> dict[str, object]:
    row = {"Trial": trial.number + 1, "Fate": _fate(search, trial), "Steps": trial.curve[-1].step}
    closeness = {"Told from real tables (%)": percent(trial.closeness.auc)} if trial.closeness else {}
    return row | {SCORE: percent(trial.score)} | closeness | {"Options": options_text(trial.options)}


def sections(study: Teaching) -> Iterator[Section]:
    if search := study.search:
        section = Section("Can a prior be tuned to teach more?", findings=lines(study))
        about = "A trial is pruned when it is below the median of the finished ones at the same step."
        section.figure("teaching-search", "The trials", about, *_plots(search))
        table = TextTable.of_rows([_row(search, trial) for trial in search.trials])
        section.table("teaching-trials", "Every trial", "A pruned trial has its last score.", table, fold=True)
        yield section
