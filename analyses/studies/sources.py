"""The study that joins the two papers: does a realistic prior make a better generator?"""

from collections.abc import Iterator

import pandas as pd

from tabfrontier.analyses.exhibits.display import TITLES, difference, percent
from tabfrontier.analyses.exhibits.plot import Axis, Plot
from tabfrontier.analyses.exhibits.section import Section
from tabfrontier.analyses.exhibits.styles import DASHED, DOTTED, source_styles
from tabfrontier.analyses.exhibits.text_tables import TextTable
from tabfrontier.analyses.load.prior_study import Study
from tabfrontier.analyses.load.run_tables import seeds_text
from tabfrontier.analyses.stats.leaderboard import is_clearly_positive
from tabfrontier.analyses.stats.results import MATCHED, Results
from tabfrontier.analyses.studies.ablations import effect
from tabfrontier.bench.studies.sources import REAL_TABLES, SHIPPED, UNTRAINED
from tabfrontier.bench.studies.suite import SOURCES
from tabfrontier.bench.support.wording import listed

KEYS = ["xgboost", "whole_table", "detection_auc", "dcr_overfit", "membership_auc"]
PLACES = {"auc": "Source's AUC against real tables (%)", "covered": "Real tables that it covers (%)"}
REFERENCES = {UNTRAINED: DOTTED, SHIPPED: DASHED}
PAIRS = [
    *(("matched", base) for base in ("tabicl", "matched-ablated")),
    *(("almanac", base) for base in ("tabicl", "matched")),
    *((REAL_TABLES, base) for base in ("matched", "almanac")),
]
"""Each sets a source against a less realistic one."""


def places(study: Study) -> dict[str, dict[str, float]]:
    """Each prior against the first corpus. Real tables are one half of it against the other."""
    found: dict[str, dict[str, float]] = {}
    for each in study.headline:
        if study.manifest.sources[each.b].prior is None:
            name, summary = REAL_TABLES if each.a == each.b else each.a, each.summary()
            found.setdefault(name, {"auc": 100 * summary["auc"], "covered": 100 * summary["b_covered_by_a"]})
    return found


def _plot(per_seed: pd.DataFrame, placed: dict[str, dict[str, float]], place: str) -> Plot:
    styles = {**source_styles({name: name != REAL_TABLES for name in placed}), **REFERENCES}
    plot = Plot(Axis(PLACES[place]), Axis("Percent"), styles, height=140)
    for key in KEYS:
        for name, found in placed.items():
            values, own = 100 * per_seed.loc[name][key], {"x": found[place], "series": name, "panel": TITLES[key]}
            plot.add("rules", y=values.min(), y2=values.max(), **own).add("points", y=values.mean(), **own)
        for name in per_seed.index.unique("generator").intersection(list(REFERENCES)):
            plot.add("rules", y=100 * per_seed.loc[name][key].mean(), series=name, panel=TITLES[key])
    return plot


def _verdict(changes: pd.DataFrame) -> str:
    sides: dict[str, list[str]] = {"better": [], "worse": []}
    for key in KEYS:
        gain = changes[key] if TITLES[key].endswith("↑") else -changes[key]
        for word, towards in (("better", gain), ("worse", -gain)):
            if is_clearly_positive(towards):
                sides[word].append(f"{TITLES[key][:-2]} ({difference(changes[key])} points)")
    clauses = [f"{word} in {listed(metrics)}" for word, metrics in sides.items() if metrics]
    return ", and ".join(clauses) or "not measurably different"


def _against_no_pretraining(changes: dict[str, pd.DataFrame]) -> list[str]:
    """A source can beat another and still be worth nothing."""
    useful = [name for name, found in changes.items() if is_clearly_positive(found["xgboost"])]
    subject = f"pretraining on {listed(useful, 'or')} gives" if useful else "no source gives"
    return [f"At this budget, {subject} clearly more useful rows than no pretraining does."] * bool(changes)


def sections(results: Results) -> Iterator[Section]:
    if (run := results.ranked(SOURCES)) is None:
        return
    names = results.listed_order(SOURCES)
    known = places(results.priors[MATCHED]) if MATCHED in results.priors else {}
    placed = {name: known[name] for name in names if name in known}
    per_seed = run.scores.groupby(["generator", "seed"])[KEYS].mean()
    pairs = PAIRS + [(name, base) for base in REFERENCES for name in names if name not in REFERENCES]
    effects = {pair: effect(run, *pair) for pair in pairs if set(pair) <= set(names)}
    lines = _against_no_pretraining({name: found for (name, base), found in effects.items() if base == UNTRAINED})
    lines += [
        f"Pretrained on {name} in place of {base}, DiffICL is {_verdict(found)}."
        for (name, base), found in effects.items()
        if base not in REFERENCES
    ]
    if len(run.manifest.datasets) < 2:
        lines = ["One dataset gives no interval, so no source of pretraining tables can be told from another."]
    section = Section("Does a realistic prior make a better generator?", run.manifest.scale, lines)
    caption = (
        f"Percent on test rows, over {len(run.manifest.datasets)} datasets and {seeds_text(run.seeds)} of "
        f"pretraining, with every row as context and no target head. The references, {UNTRAINED} and {SHIPPED}, are "
        "the network with no pretraining and with the released weights."
    )
    if placed:
        title = "The generator against its source's realism"
        plots = [_plot(per_seed, placed, place) for place in PLACES]
        section.figure("sources", title, f"{caption} A whisker spans the seeds.", *plots, fold=True)

    titles = [TITLES[key] for key in KEYS]
    realism = {name: [f"{place['auc']:.1f}", f"{place['covered']:.1f}"] for name, place in placed.items()}
    rows = [[name, *realism.get(name, ["", ""]), *map(percent, per_seed.loc[name].mean())] for name in names]
    section.table("sources", "Each source", caption, TextTable(["Source", *PLACES.values(), *titles], rows))

    rows = [[*pair, *found[KEYS].apply(difference)] for pair, found in effects.items()]
    table = TextTable(["Source", "Against", *titles], rows)
    caption = "Points, paired by split, with 95% intervals over the datasets and no correction for their number."
    section.table("source-effects", "Differences between sources", caption, table, fold=True)
    yield section
