"""Whether synthetic rows leak, from the flat scores that a record keeps.

Every generator that learns from people is a little closer to them than to others, and a huge table makes that
significant. So each check asks whether an effect is surely larger than a tolerated one.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from scipy.special import chdtrc, ndtr

from tabfrontier.bench.support.wording import counted

Scores = Mapping[str, float]
Outcome = Literal["no-leak-found", "leaks", "inconclusive"]

SURE, SUSPECT = 0.01, 0.05
"""A check finds a leak at a p-value under the first, and a sign of one under the second."""
TOLERATED_ADVANTAGE, TOLERATED_DCR_OVERFIT = 0.05, 0.85
TOLERATED_EXACT_COPIES = 0.25
"""Where a table lists each combination once, an honest generator hits many, and held-out rows hit none."""
MUST_DETECT = 0.1
"""No leak is found only if near-copies of this share of the training people would have shown."""
LEAST_P = 1e-6
"""Records keep six decimals."""


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    reasons: tuple[str, ...]
    """Whole sentences, which hold no value from the table."""
    has_signs: bool = False
    """Whether anything points to a leak. An inconclusive verdict without signs only lacks rows."""


class Check(NamedTuple):
    needs: tuple[str, ...]
    p: Callable[[Scores], float]
    reason: Callable[[Scores], str]
    is_sign: Callable[[Scores], bool] = lambda scores: False
    """For what should not be called safe, even if chance cannot be ruled out."""


def _people(count: float) -> str:
    return "1 training person" if round(count) == 1 else f"{round(count):,} training people"


def _unmistakable_reason(scores: Scores) -> str:
    found = f"Synthetic rows match {_people(scores['unmistakable_copies'])} almost exactly"
    if held_out := round(scores["unmistakable_copies_holdout"]):
        return f"{found}, and {held_out:,} of the held-out people too. The generator may have seen the holdout."
    return f"{found}, and no held-out person."


def _membership_p(scores: Scores) -> float:
    error = (scores["membership_null_high"] - scores["membership_null"]) / 1.645
    return ndtr((scores["membership_null"] + TOLERATED_ADVANTAGE - scores["membership_auc"]) / max(error, 1e-3))


def _dcr_overfit(scores: Scores) -> float:
    """The protocol's own figure is too low where many distances tie, but an older record has no other."""
    fair = scores.get("dcr_overfit_fair_ties", math.nan)
    return scores["dcr_overfit"] if math.isnan(fair) else fair


CHECKS = (
    Check(
        ("copied_identifiers_p",),
        lambda s: s["copied_identifiers_p"],
        lambda s: f"The synthetic rows hold {counted(round(s['copied_identifiers']), 'real identifier')}.",
        lambda s: s["copied_identifiers"] > 0,
    ),
    Check(
        ("near_copies_p",),
        lambda s: s["near_copies_p"],
        lambda s: (
            f"Beyond chance, {s['near_copies']:.1%} of the training people (about "
            f"{round(s['near_copies'] * s['training_people']):,}) have a synthetic row nearer than held-out people do."
        ),
    ),
    Check(
        ("unmistakable_copies_p",),
        lambda s: s["unmistakable_copies_p"],
        _unmistakable_reason,
        lambda s: s["unmistakable_copies"] > 0,
    ),
    Check(
        ("exact_copies", "exact_copies_real"),
        lambda s: 1.0,
        lambda s: (
            f"{s['exact_copies']:.0%} of the synthetic rows are training rows, against "
            f"{s['exact_copies_real']:.0%} of held-out rows."
        ),
        lambda s: s["exact_copies"] > s["exact_copies_real"] + TOLERATED_EXACT_COPIES,
    ),
    Check(
        ("membership_tpr_p",),
        lambda s: s["membership_tpr_p"],
        lambda s: f"An attack picks out {s['membership_hits']:.1%} of the training people with few false alarms.",
    ),
    Check(
        ("membership_auc", "membership_null", "membership_null_high"),
        _membership_p,
        lambda s: (
            f"An attack can tell who was in the training rows: its AUC is {s['membership_auc']:.1%}, "
            f"where luck gives {s['membership_null']:.1%}."
        ),
    ),
    Check(
        ("dcr_overfit", "dcr_overfit_error"),
        lambda s: ndtr((_dcr_overfit(s) - TOLERATED_DCR_OVERFIT) / max(s["dcr_overfit_error"], 1e-3)),
        lambda s: (
            f"The synthetic rows sit closer to training rows than to held-out ones: DCROverfit is "
            f"{_dcr_overfit(s):.1%}, where fresh real rows get about 100%."
        ),
    ),
)


def _having(seeds: Sequence[Scores], *keys: str) -> list[Scores]:
    return [scores for scores in seeds if not any(math.isnan(scores.get(key, math.nan)) for key in keys)]


def _combined(p_values: list[float]) -> float:
    """Small if all seeds lean one way (Fisher's method), or if one is clear (Bonferroni's)."""
    together = chdtrc(2 * len(p_values), -2 * sum(math.log(max(p, LEAST_P)) for p in p_values))
    return min(float(together), min(p_values) * len(p_values))


def judge(*seeds: Scores) -> Verdict:
    """From the scores of one sample, or of each seed of one checkpoint. A check that lacks its figures is skipped."""
    findings, signs = [], []
    for check in CHECKS:
        if not (measured := _having(seeds, *check.needs)):
            continue
        worst = min(measured, key=lambda scores: (check.p(scores), not check.is_sign(scores)))
        p = _combined([check.p(scores) for scores in measured])
        reason = check.reason(worst) + f" That is the worst of {len(measured)} seeds." * (len(measured) > 1)
        if p < SURE:
            findings.append(reason)
        elif p < SUSPECT or check.p(worst) < SURE or any(map(check.is_sign, measured)):
            signs.append(reason)
    if findings:
        return Verdict("leaks", tuple(findings), has_signs=True)
    if signs:
        return Verdict("inconclusive", (*signs, "These rows cannot settle whether that is a leak."), True)
    return _without_signs(_having(seeds, "near_copies_detectable"))


def _without_signs(seeds: list[Scores]) -> Verdict:
    if not seeds:
        return Verdict("inconclusive", ("The averages show no leak, but near-copies were not measured.",))
    best = min(seeds, key=lambda scores: scores["near_copies_detectable"])
    detectable = best["near_copies_detectable"]
    people = f"{round(best['training_people']):,} training and {round(best['holdout_people']):,} held-out people"
    if detectable > MUST_DETECT:
        missed = "any number" if detectable == 1 else f"up to {detectable:.0%}"
        reason = f"There are too few rows to know: with {people}, near-copies of {missed} of them could go unseen."
        return Verdict("inconclusive", (reason,))
    return Verdict(
        "no-leak-found",
        (
            "No attack or search for copies tells training people from held-out ones by more than is tolerated.",
            f"With {people}, near-copies of fewer than {round(detectable * best['training_people']):,} people "
            "could go unseen. This is evidence, not a guarantee.",
        ),
    )
