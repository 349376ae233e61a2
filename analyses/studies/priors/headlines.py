"""The prior studies' headlines and tables. Each has a page of its own with every figure."""

from collections.abc import Iterator

from tabfrontier.analyses.exhibits.display import percent
from tabfrontier.analyses.exhibits.section import Section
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
CORRELATION = (
    "Pearson's r between distance to the prior and performance, its 95% interval, p, and p after Holm's correction."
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
    values, style = [each.summary()[key] for each in comparisons], ".2f" if key == "auc" else ".1%"
    low, high = format(min(values), style), format(max(values), style)
    return low if low == high else f"{low} to {high}"


def _realism(study: Study) -> list[str]:
    lines = [
        f"The prior {name} is told from real tables with an AUC of {span(found, 'auc')}, and covers "
        f"{span(found, 'b_covered_by_a')} of them."
        for name, found in against_real(study).items()
    ]
    return [" ".join(lines[:2]), *lines[2:]] if lines else []


def _comparisons(title: str, study: Study, name: str, folder: str) -> Section:
    section = Section(title, study.manifest.scale, _realism(study))
    if study.comparisons:
        headline, whole = tables.comparison_table(study.headline), tables.comparison_table(study.comparisons)
        caption = f"{READING} {folder}/priors.html has the figures."
        section.table(f"{name}-headline", "How well corpora are told apart", caption, headline)
        section.table(name, "Corpora compared in every feature set", READING, whole, fold=True)
    return section


def _closeness(study: Study) -> Section:
    section = _comparisons("How close are the priors to real tables?", study, "priors", PRIORS)
    for name, record in study.benchmarks.items():
        stem, title = f"proximity-{safe_name(name)}", f"Proximity and performance on {name}"
        caption = " ".join([CORRELATION, *tables.proximity_lines(name, record)[:2]])
        plain, partial = tables.correlation_table(record, False), tables.correlation_table(record, True)
        section.table(stem, title, caption, plain, fold=True)
        section.table(f"{stem}-partial", f"{title}, with covariates held fixed", caption, partial, fold=True)
    return section


def _searches(study: Study) -> Section:
    found, first = study.searches, study.searches[0].summary
    best, usual = min(study.search_winners, key=lambda winner: winner.auc), first.default.fresh
    line = (
        f"After {sum(search.summary.trials for search in found):,} configurations of "
        f"{first.configuration['prior']['use']}, the best winner has an AUC of {best.auc:.3f} on fresh tables and "
        f"covers {percent(best.real_covered)}% of them. The default has {usual.auc:.3f} and "
        f"{percent(usual.real_covered)}%."
    )
    scales = [f"{search.summary.method}: {search.summary.scale}" for search in found if search.summary.scale]
    section = Section("Can a prior be tuned to look real?", " ".join(scales), [line])
    caption = "On fresh tables at the search's own size, the gain over the default is what lasts; the rest is luck."
    section.table("searches", "Each search", caption, searches.summary_table(found))
    caption = (
        "Each search's five best, and the default, scored again with fresh draws against real tables that it never saw."
    )
    section.table("search-winners", "The winners", caption, searches.winners_table(found), fold=True)
    caption = (
        "The percentage of the AUC's variance that it explains alone, among the trials in which it exists. A "
        "steered search moves parameters together, so idle ones take credit."
    )
    importances = searches.importance_table(found)
    section.table("search-importances", "Each parameter's importance", caption, importances, fold=True)
    for search in found:
        if (method := search.summary.method) in ("grid", "joint"):
            title = f"Every trial of the {method} search"
            section.figure(f"search-{method}", title, "", search_figure(search), fold=True, folder=PRIORS)
    return section


def sections(results: Results) -> Iterator[Section]:
    if study := results.priors.get(PRIORS):
        if study.comparisons or study.benchmarks:
            yield _closeness(study)
        if study.searches:
            yield _searches(study)
    if (study := results.priors.get(MATCHED)) and study.comparisons:
        yield _comparisons("A prior fitted to real tables", study, "matched", MATCHED)
