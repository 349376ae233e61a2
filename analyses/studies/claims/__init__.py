"""Our results beside the papers' published ones, claim by claim."""

from collections import Counter
from collections.abc import Iterator

from tabfrontier.analyses.exhibits.display import TITLES, listed, percent, seeds_of_run
from tabfrontier.analyses.exhibits.section import Section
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
BESIDE = {"synthetic": "Beside its Table 1: synthetic rows", "augmented": "Beside its Table 2: real and synthetic rows"}
COUNTED = {True: "held", False: "did not", None: "could not be tested here"}


def _claims_table(claims: list[Claim]) -> TextTable:
    rows = [[claim.statement, claim.theirs, claim.ours, claim.verdict] for claim in claims]
    return TextTable(["Claim", "The paper's figures", "Here", "Verdict"], rows, is_prose=True)


def _tally(paper: str, claims: list[Claim]) -> str:
    counts = Counter(claim.holds for claim in claims)
    tallies = [f"{counts[holds]} {words}" for holds, words in COUNTED.items() if counts[holds]]
    return f"Of {len(claims)} claims of {paper}, {listed(tallies)}."


def _beside_theirs(results: Results, training_rows: str) -> TextTable:
    means, theirs = results.main.boards[0].means, papers.summaries()[training_rows]
    suffix, rows = "_augmented" if training_rows == "augmented" else "", []
    for name in means.index.intersection(list(theirs), sort=False):
        row = {"Generator": name}
        for key, figure in zip(LEARNER_KEYS, theirs[name], strict=True):
            row |= {TITLES[key]: percent(means.at[name, key + suffix]), f"The paper's {TITLES[key][:-2]}": figure}
        by_appendix = papers.per_dataset()[:, name, "xgboost" + suffix].mean()
        rows.append(row | {"Its XGBoost by Tables 6-19": f"{by_appendix:.1f}"})
    return TextTable.of_rows(rows)


def sections(results: Results) -> Iterator[Section]:
    """Only for a run on the DiffICL paper's own datasets."""
    if not (first := list(difficl.claims(results))):
        return
    section = Section("The papers, claim by claim", findings=[_tally("the DiffICL paper", first)])
    about = f"{DIFFICL} {results.main.run.manifest.scale}"
    seeds = [f"{seeds_of_run(found.run)} in {name}" for name, found in results.runs.items() if name != SOURCES]
    others = f" The other studies have their own scale, with {listed(seeds)}." * bool(seeds)
    section.table("claims-difficl", "The DiffICL paper", about + others, _claims_table(first))
    if (study := results.priors.get(PRIORS)) and (second := list(mind_the_gap.claims(study))):
        section.findings[0] += " " + _tally('"Mind the Gap?"', second)
        section.table("claims-mind-the-gap", "The paper on priors", study.manifest.scale, _claims_table(second))
    caption = f"In percent. The paper's figures are its authors', on their splits and learners. {about}"
    for rows, title in BESIDE.items():
        section.table(f"against-paper-{rows}", title, caption, _beside_theirs(results, rows), fold=True)
    yield section
