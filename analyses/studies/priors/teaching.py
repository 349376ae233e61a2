"""What each source of tables teaches a predictor, as a page and for the terminal."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tabfrontier.analyses.exhibits.display import listed
from tabfrontier.analyses.exhibits.page import Page
from tabfrontier.analyses.exhibits.plot import NAMES, Axis, Plot
from tabfrontier.analyses.exhibits.section import KeyFigure, Section
from tabfrontier.analyses.exhibits.styles import DASHED, DOTTED, GREY, Style, Styles, source_styles
from tabfrontier.analyses.exhibits.text_tables import TextTable
from tabfrontier.analyses.load.teaching import Source, Teaching
from tabfrontier.analyses.stats.teaching import MEASURES, UNTAUGHT_AUC, difference, in_points, mean_score, ranked
from tabfrontier.analyses.studies.priors import teaching_closeness, teaching_search
from tabfrontier.bench.priors.teaching.baselines import BASELINES
from tabfrontier.bench.priors.teaching.episodes import SHAPE
from tabfrontier.bench.priors.teaching.teachers import ROWS, WIDTHS
from tabfrontier.bench.support.wording import counted

PAGE = "teaching.html"
INTERVALS = "Differences are in points, with 95% intervals that are paired by table"


def _row(study: Teaching, source: Source) -> dict[str, str]:
    label = source.label + " (control)" * (source.role == "control")
    row = {"Source": label, "Seeds": "" if source.role == "baseline" else str(len(source.records))}
    for measure, title in MEASURES.items():
        mean, against = mean_score(source, measure), difference(study, source, study.first, measure)
        row[f"{title} (%)"] = "n/a" if mean is None else f"{100 * mean:.2f}"
        row[f"{title} against {study.first.label}"] = "" if source is study.first else in_points(against)
    return row


def score_table(study: Teaching) -> TextTable:
    return TextTable.of_rows([_row(study, each) for each in ranked(study)])


def caption(study: Teaching) -> str:
    has_seeds = any(len(each.records) > 1 for each in study.sources.values())
    seeds = " and allow for the luck of seeds" if has_seeds else ". With one seed, they leave out the luck of training"
    return f"Means over {len(study.manifest.tables)} real tables of the exam {study.manifest.exam}. {INTERVALS}{seeds}."


def _standing(study: Teaching, measure: str, rivals: list[Source]) -> str:
    groups: dict[str, list[str]] = {"above": [], "below": [], "not told apart from": []}
    for rival in rivals:
        if lead := difference(study, study.first, rival, measure):
            groups["above" if lead.low > 0 else "below" if lead.high < 0 else "not told apart from"].append(rival.label)
    parts = [f"{where} {listed(labels)}" for where, labels in groups.items() if labels]
    return f"In {MEASURES[measure]} it is {'; '.join(parts)}." if parts else ""


def answer(study: Teaching) -> list[str]:
    if study.first.scores("auc").mean() < UNTAUGHT_AUC:
        return [
            f"A predictor taught by {study.first.label} learnt nothing that helps on real tables.",
            "Either its columns say nothing of each other, or their relations are too faint for so short a training.",
        ]
    means = {title: mean_score(study.first, measure) for measure, title in MEASURES.items()}
    figures = listed(f"an {title} of {mean:z.1%}" for title, mean in means.items() if mean is not None)
    rivals = [each for each in ranked(study) if each is not study.first and each.role != "control"]
    rivals = [each for each in rivals if study.search or each.role != "setting"]
    return [
        f"A predictor taught by {study.first.label} has {figures} on real tables that it never saw.",
        " ".join(_standing(study, measure, rivals) for measure in MEASURES).strip(),
    ]


def summary(study: Teaching) -> dict[str, Any]:
    """For --json: the first source's figures, and every other's with the first's lead over it."""

    def figures(source: Source) -> dict[str, Any]:
        curves = [[point.model_dump() for point in each.curve] for each in source.records if each.curve]
        return {measure: mean_score(source, measure) for measure in MEASURES} | {"curves": curves}

    def lead(source: Source) -> dict[str, Any]:
        found = {measure: difference(study, study.first, source, measure) for measure in MEASURES}
        return {f"{measure}_lead": each and each._asdict() for measure, each in found.items()}

    others = {label: figures(each) | lead(each) for label, each in study.sources.items() if each is not study.first}
    about = {"source": study.first.label, "exam": study.manifest.exam, "tables": len(study.manifest.tables)}
    return about | figures(study.first) | {"against": others}


