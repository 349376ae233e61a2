"""Our results beside the papers' published ones, claim by claim."""

from collections import Counter
from collections.abc import Iterator

from tabfrontier.analyses.exhibits.display import TITLES, listed, percent, seeds_of_run
from tabfrontier.analyses.exhibits.section import Section, Table
from tabfrontier.analyses.exhibits.text_tables import TextTable
from tabfrontier.analyses.load import papers
from tabfrontier.analyses.stats.results import Results
from tabfrontier.analyses.studies.claims import difficl, mind_the_gap
from tabfrontier.analyses.studies.claims.claim import Claim
from tabfrontier.bench.metrics.keys import LEARNER_KEYS
from tabfrontier.bench.studies.suite import PRIORS, SOURCES

DIFFICL = (
    "Our DiffICL is the compact model with its target head, not the paper's network, whose weights are unreleased. "
    "The head reads every row at any context ratio, which favours the claim on that ratio. "
    "Claims on Figures 1, 3, 8 and 9 use the seeds that all generators have, since a seed also sets the split."
)
COUNTED = {"holds": "held", "does not hold": "did not", "not testable here": "could not be tested here"}


def _claims_table(claims: list[Claim]) -> TextTable:
    rows = [[claim.statement, claim.theirs, claim.ours, claim.verdict] for claim in claims]
    return TextTable(["Claim", "The paper's figures", "Here", "Verdict"], rows, is_prose=True)


def _tally(paper: str, claims: list[Claim]) -> str:
    counts = Counter(claim.verdict for claim in claims)
    return (
        f"Of {len(claims)} claims of {paper}, "
        f"{listed(f'{counts[key]} {word}' for key, word in COUNTED.items() if counts[key])}."
    )


def _beside_theirs(results: Results, rows: str, suffix: str) -> TextTable:
    means, theirs = results.main.boards[0].means, papers.summaries()[rows]
    cells = [
        [name]
        + [
            cell
            for key, figure in zip(LEARNER_KEYS, theirs[name], strict=True)
            for cell in (percent(means.at[name, key + suffix]), str(figure))
        ]
        + [f"{papers.per_dataset()[:, name, 'xgboost' + suffix].mean():.1f}"]
        for name in means.index
        if name in theirs
    ]
    titles = [title for key in LEARNER_KEYS for title in (TITLES[key], f"The paper's {TITLES[key][:-2]}")]
    return TextTable(["Generator", *titles, "Its XGBoost by Tables 6-19"], cells)


def sections(results: Results) -> Iterator[Section]:
    """Only for a run on the DiffICL paper's own datasets."""
    if not (first := list(difficl.claims(results))):
        return
    line = _tally("the DiffICL paper", first)
    seeds = [f"{seeds_of_run(found.run)} in {name}" for name, found in results.runs.items() if name != SOURCES]
    others = f" The other studies have their own scale, with {listed(seeds)}." * bool(seeds)
    tables = [
        Table(
            "claims-difficl",
            "The DiffICL paper",
            f"{DIFFICL} {results.main.run.manifest.scale}{others}",
            _claims_table(first),
        )
    ]
    if (study := results.priors.get(PRIORS)) and (second := list(mind_the_gap.claims(study))):
        line += " " + _tally('"Mind the Gap?"', second)
        tables.append(Table("claims-mind-the-gap", "The paper on priors", study.manifest.scale, _claims_table(second)))
    caption = (
        f"In percent. The paper's figures are its authors', on their splits and learners. {DIFFICL} "
        f"{results.main.run.manifest.scale}"
    )
    tables += [
        Table(
            "against-paper-synthetic",
            "Beside its Table 1: synthetic rows",
            caption,
            _beside_theirs(results, "synthetic", ""),
            True,
        ),
        Table(
            "against-paper-augmented",
            "Beside its Table 2: real and synthetic rows",
            caption,
            _beside_theirs(results, "augmented", "_augmented"),
            True,
        ),
    ]
    yield Section("The papers, claim by claim", [line], tables)
