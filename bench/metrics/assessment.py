"""All that `score` finds out about rows from any tool."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from tabfrontier.bench.metrics.detection import detection_auc
from tabfrontier.bench.metrics.identifiers import CopiedIdentifiers
from tabfrontier.bench.metrics.near_copies import Exposure
from tabfrontier.bench.metrics.suite import Scores, all_scores
from tabfrontier.bench.metrics.verdict import Verdict, judge
from tabfrontier.bench.tables.columns.alike import Alike
from tabfrontier.bench.tables.rules.rule_set import RuleSet

MOST_LINES = 10
UNLIKE_AUC, UNLIKE_ROWS = 0.7, 100


class ExposedLine(NamedTuple):
    training: int
    synthetic: int | None
    why: str


class BrokenRule(NamedTuple):
    rule: str
    synthetic: float
    real: float


@dataclass(frozen=True)
class Assessment:
    """It holds no value that fewer than five people share."""

    scores: Scores
    verdict: Verdict
    exposed: list[ExposedLine]
    rules: list[BrokenRule]
    """Every rule of the training rows, the most often broken first."""
    notes: list[str]
    sizes: str

    def flat(self) -> dict[str, Any]:
        return {"verdict": self.verdict.outcome, **self.scores}


def assess(tables: Alike, identifiers: CopiedIdentifiers, seed: int) -> Assessment:
    train, holdout, synthetic = tables.train.table, tables.holdout.table, tables.synthetic.table
    rules, exposure = RuleSet.find(train), Exposure(train, holdout, synthetic, seed)
    scores = all_scores(train, holdout, synthetic, seed, rules, exposure) | identifiers.scores()
    shares = (rules.broken(rows).mean(axis=0).tolist() for rows in (synthetic, holdout))
    broken = sorted(map(BrokenRule, rules.sentences, *shares), key=lambda each: -each.synthetic)
    exposed = _exposed_lines(tables, identifiers, exposure)
    sizes = (
        f"{len(synthetic):,} synthetic rows, against {len(train):,} training rows and {len(holdout):,} held-out rows."
    )
    return Assessment(scores, judge(scores), exposed, broken, _notes(tables, identifiers, seed), sizes)


def _exposed_lines(tables: Alike, identifiers: CopiedIdentifiers, exposure: Exposure) -> list[ExposedLine]:
    ours, theirs = tables.train.lines.tolist(), tables.synthetic.lines.tolist()
    lines = [
        ExposedLine(ours[row], None, f"its value of {name} is in the synthetic rows")
        for name, copied in identifiers.beyond_chance.items()
        for row in copied.real_rows[:MOST_LINES]
    ]
    for each in exposure.most_exposed(MOST_LINES):
        lines.append(ExposedLine(ours[each.training_row], theirs[each.synthetic_row], _how_near(each.ratio)))
    first = {line.training: line for line in reversed(lines)}
    return [line for line in lines if first[line.training] is line][:MOST_LINES]


def _how_near(ratio: float) -> str:
    if ratio < 0.01:
        return "a synthetic row is the same, or almost"
    return f"a synthetic row is {1 / ratio:.1f} times as near to it as to the next four people"


def _notes(tables: Alike, identifiers: CopiedIdentifiers, seed: int) -> list[str]:
    notes = [
        f"The synthetic rows hold {copied.values:,} real {'value' if copied.values == 1 else 'values'} of {name}. "
        "If they are harmless, list the column in --public."
        for name, copied in identifiers.beyond_chance.items()
    ]
    notes += [
        f"The synthetic rows hold real values of {name}, but so do held-out rows, as with common names. "
        "The verdict does not count them."
        for name in identifiers.shared
    ]
    train, holdout = tables.train.table, tables.holdout.table
    is_comparable = train.people is None and min(len(train), len(holdout)) >= UNLIKE_ROWS
    if is_comparable and (auc := detection_auc(holdout, train, seed)) > UNLIKE_AUC:
        notes.append(
            f"The holdout differs from the training rows (detection AUC {auc:.2f}), which can look like a leak. "
            "Split the people at random."
        )
    return notes
