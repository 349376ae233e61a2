"""The papers' claims beside our figures. `claim.py` has the rule that judges them all, and each paper has a file."""

from collections import Counter
from collections.abc import Iterable, Iterator

from tabfrontier.analyses.exhibits.display import percent, seeds_of_run, signed
from tabfrontier.analyses.exhibits.section import Section
from tabfrontier.analyses.exhibits.text_tables import TextTable
from tabfrontier.analyses.load import papers
from tabfrontier.analyses.load.prior_study import Study
from tabfrontier.analyses.load.run_tables import RunTables
from tabfrontier.analyses.stats.leaderboard import mean_of_all
from tabfrontier.analyses.stats.results import Results
from tabfrontier.analyses.studies.claims import difficl, mind_the_gap
from tabfrontier.analyses.studies.claims.claim import RULE, Claim, Verdict
from tabfrontier.analyses.studies.claims.field import SUBJECT, Field, comparable_runs, field_of
from tabfrontier.bench.metrics.catalogue import METRICS
from tabfrontier.bench.metrics.keys import LEARNER_KEYS
from tabfrontier.bench.support.wording import listed

DIFFICL = (
    "Neither DiffICL nor a baseline has a target head here, as in the paper. Our DiffICL is a small model, since "
    "the paper's weights are unreleased. Checkpoints are selected by the paper's rule. Figures are in points and "
    "paired by split, with Student's intervals over the 14 datasets, so that a verdict speaks of other such tables. "
    "Where a claim names its tables, they are over seeds."
)
WITH_HEAD = (
    "The head is no part of the paper, so these are not verdicts on it. It draws the target from the real rows "
    "whatever the network learned, which hides most of an ablation's effect on XGBoost."
)
PRIORS = (
    "An AUC's interval is from the spread of single bootstrap splits, which errs on the wide side. That of a coverage "
    "counts the sampling of both sides, and that of r is Fisher's."
)
BESIDE = {"synthetic": "Beside its Table 1: synthetic rows", "augmented": "Beside its Table 2: real and synthetic rows"}
COUNTED = {
    Verdict.HOLDS: "held",
    Verdict.FAILS: "did not",
    Verdict.INCONCLUSIVE: "stayed inconclusive",
    Verdict.UNTESTABLE: "could not be tested here",
}
SIDES = dict(zip(Verdict, ("for", "against", "neither", ""), strict=True))


def _tally(claims: list[Claim]) -> str:
    counts = Counter(claim.verdict for claim in claims)
    return listed(f"{counts[verdict]} {words}" for verdict, words in COUNTED.items() if counts[verdict])


def _tested(claims: Iterable[Claim]) -> list[Claim]:
    return [claim for claim in claims if claim.verdict != Verdict.UNTESTABLE]


def _add_verdicts(section: Section, name: str, title: str, caption: str, claims: list[Claim]) -> None:
    if not claims:
        return
    rows = [[claim.statement, claim.verdict, claim.theirs, claim.ours] for claim in claims]
    section.table(name, title, caption, TextTable(["Claim", "Verdict", "The paper's", "Here"], rows, is_prose=True))
    figures = [
        [claim.statement, f"{claim.measure}: {figure.label}", str(figure), figure.claimed, SIDES[verdict]]
        for claim in claims
        for figure, verdict in zip(claim.figures, claim.verdicts, strict=True)
        if figure.is_measured
    ]
    table = TextTable(["Claim", "Figure", "Here", "Claimed", "Clearly"], figures, is_prose=True)
    caption = "The intervals shown are at 95%. The last column goes by the widened ones."
    section.table(f"{name}-figures", f"{title}: every figure", caption, table, fold=True)


def _beside_theirs(field: Field, training_rows: str) -> TextTable:
    theirs, suffix, rows = papers.summaries()[training_rows], "_augmented" * (training_rows == "augmented"), []
    for name in (name for name in (SUBJECT, *difficl.BASELINES) if name in field.generators):
        row = {"Generator": name}
        for key, figure in zip(LEARNER_KEYS, theirs[name], strict=True):
            ours = mean_of_all(difficl.over_datasets(difficl.scores_of(field.selected[key + suffix], name)))
            row |= {METRICS[key].title: percent(ours), f"The paper's {METRICS[key].title}": figure}
        by_appendix = papers.per_dataset()[:, name, "xgboost" + suffix].mean()
        rows.append(row | {"Its XGBoost by Tables 6-19": f"{by_appendix:.1f}"})
    return TextTable.of_rows(rows)


def _unselected(bare: Field, headed: Field) -> str:
    """Protocol 1 has the bare DiffICL at one checkpoint, and the one with a head shows what that costs."""
    if bare.scores.query("generator == @SUBJECT and dataset in @papers.datasets()")["step"].nunique() != 1:
        return ""
    worth = [
        mean_of_all(difficl.over_datasets(difficl.scores_of(headed.selected[key] - headed.last[key], SUBJECT)))
        for key in ("xgboost", "dcr_overfit")
    ]
    return (
        " As in the paper, DiffICL has one context ratio on the 14 datasets, while the baselines choose a checkpoint."
        + f" With its head, choosing is worth {signed(worth[0])} of XGBoost and {signed(worth[1])} of DCROverfit."
        * (headed.scores.query("generator == @SUBJECT")["step"].nunique() > 1)
    )


def _scale(run: RunTables) -> str:
    return f"{run.manifest.title} has {seeds_of_run(run)}. {run.manifest.scale}"


def sections(results: Results) -> Iterator[Section]:
    """Only for a run of DiffICL on its paper's own datasets."""
    if not papers.datasets() <= set(results.main.run.manifest.datasets):
        return
    runs = comparable_runs(results)
    bare, headed = field_of(runs, has_head=False), field_of(runs, has_head=True)
    if SUBJECT not in bare.generators | headed.generators:
        return
    claims, with_head = list(difficl.claims(bare)), _tested(difficl.claims(headed))
    answer = f"Of its {len(claims)} claims, {_tally(claims)}, by the records of protocol {runs[0].protocol}."
    section = Section("Do the DiffICL paper's claims hold?", runs[0].manifest.scale, [answer, RULE])
    _add_verdicts(section, "claims-difficl", "Without a target head", DIFFICL + _unselected(bare, headed), claims)
    _add_verdicts(section, "claims-difficl-head", "With a target head on every side", WITH_HEAD, with_head)
    section.notes("The studies behind these claims", map(_scale, runs), fold=True)
    caption = "In percent, and without a head. The paper's figures are its authors', on their splits and learners."
    for rows, title in BESIDE.items() if SUBJECT in bare.generators else ():
        section.table(f"against-paper-{rows}", title, caption, _beside_theirs(bare, rows), fold=True)
    yield section


def of_priors(study: Study) -> Iterator[Section]:
    if claims := list(mind_the_gap.claims(study)):
        answer = f"Of its {len(claims)} claims, {_tally(claims)}."
        section = Section('Do the claims of "Mind the Gap?" hold?', study.manifest.scale, [answer, RULE])
        _add_verdicts(section, "claims-mind-the-gap", "The paper's claims", PRIORS, claims)
        yield section
    if claims := _tested(mind_the_gap.on_other_models(study)):
        answer = f"With another model in TabICL's place, {_tally(claims)}. That is no verdict on TabICL."
        section = Section('Do the claims of "Mind the Gap?" on proximity hold for another model?', "", [answer, RULE])
        _add_verdicts(section, "claims-on-proximity", "The claims on proximity", "The intervals are Fisher's.", claims)
        yield section
