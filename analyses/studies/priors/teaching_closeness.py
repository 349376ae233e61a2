"""The question that "Mind the Gap?" leaves open: does a prior that is closer to real tables teach more?"""

from collections.abc import Iterator

import pandas as pd

from tabfrontier.analyses.exhibits.display import percent
from tabfrontier.analyses.exhibits.plot import Axis, Plot
from tabfrontier.analyses.exhibits.section import Section
from tabfrontier.analyses.exhibits.styles import GREY, Style, source_styles
from tabfrontier.analyses.exhibits.text_tables import TextTable
from tabfrontier.analyses.load.teaching import Teaching
from tabfrontier.analyses.stats.teaching import MEASURES, UNTAUGHT_AUC, Interval, closeness_frame, rank_correlation
from tabfrontier.bench.support.wording import listed

SETS = {"full": "the paper's features", "structure": "structure"}
SETTING = "a searched setting"


def _correlations(frame: pd.DataFrame, feature_set: str) -> dict[str, Interval | None]:
    return {measure: rank_correlation(-frame[feature_set], frame[measure]) for measure in MEASURES}


def _text(found: Interval | None) -> str:
    return f"{found.value:+z.2f} [{found.low:+z.2f}, {found.high:+z.2f}]" if found else "n/a"


def _groups(frame: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Settings of one prior are not independent cases, so there is also a group without them."""
    different = frame[frame["role"] != "setting"]
    return {"different sources": different} | ({"sources and settings": frame} if len(different) < len(frame) else {})


def verdict(frame: pd.DataFrame, feature_set: str) -> str:
    """It needs both measures, with and without the settings."""
    found = [each for some in _groups(frame).values() for each in _correlations(some, feature_set).values()]
    if all(each and each.low > 0 for each in found):
        return "closer sources teach more"
    if all(each and each.high < 0 for each in found):
        return "closer sources teach less"
    return "it is inconclusive whether closer sources teach more"


def finding(frame: pd.DataFrame) -> str:
    sets_by_verdict: dict[str, list[str]] = {}
    for feature_set, title in SETS.items():
        sets_by_verdict.setdefault(verdict(frame, feature_set), []).append(f"on {title}")
    sentences = (f"Judged {listed(titles)}, {found}." for found, titles in sets_by_verdict.items())
    return " ".join(sentences)


def correlation_table(frame: pd.DataFrame) -> TextTable:
    return TextTable.of_rows(
        [
            {"Over": f"{len(some)} {group}", "Closeness on": title}
            | {f"With {MEASURES[measure]}": _text(each) for measure, each in _correlations(some, feature_set).items()}
            for group, some in _groups(frame).items()
            for feature_set, title in SETS.items()
        ]
    )


def _scatter(frame: pd.DataFrame, measure: str) -> Plot:
    is_setting = frame["role"] == "setting"
    styles = {**source_styles(frame.loc[~is_setting, "role"].ne("corpus").to_dict()), SETTING: Style(GREY, "diamond")}
    plot = Plot(Axis("Told from real tables (AUC, %)"), Axis(f"The predictor's {MEASURES[measure]} (%)"), styles)
    series = frame.index.where(~is_setting, SETTING)
    for feature_set, title in SETS.items():
        x, y = 100 * frame[feature_set], 100 * frame[measure]
        plot.add("points", x=x, y=y, series=series, note=frame.index.where(is_setting, ""), panel=f"On {title}")
    return plot


def sections(study: Teaching) -> Iterator[Section]:
    if (frame := closeness_frame(study, list(SETS))).empty:
        return
    has_verdict = any(_correlations(frame, "full").values())
    question = "Does closeness to real tables predict what a prior teaches?"
    section = Section(question if has_verdict else "How close is each source to real tables?")
    if has_verdict:
        section.findings.append(finding(frame))
        about = (
            "Spearman's correlation, with its 95% interval. It is positive if closer sources teach more. Controls are "
            "left out. Settings of one prior are not independent cases, so with them the intervals are too narrow, "
            "and a verdict must also hold without them."
        )
        taught = frame[frame["auc"] >= UNTAUGHT_AUC]
        if untaught := len(frame) - len(taught):
            about += f" In so short a training, {untaught} of the {len(frame)} taught nothing at all."
        section.table("closeness-correlations", "Closeness and teaching", about, correlation_table(frame))
        about = "Sources on the left are harder to tell from the exam's tables."
        about += " Those that taught nothing are left out." * bool(untaught)
        section.figure("closeness", "Each source", about, *(_scatter(taught, measure) for measure in MEASURES))
    titles = {name: f"Told apart on {title} (%)" for name, title in SETS.items()}
    titles |= {measure: f"The predictor's {title} (%)" for measure, title in MEASURES.items()}
    about = (
        f"The AUC of telling each source's tables from the exam's {len(study.manifest.tables)}. With so few tables it "
        "is lower, and less sure, than in a prior study."
    )
    table = TextTable.of_frame(frame[list(titles)].rename(columns=titles), ["Source"], percent)
    section.table("closeness", "Each source's closeness", about, table, fold=has_verdict)
    yield section
