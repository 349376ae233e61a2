"""Each tuned generator beside its default, on test rows that the search never saw."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from tabfrontier.analyses.exhibits.display import TITLES, difference, percent, signed
from tabfrontier.analyses.exhibits.section import Section
from tabfrontier.analyses.exhibits.text_tables import TextTable
from tabfrontier.analyses.load.run_tables import JOB, RunTables
from tabfrontier.analyses.stats.leaderboard import half_width, is_clearly_positive, mean_of_all
from tabfrontier.analyses.stats.leads import unit_of_leads
from tabfrontier.analyses.stats.results import Results
from tabfrontier.bench.runs.records.tuning import Search, Tuning
from tabfrontier.bench.support.wording import listed

MERIT, LEAKS, PARTS = "merit", "leaks", ["xgboost", "whole_table", "strong_detection_auc"]
GAIN, LOSS = "Tuning clearly helps {}.", "Tuning clearly harms {}."
UNCLEAR = "For {}, the change may be chance."
NO_INTERVAL = "For {}, there are too few splits for an interval."
NO_MEAN = "For {}, some jobs gave no scores, so there is no mean."


@dataclass(frozen=True)
class Tuned:
    name: str
    run: RunTables
    searches: list[Search]
    default: pd.DataFrame
    tuned: pd.DataFrame
    """Both have one row a search."""

    @property
    def changes(self) -> pd.DataFrame:
        return (self.tuned - self.default).groupby(unit_of_leads(self.run)).agg(mean_of_all)


def _beside_default(run: RunTables, tuning: Tuning) -> Tuned:
    """A search without a winner leaves its user with the default, so that every mean covers the same splits."""
    run = run.reselected(tuning.selection)
    name, label = (list(run.manifest.generators)[position] for position in (0, -1))
    scores = run.selected.assign(**{MERIT: [tuning.selection.merit(row) for _, row in run.selected.iterrows()]})
    scores = scores.set_index(JOB).reindex(columns=[MERIT, LEAKS, *PARTS])
    default, tuned = (
        scores.reindex([(each.dataset, name if each.winner is None else wanted, each.seed) for each in tuning.searches])
        for wanted in (name, label)
    )
    return Tuned(name, run, tuning.searches, default.droplevel("generator"), tuned.droplevel("generator"))


def tuned_generators(results: Results) -> Iterator[Tuned]:
    for name, tuning in results.tunings.items():
        run = results.runs.get(name, results.main).run
        # A later `run` into the same folder leaves the search's file behind.
        if next(iter(run.configurations.values()), None) == tuning.generator:
            yield _beside_default(run, tuning)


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
    section = Section("Does tuning help?", tuning.scale, [" ".join(_findings(found))])
    caption = (
        f"Percent on test rows of {listed(run.manifest.datasets)}. Each search had {60 * tuning.minutes:,g} processor "
        f"seconds to find {run.selection} on validation rows, and the score is that criterion. Changes are paired by "
        f"split, with 95% intervals over the {unit_of_leads(run)}s. A search with no winner counts as the default."
    )
    section.table("tuning", "Default beside tuned", caption, TextTable.of_rows(list(map(summary_row, found))))
    searches = TextTable.of_rows([row for each in found for row in _search_rows(each)])
    section.table("tuning-searches", "Each search", "Percent on test rows.", searches, fold=True)
    yield section
