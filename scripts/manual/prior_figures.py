"""The figures on priors that the docs quote, from the committed records."""

from functools import cache

from manual.figures import RESULTS

from tabfrontier.analyses.exhibits.display import percent
from tabfrontier.analyses.exhibits.text_tables import TextTable
from tabfrontier.analyses.load.prior_study import read_study
from tabfrontier.analyses.load.searches import read_searches
from tabfrontier.analyses.load.teaching import TEACHING, TEACHING_SEARCH, Teaching, read_teaching
from tabfrontier.analyses.stats.results import MATCHED
from tabfrontier.analyses.stats.teaching import MEASURES, closeness_frame, difference, in_points, mean_score, ranked
from tabfrontier.analyses.studies.priors import teaching_closeness, teaching_search


@cache
def _teaching() -> Teaching:
    return read_teaching(RESULTS / TEACHING)


def priors_judged() -> str:
    study, rows = _teaching(), []
    for source in ranked(study):
        if source.role != "setting" and (source.closeness or source.role == "baseline"):
            row = {"Source": source.label + " (control)" * (source.role == "control")}
            for name in teaching_closeness.SETS:
                row[f"Told apart on {name} ↓"] = percent(source.closeness[name]) if source.closeness else ""
            for measure, title in MEASURES.items():
                lead = (
                    "" if source is study.first else f" ({in_points(difference(study, source, study.first, measure))})"
                )
                row[f"Predictor's {title} ↑"] = percent(mean_score(source, measure)) + lead
            rows.append(row)
    return TextTable.of_rows(rows).markdown()


def almanac_unseen() -> str:
    found = read_study(RESULTS / MATCHED).of_priors(teaching_closeness.SETS)
    return " and ".join(f"{each.summary()['auc']:.1%} on `{each.feature_set}`" for each in found if each.a == "almanac")


def closeness_and_teaching() -> str:
    frame = closeness_frame(_teaching(), list(teaching_closeness.SETS))
    return f"{teaching_closeness.finding(frame)}\n\n{teaching_closeness.correlation_table(frame).markdown()}"


def searched_teaching() -> str:
    study = read_teaching(RESULTS / TEACHING_SEARCH)
    assert study.search
    best = study.sources[study.search.trials[study.search.finalists[0]].label]
    return teaching_search.gains_text(teaching_search.gains_of(study, best))


def searched_auc() -> str:
    searches = read_searches(RESULTS / "priors")
    return f"{min(winner.fresh.auc for search in searches for winner in search.summary.winners):.1%}"
