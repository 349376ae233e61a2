"""What each source of tables teaches a predictor."""

from typing import Any

from tabfrontier.analyses.exhibits.text_tables import TextTable
from tabfrontier.analyses.load.teaching import Source, Teaching
from tabfrontier.analyses.stats.teaching import MEASURES, Difference, difference, mean_score, ranked


def with_interval(found: Difference | None) -> str:
    return f"{100 * found.mean:+.2f} ± {100 * (found.high - found.mean):.2f}" if found else "n/a"


def _row(study: Teaching, source: Source) -> dict[str, str]:
    label = source.label + " (control)" * (source.role == "control")
    row = {"Source": label, "Seeds": "" if source.role == "baseline" else str(len(source.records))}
    for measure, title in MEASURES.items():
        mean, against = mean_score(source, measure), difference(study, source, study.first, measure)
        row[f"{title} (%)"] = "n/a" if mean is None else f"{100 * mean:.2f}"
        row[f"{title} less {study.first.label}'s"] = "" if source is study.first else with_interval(against)
    return row


def score_table(study: Teaching) -> TextTable:
    return TextTable.of_rows([_row(study, each) for each in ranked(study)])


def summary(study: Teaching) -> dict[str, Any]:
    """For --json: the first source's figures, and every source's with the first's lead over it."""

    def figures(source: Source) -> dict[str, Any]:
        seeds = [{"curve": [point.model_dump() for point in each.curve]} for each in source.records if each.curve]
        return {measure: mean_score(source, measure) for measure in MEASURES} | {"seeds": seeds}

    def lead(source: Source) -> dict[str, Any]:
        found = {measure: difference(study, study.first, source, measure) for measure in MEASURES}
        return {f"{measure}_lead": each and each._asdict() for measure, each in found.items()}

    others = {label: figures(each) | lead(each) for label, each in study.sources.items() if each is not study.first}
    about = {"source": study.first.label, "exam": study.manifest.exam, "tables": len(study.manifest.tables)}
    return about | figures(study.first) | {"against": others}
