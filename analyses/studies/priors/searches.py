"""Question 3: what each search found, how much of it was luck, and which parameters matter."""

import pandas as pd

from tabfrontier.analyses.exhibits.display import percent
from tabfrontier.analyses.exhibits.text_tables import TextTable
from tabfrontier.analyses.load.searches import Search
from tabfrontier.bench.runs.records.searches import SearchSummary, Winner

QUARTERS, FEW_VALUES = 4, 8


def importances(search: Search) -> pd.Series:
    """The share of the AUC's variance that each parameter explains alone, among the trials in which it exists."""
    shares = {}
    for name in search.trials.columns.intersection(search.summary.parameters):
        active = search.trials.dropna(subset=name)
        values, auc = active[name], active["auc"]
        is_range = pd.api.types.is_numeric_dtype(values) and values.nunique() > FEW_VALUES
        means = auc.groupby(
            pd.qcut(values, QUARTERS, duplicates="drop") if is_range else values, observed=True
        ).transform("mean")
        shares[name] = means.var(ddof=0) / auc.var(ddof=0) if auc.nunique() > 1 else 0.0
    return pd.Series(shares, dtype=float).sort_values(ascending=False, kind="stable")


def _options_text(winner: Winner) -> str:
    return ", ".join(
        f"{name}={value:.3g}" if isinstance(value, float) else f"{name}={value}"
        for name, value in winner.options.items()
    )


def winners_frame(searches: list[Search]) -> pd.DataFrame:
    return pd.DataFrame(
        {"method": search.summary.method, "rank": rank or "default", "auc_in_search": winner.in_search.auc}
        | winner.fresh.model_dump(exclude={"seconds"})
        | {"options": _options_text(winner)}
        for search in searches
        for rank, winner in enumerate([search.summary.default, *search.summary.winners])
    )


def winners_table(searches: list[Search], most: int = 5) -> TextTable:
    header = [
        "Search",
        "Rank",
        "AUC in the search",
        "AUC on fresh tables",
        "Real covered by prior (%)",
        "Prior covered by real (%)",
    ]
    rows = [
        [
            row.method,
            str(row.rank),
            f"{row.auc_in_search:.3f}",
            f"{row.auc:.3f} ± {row.auc_std:.3f}",
            percent(row.real_covered),
            percent(row.prior_covered),
        ]
        for row in winners_frame(searches).itertuples()
        if row.rank == "default" or row.rank <= most
    ]
    return TextTable(header, rows, [])


def importance_frame(searches: list[Search]) -> pd.DataFrame:
    shares = pd.DataFrame({search.summary.method: importances(search) for search in searches})
    return shares.sort_values(shares.columns[0], ascending=False, kind="stable").rename_axis("parameter")


def importance_table(searches: list[Search]) -> TextTable:
    shares = importance_frame(searches)
    rows = [[str(name), *map(percent, row)] for name, row in shares.iterrows()]
    return TextTable(["Parameter", *(f"{method} (%)" for method in shares)], rows)


def luck_and_gain(summary: SearchSummary) -> tuple[float, float]:
    """The two parts of the best AUC's distance from the default's, at the search's own size."""
    best = summary.winners[0]
    again, usual = best.fresh.auc_at_search_size, summary.default.fresh.auc_at_search_size
    assert again is not None and usual is not None
    return best.in_search.auc - again, again - usual


def summary_table(searches: list[Search]) -> TextTable:
    header = [
        "Search",
        "Configurations",
        "Distinct evaluations",
        "Tables a side",
        "Winner's AUC",
        "Luck",
        "Lasting change",
    ]
    rows = [
        [
            each.method,
            *(f"{count:,}" for count in (each.trials, each.evaluations, each.tables)),
            f"{each.winners[0].in_search.auc:.3f}",
            *(f"{part:+.3f}" for part in luck_and_gain(each)),
        ]
        for each in (search.summary for search in searches)
    ]
    return TextTable(header, rows)


def search_lines(search: Search) -> list[str]:
    summary, best = search.summary, search.summary.winners[0]
    (luck, gain), again, usual = luck_and_gain(summary), best.fresh, summary.default.fresh
    return [
        f"{summary.method}: {summary.trials:,} configurations of {summary.configuration['prior']['use']} in "
        f"{summary.evaluations:,} distinct evaluations, against {summary.tables:,} tables of "
        f"{', '.join(summary.corpora)}. "
        f"Its winners were scored again on {summary.fresh_tables:,} others, with fresh draws. {summary.scale}".strip(),
        f"The best had an AUC of {best.in_search.auc:.3f} in the search, and {again.auc_at_search_size:.3f} on as many "
        f"fresh tables, where the default has {usual.auc_at_search_size:.3f}. So it differs from the default by "
        f"{luck:+.3f} of luck and {gain:+.3f} that lasts. Its options: {_options_text(best)}.",
    ]
