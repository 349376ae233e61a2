"""Each tuned generator beside its default and the leaderboard, on test rows that the search never saw."""

import json
from collections.abc import Iterator

import pandas as pd

from tabfrontier.analyses.exhibits.display import TITLES, difference, percent, signed
from tabfrontier.analyses.exhibits.section import Section
from tabfrontier.analyses.exhibits.text_tables import TextTable
from tabfrontier.analyses.stats.leaderboard import half_width, is_clearly_positive, mean_of_all
from tabfrontier.analyses.stats.leads import unit_of_leads
from tabfrontier.analyses.stats.results import Results
from tabfrontier.analyses.stats.tuned import LEAKS, MERIT, PARTS, Placed, Tuned, on_leaderboard, tuned_generators
from tabfrontier.bench.runs.records.tuning import Search
from tabfrontier.bench.support.wording import listed

GAIN, LOSS = "Tuning clearly helps {}.", "Tuning clearly harms {}."
UNCLEAR = "For {}, the change may be chance."
NO_INTERVAL = "For {}, there are too few splits for an interval."
NO_MEAN = "For {}, some jobs gave no scores, so there is no mean."


def _standing(change: pd.Series) -> str:
    if change.isna().any():
        return NO_MEAN
    if pd.isna(half_width(change)):
        return NO_INTERVAL
    return GAIN if is_clearly_positive(change) else LOSS if is_clearly_positive(-change) else UNCLEAR


def _findings(found: list[Tuned]) -> Iterator[str]:
    """One sentence for all the generators that fare alike."""
    for standing in (GAIN, LOSS, UNCLEAR, NO_INTERVAL, NO_MEAN):
        if alike := [each.name for each in found if _standing(each.changes[MERIT]) == standing]:
            yield standing.format(listed(alike))


def summary_row(each: Tuned) -> dict[str, str]:
    tried = sorted({pick(search.settings_tried for search in each.searches) for pick in (min, max)})
    return {
        "Generator": each.name,
        "Settings tried": " to ".join(map(str, tried)),
        "Default": percent(mean_of_all(each.default[MERIT])),
        "Tuned": percent(mean_of_all(each.tuned[MERIT])),
        "Change": difference(each.changes[MERIT]),
        "Default leaks ↓": percent(mean_of_all(each.default[LEAKS])),
        "Tuned leaks ↓": percent(mean_of_all(each.tuned[LEAKS])),
    } | {f"Change in {TITLES[key]}": difference(each.changes[key]) for key in PARTS}


def leaderboard_row(each: Placed) -> dict[str, str]:
    return {
        "Generator": each.tuning.name,
        "Tuned": percent(mean_of_all(each.tuning.tuned[MERIT])),
        "On the leaderboard": percent(mean_of_all(each.own)),
        "Tuned minus that": difference(each.tuning.gain_over(each.own)),
        "Leader": f"{each.leader.name}, {percent(mean_of_all(each.leader))}",
        "Tuned minus the leader": difference(each.tuning.gain_over(each.leader)),
    }


def lead_findings(placed: list[Placed]) -> Iterator[str]:
    """Whether a lead lasts once the rivals are tuned."""
    rivals = [each for each in placed if each.own.name != each.leader.name]
    for name, leader in {each.leader.name: each.leader for each in rivals}.items():
        gains = {each.tuning.name: each.tuning.gain_over(each.leader) for each in rivals if each.leader.name == name}
        close = [rival for rival, gain in gains.items() if not is_clearly_positive(-gain)]
        standing = f"not clearly above tuned {listed(close)}" if close else "clearly above every tuned rival"
        score = percent(mean_of_all(leader))
        yield f"On these splits, the leader, {name}, scores {score} with no search. That is {standing}."


def _options(search: Search) -> str:
    if search.winner is None:
        return "no winner"
    chosen = search.trials[search.winner].chosen
    rounded = {name: float(f"{value:.3g}") if isinstance(value, float) else value for name, value in chosen.items()}
    return ", ".join(f"{name}={json.dumps(value)}" for name, value in rounded.items()) or "the default"


def _search_rows(each: Tuned) -> Iterator[dict[str, object]]:
    for search, default, tuned in zip(each.searches, each.default[MERIT], each.tuned[MERIT], strict=True):
        yield {
            "Generator": each.name,
            "Dataset": search.dataset,
            "Seed": search.seed,
            "Settings tried": search.settings_tried,
            "Default": percent(default),
            "Tuned": percent(tuned),
            "Change": signed(tuned - default),
            "Winner": _options(search),
        }


def sections(results: Results) -> Iterator[Section]:
    if not (found := list(tuned_generators(results))):
        return
    run, tuning = found[0].run, next(iter(results.tunings.values()))
    placed = list(on_leaderboard(found, results.main))
    section = Section("Does tuning help?", tuning.scale, [" ".join(_findings(found)), *lead_findings(placed)])
    caption = (
        f"Percent on test rows of {listed(run.manifest.datasets)}. Each search had {60 * tuning.minutes:,g} processor "
        f"seconds to find {run.selection} on validation rows, and the score is that criterion. Changes are paired by "
        f"split, with 95% intervals over the {unit_of_leads(run)}s. A search with no winner counts as the default."
    )
    section.table("tuning", "Default beside tuned", caption, TextTable.of_rows(list(map(summary_row, found))))
    if placed:
        caption = (
            "Percent on the same splits. The leaderboard may give a generator other settings and more steps than its "
            "default has here, so a gain over the default need not raise its place."
        )
        rows = TextTable.of_rows(list(map(leaderboard_row, placed)))
        section.table("tuning-leaderboard", "Tuned beside the leaderboard", caption, rows)
    searches = TextTable.of_rows([row for each in found for row in _search_rows(each)])
    section.table("tuning-searches", "Each search", "Percent on test rows.", searches, fold=True)
    yield section
