"""What `score` found, as text for the terminal and the page alike."""

import math
from typing import TYPE_CHECKING

from tabfrontier.analyses.exhibits.text_tables import TextTable
from tabfrontier.bench.metrics.catalogue import METRICS, PRIVACY, Metric

if TYPE_CHECKING:
    from tabfrontier.bench.metrics.assessment import Assessment

HEADLINES = {
    "no-leak-found": "No leak was found",
    "leaks": "These rows leak: do not share them",
    "inconclusive": "It is not known whether these rows are safe to share",
}
MAIN_QUALITY = tuple(
    METRICS[key] for key in ("xgboost", "whole_table", "coefficient_overlap", "broken_rules", "strong_detection_auc")
)
TERMINAL_RULES = 5


def _figure(metric: Metric, value: float | None) -> str:
    if value is None:
        return ""
    if math.isnan(value):
        return "n/a"
    return f"{value:,.0f}" if metric.is_count else f"{value:z.1%}"


def figures(found: "Assessment", metrics: tuple[Metric, ...], with_meaning: bool = False) -> TextTable:
    rows = [
        [
            metric.heading,
            _figure(metric, found.scores[metric.key]),
            _figure(metric, metric.of_real_rows(found.scores)),
            *[metric.meaning] * with_meaning,
        ]
        for metric in metrics
        if metric.key in found.scores
    ]
    return TextTable(["Measure", "Synthetic", "Real rows", *["Meaning"] * with_meaning], rows, is_prose=with_meaning)


def exposed_summary(found: "Assessment") -> str:
    if found.verdict.has_signs:
        return "The most exposed training rows"
    return "The most exposed training rows (some rows always come first, and this alone is no leak)"


def rules(found: "Assessment") -> TextTable:
    rows = [[each.rule, f"{each.synthetic:.1%}", f"{each.real:.1%}"] for each in found.rules]
    return TextTable(["Rule", "Synthetic", "Real rows"], rows, is_prose=True)


def verdict_lines(found: "Assessment") -> list[str]:
    outcome = found.verdict.outcome
    return [f"Verdict: {outcome}. {HEADLINES[outcome]}.", *(f"  {reason}" for reason in found.verdict.reasons)]


def terminal_lines(found: "Assessment") -> list[str]:
    lines = [*verdict_lines(found), "", *figures(found, PRIVACY + MAIN_QUALITY).aligned()]
    if found.exposed:
        lines += ["", f"{exposed_summary(found)}:"]
        for each in found.exposed[: None if found.verdict.has_signs else 3]:
            where = "" if each.synthetic is None else f" (synthetic line {each.synthetic})"
            lines.append(f"  line {each.training}: {each.why}{where}")
    if broken := [each for each in found.rules if each.synthetic]:
        lines += ["", f"Rules that the synthetic rows break ({len(broken)} of {len(found.rules)}):"]
        lines += [
            f"  {each.synthetic:6.1%} (real rows {each.real:.1%})  {each.rule}" for each in broken[:TERMINAL_RULES]
        ]
        lines += ["  The report, with --out, lists them all."] * (len(broken) > TERMINAL_RULES)
    return lines + [""] * bool(found.notes) + found.notes
