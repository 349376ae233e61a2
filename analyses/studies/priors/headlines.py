"""Questions 1 and 2: how well two sources of tables are told apart, and how much of each other they cover."""

from collections.abc import Iterator

from tabfrontier.analyses.exhibits.section import KeyFigure, Section
from tabfrontier.analyses.load.prior_study import Comparison, Study
from tabfrontier.analyses.studies.priors import tables
from tabfrontier.analyses.studies.priors.comparison_figures import add_figures
from tabfrontier.analyses.studies.priors.giveaways import giveaways
from tabfrontier.bench.priors.coverage import NEIGHBOURS, PERCENTILE
from tabfrontier.bench.priors.discriminator import TRAINING_SHARE

READING = (
    f"An AUC of 50% and a coverage of {PERCENTILE}% both ways mean that two sources cannot be told apart. The AUC has "
    "its spread over bootstrap resamples. A source against itself is two halves of it, and tests the method."
)
METHOD = [
    "Each table becomes a list of features, such as the shapes of its columns and how they correlate. A table is left "
    "out of a feature set if it lacks the numeric columns for it.",
    f"The AUC is that of XGBoost, trained on {TRAINING_SHARE:.0%} of each source's tables to tell them apart, and "
    "tested on the rest.",
    f"A table is covered by a source if its mean distance to that source's {NEIGHBOURS} nearest tables is within the "
    f"threshold. That is the distance which {PERCENTILE}% of the source's own tables stay within.",
]
KEY_FIGURES = {
    "auc": ("Told apart (AUC)", 0.5, "How well a classifier tells tables of {a} from {b}."),
    "b_covered_by_a": ("Covered by {a}", PERCENTILE / 100, "The share of {b} that have tables of {a} near them."),
    "a_covered_by_b": ("{a} covered", PERCENTILE / 100, "The share of tables of {a} that have {b} near them."),
}


def against_real(study: Study, feature_set: str | None = None) -> dict[str, list[Comparison]]:
    """For each prior, its comparisons with corpora."""
    sources = study.manifest.sources
    found: dict[str, list[Comparison]] = {}
    for each in study.pairs(feature_set) if feature_set else study.headline:
        if sources[each.a].prior and not sources[each.b].prior:
            found.setdefault(each.a, []).append(each)
    return found


def span(comparisons: list[Comparison], key: str) -> str:
    values = [each.summary()[key] for each in comparisons]
    low, high = f"{min(values):.1%}", f"{max(values):.1%}"
    return low if low == high else f"{low} to {high}"


def _findings(study: Study) -> list[str]:
    of_priors = [
        f"The prior {name} is told from real tables with an AUC of {span(found, 'auc')}, and covers "
        f"{span(found, 'b_covered_by_a')} of them."
        for name, found in against_real(study).items()
    ]
    return of_priors or [
        f"For {each.title}, the AUC is {span([each], 'auc')}, and the first covers "
        f"{span([each], 'b_covered_by_a')} of the second."
        for each in study.headline
    ]


def key_figures(study: Study) -> list[KeyFigure]:
    """Of the first comparison, and of a prior with a corpus if there is one."""
    if not (found := next(iter(against_real(study).values()), study.headline)):
        return []
    names, figures = {"a": found[0].a, "b": f"tables of {found[0].b}"}, found[0].summary()
    return [
        KeyFigure(title.format(**names), f"{figures[key]:.1%}", f"Alike sources: {alike:.0%}", meaning.format(**names))
        for key, (title, alike, meaning) in KEY_FIGURES.items()
    ]


def sections(study: Study, name: str = "priors") -> Iterator[Section]:
    """`name` is that of its tables' files."""
    if not study.comparisons:
        return
    section = Section("Can they be told apart?", study.manifest.scale, _findings(study))
    section.table(f"{name}-headline", "Each pair of sources", READING, tables.comparison_table(study.headline))
    section.table(name, "Every feature set", READING, tables.comparison_table(study.comparisons), fold=True)
    yield section
    section = Section("What gives them away?")
    for place, pair in enumerate(study.pairs("full")):
        section.notes(f"What tells {pair.a} from {pair.b}", giveaways(pair), fold=place > 0)
    add_figures(section, study)
    if section.exhibits:
        yield section