def _differences(study: Teaching, sources: list[Source]) -> Plot:
    plot = Plot(Axis(f"Against {study.first.label} (points)"), NAMES, {"zero": Style(GREY)}, has_legend=False)
    for measure, title in MEASURES.items():
        for source in (each for each in sources if each is not study.first):
            if found := difference(study, source, study.first, measure):
                value, low, high = 100 * np.array(found)
                plot.add("rules", x=low, x2=high, y=source.label, panel=title)
                plot.add("points", x=value, y=source.label, panel=title)
        plot.add("rules", x=0, series="zero", panel=title)
    return plot


def _curves(sources: list[Source]) -> Plot:
    teachers = [each for each in sources if each.role != "baseline"]
    styles: Styles = source_styles({each.label: each.role != "corpus" for each in teachers})
    lines = dict(zip(BASELINES.values(), (DASHED, DOTTED), strict=True))
    plot = Plot(Axis("Steps", "log"), Axis("Score (%)"), {**styles, **lines})
    for measure, title in MEASURES.items():
        for source in sources:
            if (mean := mean_score(source, measure)) is None:
                continue
            where = {"series": source.label, "panel": title}
            if source.role == "baseline":
                plot.add("rules", y=100 * mean, **where)
            else:
                steps = [point.step for point in source.records[0].curve]
                means = 100 * np.mean([[getattr(point, measure) for point in each.curve] for each in source.records], 0)
                plot.add("lines", x=steps, y=means, **where).add("points", x=steps, y=means, **where)
    return plot


def _scores(study: Teaching) -> Section:
    section = Section("What does each source teach?")
    section.table("teaching", "Scores on real tables", caption(study), score_table(study))
    shown = [each for each in ranked(study) if each.role != "control" and (study.search or each.role != "setting")]
    about = f"{caption(study)} Controls are only in the table."
    section.figure("teaching-differences", f"Against {study.first.label}", about, _differences(study, shown))
    about = "The mean over seeds. The learning rate falls to 0 by the last step, so a shorter run would end higher."
    section.figure("teaching-curves", "The learning curve", about, _curves(shown))
    section.notes("Failures", study.failures)
    section.notes("Tables left out", (f"{name}: {why}" for name, why in study.manifest.left_out.items()), fold=True)
    return section


def _method(study: Teaching) -> Iterator[str]:
    preset = study.manifest.preset
    yield (
        f"For each seed, a source gives up to {preset['tables']:,} tables of {ROWS} rows. A prior is asked for "
        f"{WIDTHS[0]} to {WIDTHS[-1]} columns. A predictor with {preset['layers']} layers of width {preset['width']} "
        f"is trained on them for {preset['steps']:,} steps of {preset['batch']} episodes."
    )
    yield (
        f"An episode has {SHAPE.context} labelled rows, {SHAPE.queries} rows to predict, and up to {SHAPE.columns} "
        "inputs. Its target is the table's own, if the table names one that suits the task, and otherwise any column. "
        "For classification, a number is cut at a random quantile, and categories fall at random into two classes. For "
        "regression, a number becomes its normal scores."
    )
    yield (
        "Every model sits the same episodes of the exam. R² is against the mean of the labelled rows. The baselines "
        "are scikit-learn's forests of 100 trees, and its logistic and ridge regressions, fitted to those rows."
    )
    for label, entry in study.manifest.sources.items():
        if entry.skipped:
            yield f"{label}: {counted(entry.skipped, 'table')} overlapped the exam or could not be read."


def _key_figures(study: Teaching) -> Iterator[KeyFigure]:
    forest = study.sources.get(BASELINES["forest"])
    for (measure, title), task in zip(MEASURES.items(), ("two classes", "a number"), strict=True):
        if forest and (mean := mean_score(study.first, measure)) is not None:
            beside = f"A random forest: {mean_score(forest, measure):z.1%}"
            yield KeyFigure(title, f"{mean:z.1%}", beside, f"At predicting {task} from {SHAPE.context} rows.")


def teaching_page(study: Teaching) -> Page:
    small = (
        "The predictor and its tasks are small. A larger model may rank the same priors in another order, and may "
        "learn from a prior whose relations are too faint for this one."
    )
    return Page(
        "Teaching study",
        study.manifest.title,
        answer(study),
        [*teaching_search.sections(study), _scores(study), *teaching_closeness.sections(study)],
        key_figures=list(_key_figures(study)),
        key_figures_title=f"Taught by {study.first.label}",
        caveats=[*filter(None, [study.manifest.scale]), small],
        method=list(_method(study)),
    )
