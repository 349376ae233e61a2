"""The prior studies' headlines and tables. Each has a page of its own with every figure."""

from collections.abc import Iterator

from tabfrontier.analyses.exhibits.display import percent
from tabfrontier.analyses.exhibits.section import Picture, Section, Table
from tabfrontier.analyses.load.prior_study import Comparison, Study
from tabfrontier.analyses.stats.results import MATCHED, Results
from tabfrontier.analyses.studies.priors import searches, tables
from tabfrontier.analyses.studies.priors.search_figures import search_figure
from tabfrontier.bench.studies.suite import PRIORS
from tabfrontier.bench.support.names import safe_name

READING = (
    "An AUC of 0.5 and a coverage of 95% both ways mean that two sources cannot be told apart. The AUC has its "
    "spread over bootstrap resamples."
)


def against_real(study: Study, feature_set: str | None = None) -> dict[str, list[Comparison]]:
    """For each prior, its comparisons with corpora."""
    sources = study.manifest.sources
    found: dict[str, list[Comparison]] = {}
    for each in study.pairs(feature_set) if feature_set else study.headline:
        if sources[each.a].prior and not sources[each.b].prior:
            found.setdefault(each.a, []).append(each)
    return found


def span(comparisons: list[Comparison], key: str) -> str:
    values = sorted(each.summary()[key] for each in comparisons)
    return " to ".join(
        dict.fromkeys(f"{value:.2f}" if key == "auc" else f"{value:.1%}" for value in (values[0], values[-1]))
    )


def _realism(study: Study) -> list[str]:
    lines = [
        f"The prior {name} is told from real tables with an AUC of {span(found, 'auc')}, and covers "
        f"{span(found, 'b_covered_by_a')} of them."
        for name, found in against_real(study).items()
    ]
    return [" ".join(lines[:2]), *lines[2:]] if lines else []


def _comparisons(name: str, study: Study, page: str) -> list[Table | Picture]:
    caption = f"{READING} {page} has the figures."
    return [
        Table(f"{name}-headline", "How well corpora are told apart", caption, tables.comparison_table(study.headline)),
        Table(name, "Corpora compared in every feature set", READING, tables.comparison_table(study.comparisons), True),
    ] * bool(study.comparisons)


def _searches(study: Study) -> Section:
    best = min(
        (winner.fresh for search in study.searches for winner in search.summary.winners), key=lambda found: found.auc
    )
    usual = study.searches[0].summary.default.fresh
    line = (
        f"After {sum(search.summary.trials for search in study.searches):,} configurations of "
        f"{study.searches[0].summary.configuration['prior']['use']}, the best winner has an AUC of {best.auc:.3f} on "
        f"fresh tables and covers {percent(best.real_covered)}% of them. The default has {usual.auc:.3f} and "
        f"{percent(usual.real_covered)}%."
    )
    caption = (
        "Each search's five best, and the default, scored again with fresh draws against real tables that it never saw."
    )
    exhibits: list[Table | Picture] = [
        Table(
            "searches",
            "Each search",
            "On fresh tables at the search's own size, the gain over the default is what lasts; the rest is luck.",
            searches.summary_table(study.searches),
        ),
        Table("search-winners", "The winners", caption, searches.winners_table(study.searches), True),
        Table(
            "search-importances",
            "Each parameter's importance",
            "The percentage of the AUC's variance that it explains alone, among the trials in which it exists. A "
            "steered search moves parameters together, so idle ones take credit.",
            searches.importance_table(study.searches),
            True,
        ),
    ]
    exhibits += [
        Picture(
            f"{PRIORS}/search-{search.summary.method}.svg",
            f"Every trial of the {search.summary.method} search",
            "",
            search_figure(search),
            True,
        )
        for search in study.searches
        if search.summary.method in ("grid", "joint")
    ]
    scales = [f"{search.summary.method}: {search.summary.scale}" for search in study.searches if search.summary.scale]
    return Section("Can a prior be tuned to look real?", [line], exhibits, " ".join(scales))


def sections(results: Results) -> Iterator[Section]:
    if study := results.priors.get(PRIORS):
        exhibits, lines = _comparisons("priors", study, f"{PRIORS}/priors.html"), _realism(study)
        caption = (
            "Pearson's r between distance to the prior and performance, its 95% interval, p, and p after Holm's "
            "correction."
        )
        for name, record in study.benchmarks.items():
            about = " ".join(tables.proximity_lines(name, record)[:2])
            exhibits += [
                Table(
                    f"proximity-{safe_name(name)}{'-partial' * is_partial}",
                    f"Proximity and performance on {name}{', with covariates held fixed' * is_partial}",
                    f"{caption} {about}",
                    tables.correlation_table(record, is_partial),
                    True,
                )
                for is_partial in (False, True)
            ]
        if exhibits:
            yield Section("How close are the priors to real tables?", lines, exhibits, study.manifest.scale)
        if study.searches:
            yield _searches(study)
    if (study := results.priors.get(MATCHED)) and study.comparisons:
        yield Section(
            "A prior fitted to real tables",
            _realism(study),
            _comparisons("matched", study, f"{MATCHED}/priors.html"),
            study.manifest.scale,
        )
