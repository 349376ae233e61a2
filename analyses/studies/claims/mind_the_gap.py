"""The claims of "Mind the Gap?"."""

import math
from collections.abc import Iterator
from typing import Any

from tabfrontier.analyses.exhibits.display import decimals, percent
from tabfrontier.analyses.load.prior_study import Comparison, Study
from tabfrontier.analyses.stats.correlations import MEASURES, correlations
from tabfrontier.analyses.studies.claims.claim import Claim, Figure
from tabfrontier.analyses.studies.claims.estimates import Estimate, correlation, coverage, share
from tabfrontier.bench.priors.coverage import NEIGHBOURS, PERCENTILE
from tabfrontier.bench.priors.embeddings import EMBEDDINGS
from tabfrontier.bench.priors.proximity import PREDICTOR
from tabfrontier.bench.runs.records.priors import ProximityRecord, Side
from tabfrontier.bench.runs.records.searches import Evaluation

TABICL, EASILY, WEAK = "tabicl", 0.9, 0.3
AROUND = (90, 99)
"""The recorded percentiles on either side of the one that coverage uses."""
INFLATED = "Measured only in revision 1 of the features, where tables with no numeric column all cover each other."


def _is_inflated(configuration: dict[str, Any]) -> bool:
    return configuration["features"] == 1


def _auc(comparison: Comparison) -> Estimate:
    found = comparison.summary()
    return share(found["auc"], found["auc_std"])


def _slope(side: Side) -> float:
    (low, high), covered = AROUND, side.covered[NEIGHBOURS]
    return 100 * (covered[high] - covered[low]) / (high - low)


def _covered(comparison: Comparison, position: int, **claimed: float) -> Figure:
    (name, side), (other, _) = comparison.sides[position], comparison.sides[1 - position]
    found = coverage(side.covered[NEIGHBOURS][PERCENTILE], comparison.record.tables, PERCENTILE / 100, _slope(side))
    found = Estimate() if _is_inflated(comparison.record.configuration) else found
    return Figure(f"{name} by {other}", found, style=percent, **claimed)


def _comparisons(of_prior: list[Comparison], of_corpora: list[Comparison]) -> Iterator[Claim]:
    yield Claim(
        f"TabICL's prior is easily told from real tables: AUC over {EASILY:.0%} (Table 1).",
        "99.7% and 99.97%",
        "AUC",
        [Figure(each.b, _auc(each), above=EASILY, style=percent) for each in of_prior],
    )
    yield Claim(
        "Real tables cover nearly all of it: over 95% (Table 1).",
        "98% and 99%",
        "Percent covered",
        [_covered(each, 0, above=0.95) for each in of_prior],
        lacking=INFLATED,
    )
    yield Claim(
        "It covers under half of the real tables (section 4.1).",
        "9% and 16%",
        "Percent covered",
        [_covered(each, 1, below=0.5) for each in of_prior],
        lacking=INFLATED,
    )
    yield Claim(
        "Real corpora cover over 80% of each other (section 4.2).",
        "97% and 83%",
        "Percent covered",
        [_covered(each, position, above=0.8) for each in of_corpora for position in (0, 1)],
        lacking=INFLATED,
    )
    yield Claim(
        "They are harder to tell from each other than from the prior (section 4.2).",
        "AUC 91%, against 99.7% or more",
        "A corpus's AUC against the prior, less its AUC against another",
        [
            Figure(f"{prior.b} against {other}", _auc(prior).minus(_auc(real)), above=0)
            for real in of_corpora
            for prior in of_prior
            for other in {real.a, real.b} - {prior.b}
            if prior.b in (real.a, real.b)
        ],
    )


def _searches(study: Study, slope: float) -> Iterator[Claim]:
    """A search records coverage at one percentile only, so it borrows the default prior's steepest `slope`."""

    def covered(found: Evaluation, tables: int) -> Estimate:
        return coverage(found.real_covered, tables, PERCENTILE / 100, slope)

    aucs, gains = [], []
    for search in (each.summary for each in study.searches if each.summary.configuration["prior"]["use"] == TABICL):
        for place, winner in enumerate(search.winners, 1):
            label, fresh = f"{search.method}'s winner {place}", winner.fresh
            aucs.append(Figure(label, share(fresh.auc, fresh.auc_std or math.nan), above=EASILY, style=percent))
            gain = covered(fresh, search.fresh_tables).minus(covered(search.default.fresh, search.fresh_tables))
            gains.append(Figure(label, Estimate() if _is_inflated(search.configuration) else gain, below=0.15))
    is_older = any(_is_inflated(each.summary.configuration) for each in study.searches)
    statement = f"No setting of the prior looks real: the winners' AUC stays over {EASILY:.0%} (section 4.3)."
    yield Claim(statement, "99.5% or more", "AUC on fresh tables" + ", in revision 1 of the features" * is_older, aucs)
    statement = "Tuning adds under 15 points to its coverage of real tables (Table 1)."
    yield Claim(
        statement,
        "At best from 9% to 22%",
        "The gain on fresh tables",
        gains,
        lacking=INFLATED if gains else "Not run.",
    )


def _model_of(record: ProximityRecord) -> str:
    """Published scores name TabICL with its version or setting."""
    return TABICL if record.subject.casefold().startswith(TABICL) else record.subject


def _proximity(study: Study, subject: str, name: str) -> Iterator[Claim]:
    """`name` is how the statements call the model."""
    by_features: list[Figure] = []
    by_embeddings: list[Figure] = []
    for benchmark, record in study.benchmarks.items():
        if (_model_of(record), record.prior["use"]) != (subject, TABICL):
            continue
        for test in correlations(record).query("covariates == 'none' and status == 'ok'").to_dict("records"):
            label = f"{benchmark}, {test['representation']}, {MEASURES[test['measure']].lower()}"
            figure = Figure(label, correlation(test["r"], test["tables"]), 0, 0, WEAK, decimals)
            (by_embeddings if test["representation"] in EMBEDDINGS else by_features).append(figure)
    rule = f"r is within {WEAK} of 0, and not clearly other than 0"
    statement = f"Distance from the prior does not predict the performance of {name}: {rule} (Table 2)."
    yield Claim(statement, "|r| at most 0.145, none significant", "r", by_features)
    statement = f"Nor does distance in the embeddings of {name} (Table 2)."
    yield Claim(statement, "|r| at most 0.138, none significant", "r", by_embeddings)


def claims(study: Study) -> Iterator[Claim]:
    """None unless the study is of the paper's kind: TabICL's prior against corpora, and those against each other."""
    sources = study.manifest.sources
    with_real = [each for each in study.pairs("full") if each.a != each.b and not sources[each.b].prior]
    of_prior = [each for each in with_real if each.a == TABICL]
    of_corpora = [each for each in with_real if not sources[each.a].prior]
    if not (of_prior and of_corpora):
        return
    yield from _comparisons(of_prior, of_corpora)
    yield from _searches(study, max(_slope(each.sides[1][1]) for each in of_prior))
    yield from _proximity(study, TABICL, "TabICL")


def on_other_models(study: Study) -> Iterator[Claim]:
    """The two claims on proximity, with each other model of the study in TabICL's place."""
    for subject in sorted({_model_of(record) for record in study.benchmarks.values()} - {TABICL}):
        name = "our own small predictor" if subject == PREDICTOR else subject
        yield from _proximity(study, subject, name)
