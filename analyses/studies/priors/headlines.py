"""Questions 1 and 2: how well two sources of tables are told apart, and how much of each other they cover."""

from collections.abc import Iterator

from tabfrontier.analyses.exhibits.section import KeyFigure, Section
from tabfrontier.analyses.load.prior_study import Comparison, Study
from tabfrontier.analyses.studies.priors import tables
from tabfrontier.analyses.studies.priors.comparison_figures import add_figures, resemblance_plots
from tabfrontier.analyses.studies.priors.giveaways import giveaways
from tabfrontier.bench.priors.coverage import NEIGHBOURS, PERCENTILE
from tabfrontier.bench.priors.discriminator import TRAINING_SHARE
from tabfrontier.bench.priors.feature_sets import DEFAULT_SETS

READING = (
    f"An AUC of 50% and a coverage of {PERCENTILE}% both ways mean that two sources cannot be told apart. The AUC has "
    "its spread over bootstrap resamples. A source against itself is two halves of it, and tests the method."
)
METHOD = [
    "Each table becomes a list of features. The set named full is the paper's: the shapes of numeric columns, and how "
    "they correlate. A table with no numeric column is left out of it. The set named structure is blind to each "
    "column's shape, and holds how columns of numbers and labels depend on each other.",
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
    """For each prior, its comparisons with corpora: by default, in the study's first feature set."""
    found: dict[str, list[Comparison]] = {}
    for each in study.of_priors([feature_set] if feature_set else {each.feature_set for each in study.headline}):
        found.setdefault(each.a, []).append(each)
    return found


def span(comparisons: list[Comparison], key: str) -> str:
    values = [each.summary()[key] for each in comparisons]
    low, high = f"{min(values):.1%}", f"{max(values):.1%}"
    return low if low == high else f"{low} to {high}"


def _finding(name: str, found: list[Comparison], in_structure: list[Comparison]) -> str:
    line = (
        f"The prior {name} is told from real tables with an AUC of {span(found, 'auc')}, and covers "
        f"{span(found, 'b_covered_by_a')} of them."
    )
    if in_structure and in_structure[0] is not found[0]:
        line += f" By its structure alone, the AUC is {span(in_structure, 'auc')}."
    return line


def _findings(study: Study) -> list[str]:
    in_structure = against_real(study, "structure")
    of_priors = [_finding(name, found, in_structure.get(name, [])) for name, found in against_real(study).items()]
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
    scale = f"{study.manifest.scale} {tables.older_features(study.comparisons[0].revision)}".strip()
    section, of_priors = Section("Can they be told apart?", scale, _findings(study)), study.of_priors(DEFAULT_SETS)
    if of_priors:
        caption = "The nearer a prior is to the dashed lines, the more it is like real tables."
        section.figure("resemblance", "How real each prior looks", caption, *resemblance_plots(study))
        section.table(f"{name}-resemblance", "Its figures", READING, tables.resemblance_table(of_priors), fold=True)
    headline = tables.comparison_table(study.headline)
    section.table(f"{name}-headline", "Each pair of sources", READING, headline, fold=bool(of_priors))
    section.table(name, "Every feature set", READING, tables.comparison_table(study.comparisons), fold=True)
    yield section
    section = Section("What gives them away?")
    lines: dict[tuple[str, str], list[str]] = {}
    for pair in (pair for feature_set in DEFAULT_SETS for pair in study.pairs(feature_set)):
        lines.setdefault((pair.a, pair.b), []).extend(f"In {pair.feature_set}: {line}" for line in giveaways(pair))
    for place, ((a, b), found) in enumerate(lines.items()):
        section.notes(f"What tells {a} from {b}", found, fold=place > 0)
    add_figures(section, study)
    if section.exhibits:
        yield section
