"""The page of `score`."""

from collections.abc import Iterator

from tabfrontier.analyses.exhibits import assessment as shown
from tabfrontier.analyses.exhibits.display import key_figure
from tabfrontier.analyses.exhibits.page import TONES, Page
from tabfrontier.analyses.exhibits.section import Section
from tabfrontier.analyses.exhibits.text_tables import TextTable
from tabfrontier.bench.metrics.assessment import Assessment
from tabfrontier.bench.metrics.catalogue import METRICS, PRIVACY, QUALITY

KEY_FIGURES = ("near_copies", "exact_copies", "xgboost", "strong_detection_auc")
READING = '"Real rows" is what fresh real rows score, or luck alone. An arrow points the better way.'


def _sections(found: Assessment) -> Iterator[Section]:
    section = Section("Do the rows leak?")
    stricter = " The verdict counts only the people whom it is surest of, so its figures can be lower."
    section.table(
        "",
        "Copies and attacks",
        READING + stricter * found.verdict.has_signs,
        shown.figures(found, PRIVACY, with_meaning=True),
    )
    if found.exposed:
        # No synthetic lines: the page may travel with the rows, and would then say which of them are real.
        lines = TextTable(
            ["Row", "Why"], [[f"Line {each.training}", each.why] for each in found.exposed], is_prose=True
        )
        caption = "By their lines in the training file."
        section.table("", shown.exposed_summary(found), caption, lines, fold=not found.verdict.has_signs)
    yield section

    section, others = Section("Are they useful?"), tuple(each for each in QUALITY if each not in shown.MAIN_QUALITY)
    section.table("", "The main measures", READING, shown.figures(found, shown.MAIN_QUALITY, with_meaning=True))
    section.table("", "More measures", READING, shown.figures(found, others, with_meaning=True), fold=True)
    yield section

    if found.rules:
        broken = sum(bool(each.synthetic) for each in found.rules)
        line = f"The synthetic rows break {broken or 'none'} of the {len(found.rules)} found in the training rows."
        section = Section("Do they keep the table's rules?", findings=[line])
        caption = "The share of synthetic and of held-out real rows that break each."
        section.table("", "Each rule", caption, shown.rules(found))
        yield section


def assessment_page(found: Assessment) -> Page:
    scores, outcome = found.scores, found.verdict.outcome
    return Page(
        "Check of synthetic rows",
        "Scores of synthetic rows",
        [f"{shown.HEADLINES[outcome]}.", *found.verdict.reasons],
        list(_sections(found)),
        tone=TONES[outcome],
        key_figures=[
            key_figure(key, scores[key], METRICS[key].of_real_rows(scores)) for key in KEY_FIGURES if key in scores
        ],
        key_figures_title=found.sizes.removesuffix("."),
        caveats=found.notes,
        method=[
            f"The verdict is {outcome}. Each check sets the training people against held-out people, whom the "
            "generator never saw. It finds a leak if the rows are surely closer to the first than is tolerated."
        ],
    )
