"""Question 3: what each search found, how much of it was luck, and which parameters matter."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from tabfrontier.analyses.exhibits.display import percent, signed
from tabfrontier.analyses.exhibits.section import Section
from tabfrontier.analyses.exhibits.text_tables import TextTable
from tabfrontier.analyses.load.prior_study import Study
from tabfrontier.analyses.load.searches import Search
from tabfrontier.analyses.studies.priors.search_figures import MOST_DOTS, search_plots
from tabfrontier.analyses.studies.priors.tables import older_features
from tabfrontier.bench.runs.records.searches import SearchSummary

QUARTERS, FEW_VALUES = 4, 8


def importances(search: Search) -> pd.Series:
    """The share of the AUC's variance that each parameter explains alone, among the trials in which it exists."""
    shares = {}
    for name in search.trials.columns.intersection(search.summary.parameters):
        active = search.trials.dropna(subset=name)
        values, auc = active[name], active["auc"]
        is_range = pd.api.types.is_numeric_dtype(values) and values.nunique() > FEW_VALUES
        groups = pd.qcut(values, QUARTERS, duplicates="drop") if is_range else values
        means = auc.groupby(groups, observed=True).transform("mean")
        shares[name] = means.var(ddof=0) / auc.var(ddof=0) if auc.nunique() > 1 else 0.0
    return pd.Series(shares, dtype=float).sort_values(ascending=False, kind="stable")


def options_text(options: dict[str, Any]) -> str:
    return ", ".join(
        f"{name}={value:.3g}" if isinstance(value, float) else f"{name}={value}" for name, value in options.items()
    )


def winners_frame(searches: list[Search]) -> pd.DataFrame:
    return pd.DataFrame(
        {"method": search.summary.method, "rank": rank or "default", "auc_in_search": winner.in_search.auc}
        | winner.fresh.model_dump(exclude={"seconds"})
        | {"options": options_text(winner.options)}
        for search in searches
        for rank, winner in enumerate([search.summary.default, *search.summary.winners])
    )


def winners_table(searches: list[Search], most: int = 5) -> TextTable:
    rows = [
        {
            "Search": row.method,
            "Rank": row.rank,
            "AUC in the search (%)": percent(row.auc_in_search),
            "AUC on as many fresh tables (%)": percent(row.auc_at_search_size),
            "AUC on all fresh tables (%)": percent(row.auc, row.auc_std),
            "Real covered by prior (%)": percent(row.real_covered),
            "Prior covered by real (%)": percent(row.prior_covered),
        }
        for row in winners_frame(searches).itertuples()
        if row.rank == "default" or row.rank <= most
    ]
    return TextTable.of_rows(rows)


def importance_frame(searches: list[Search]) -> pd.DataFrame:
    shares = pd.DataFrame({search.summary.method: importances(search) for search in searches})
    return shares.sort_values(shares.columns[0], ascending=False, kind="stable").rename_axis("parameter")


def importance_table(searches: list[Search]) -> TextTable:
    return TextTable.of_frame(importance_frame(searches).add_suffix(" (%)"), ["Parameter"], percent)


def luck_and_gain(summary: SearchSummary) -> tuple[float, float]:
    """The two parts of the best AUC's distance from the default's, at the search's own size."""
    best = summary.winners[0]
    again, usual = best.fresh.auc_at_search_size, summary.default.fresh.auc_at_search_size
    assert again is not None and usual is not None
    return best.in_search.auc - again, again - usual


def _summary_row(summary: SearchSummary) -> dict[str, str]:
    luck, gain = luck_and_gain(summary)
    return {
        "Search": summary.method,
        "Configurations": f"{summary.trials:,}",
        "Distinct evaluations": f"{summary.evaluations:,}",
        "Tables a side": f"{summary.tables:,}",
        "Winner's AUC in the search (%)": percent(summary.winners[0].in_search.auc),
        "Luck (points)": signed(luck),
        "Lasting change (points)": signed(gain),
    }


def summary_table(searches: list[Search]) -> TextTable:
    return TextTable.of_rows([_summary_row(search.summary) for search in searches])


def search_lines(search: Search) -> list[str]:
    summary, best = search.summary, search.summary.winners[0]
    (luck, gain), again, usual = luck_and_gain(summary), best.fresh, summary.default.fresh
    caveats = f"{summary.scale} {older_features(summary.configuration['features'])}".strip()
    return [
        f"{summary.method}: {summary.trials:,} configurations of {summary.configuration['prior']['use']} in "
        f"{summary.evaluations:,} distinct evaluations, against {summary.tables:,} tables of "
        f"{', '.join(summary.corpora)}. "
        f"Its winners were scored again on {summary.fresh_tables:,} others, with fresh draws. {caveats}".strip(),
        f"The best had an AUC of {best.in_search.auc:.1%} in the search, and {again.auc_at_search_size:.1%} on as many "
        f"fresh tables, where the default has {usual.auc_at_search_size:.1%}. So it differs from the default by "
        f"{signed(luck)} points of luck and {signed(gain)} that last. Its options: {options_text(best.options)}.",
    ]


def _finding(found: list[Search]) -> str:
    winners = [(search, rank, each.fresh) for search in found for rank, each in enumerate(search.summary.winners, 1)]
    search, rank, best = min(winners, key=lambda winner: winner[2].auc)
    summary, usual = search.summary, search.summary.default.fresh
    return (
        f"After {sum(each.summary.trials for each in found):,} configurations of "
        f"{summary.configuration['prior']['use']}, the best has an AUC of {best.auc:.1%} on all "
        f"{summary.fresh_tables:,} fresh tables and covers {best.real_covered:.1%} of them. It is number {rank} of the "
        f"{summary.method} search. The default has {usual.auc:.1%} and {usual.real_covered:.1%}."
    )


def sections(study: Study) -> Iterator[Section]:
    if not (found := study.searches):
        return
    scales = [f"{search.summary.method}: {search.summary.scale}" for search in found if search.summary.scale]
    scales.append(older_features(min(search.summary.configuration["features"] for search in found)))
    section = Section("Can a prior be tuned to look real?", " ".join(scales).strip(), [_finding(found)])
    caption = (
        "Each search's winner was scored again on as many fresh tables. What it then still gains over the default is "
        "the lasting change, and the rest was luck. A lower AUC is better."
    )
    section.table("searches", "Each search", caption, summary_table(found))
    caption = (
        "Each search's five best, and the default, scored again against real tables that it never saw. A classifier "
        "that is given more tables does better, so the AUC on all fresh tables is higher than on as many as the search "
        "had. Coverage is on all of them. The corpora are pooled here, so the default differs from each one's own row."
    )
    section.table("search-winners", "The winners", caption, winners_table(found), fold=True)
    caption = (
        "The percentage of the AUC's variance that it explains alone, among the trials in which it exists. A "
        "steered search moves parameters together, so idle ones take credit."
    )
    section.table("search-importances", "Each parameter's importance", caption, importance_table(found), fold=True)
    for place, search in enumerate(found):
        method, lines = search.summary.method, search_lines(search)
        lines += [f"At most {MOST_DOTS:,} trials are drawn."] * (method != "grid" and len(search.trials) > MOST_DOTS)
        plots = search_plots(search)
        section.figure(f"search-{method}", f"The {method} search", " ".join(lines), *plots, fold=place > 0)
    yield section
