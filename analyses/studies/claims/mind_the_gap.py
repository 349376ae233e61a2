"""The claims of "Mind the Gap?", each judged by a rule that the statement gives."""

from collections.abc import Iterator

import pandas as pd

from tabfrontier.analyses.load.prior_study import Study
from tabfrontier.analyses.stats.correlations import LEVEL, correlations
from tabfrontier.analyses.studies.claims.claim import Claim
from tabfrontier.analyses.studies.priors.headlines import against_real, span
from tabfrontier.bench.priors.embeddings import EMBEDDINGS

PRIOR, EASILY, THEIR_LARGEST_R = "tabicl", 0.9, 0.145


def _comparisons(study: Study) -> Iterator[Claim]:
    found, numeric = (against_real(study, name).get(PRIOR, []) for name in ("full", "numeric"))
    figures = pd.DataFrame(each.summary() for each in found)
    statement = f"TabICL's prior is easily told from real tables: AUC over {EASILY} (Table 1)."
    yield Claim(statement, "0.997 and 0.9997", span(found, "auc"), figures["auc"].min() > EASILY)
    statement = "Real tables cover nearly all of it: over 95% (Table 1)."
    yield Claim(statement, "98% and 99%", span(found, "a_covered_by_b"), figures["a_covered_by_b"].min() > 0.95)
    statement, ours = "It covers under half of the real tables (section 4.1).", span(found, "b_covered_by_a")
    if numeric:
        ours += f"; {span(numeric, 'b_covered_by_a')} of those with a numeric column"
    yield Claim(statement, "9% and 16%", ours, figures["b_covered_by_a"].max() < 0.5)
    real = [each for each in study.pairs("full") if not study.manifest.sources[each.a].prior]
    claim = Claim(
        "Real corpora cover over 80% of each other, and are harder to tell apart than the prior (section 4.2).",
        "AUC 0.91; coverage 97% and 83%",
    )
    if real:
        least = min(each.summary()[key] for each in real for key in ("a_covered_by_b", "b_covered_by_a"))
        is_harder = max(each.summary()["auc"] for each in real) < figures["auc"].min()
        claim = claim.judged(f"AUC {span(real, 'auc')}; coverage {least:.0%} or more", least > 0.8 and is_harder)
    yield claim


def _searches(study: Study) -> Iterator[Claim]:
    tuning = Claim(
        f"No setting of the prior looks real: the winners' AUC on fresh tables stays over {EASILY} (section 4.3).",
        "0.995 or more",
    )
    coverage = Claim("Tuning adds under 15 points to its coverage of real tables (Table 1).", "At best from 9% to 22%")
    if study.searches:
        auc = min(each.auc for each in study.search_winners)
        covered = max(each.real_covered for each in study.search_winners)
        usual = study.searches[0].summary.default.fresh
        tuning = tuning.judged(f"{auc:.3f} or more; the default has {usual.auc:.3f}", auc > EASILY)
        gain = f"At best from {usual.real_covered:.0%} to {covered:.0%}"
        coverage = coverage.judged(gain, covered - usual.real_covered < 0.15)
    yield from (tuning, coverage)


def _proximity(study: Study, statement: str, of_embeddings: bool) -> Claim:
    claim = Claim(statement, f"|r| at most {0.138 if of_embeddings else THEIR_LARGEST_R}, none significant")
    made = [correlations(record).dropna(subset="p") for record in study.benchmarks.values()]
    made = [each[each["representation"].isin(EMBEDDINGS) == of_embeddings] for each in made]
    if not (made := [each for each in made if len(each)]):
        return claim
    significant, tests = sum((each["p_holm"] <= LEVEL).sum() for each in made), sum(map(len, made))
    detectable = min(each["detectable"].min() for each in made)
    ours = (
        f"{significant} of {tests} correlations are significant, but only an |r| over {detectable:.2f} could be found"
    )
    # Finding nothing counts only with about the paper's power.
    return claim.judged(ours, False if significant else bool(detectable <= 2 * THEIR_LARGEST_R) or None)


def claims(study: Study) -> Iterator[Claim]:
    if PRIOR not in against_real(study, "full"):
        return
    yield from _comparisons(study)
    yield from _searches(study)
    yield _proximity(study, "Distance from the prior does not predict TabICL's performance (Table 2).", False)
    yield _proximity(study, "Nor does distance in TabICL's own embeddings (Table 2).", True)
