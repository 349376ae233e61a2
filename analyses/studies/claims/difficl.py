"""The DiffICL paper's claims. Each is judged against the baselines that the paper has for it."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from tabfrontier.analyses.exhibits.display import RESEMBLANCE, decimals, listed, percent, signed
from tabfrontier.analyses.load import papers
from tabfrontier.analyses.load.run_tables import JOB
from tabfrontier.analyses.stats.pareto import hypervolume
from tabfrontier.analyses.studies.claims.claim import Claim, Figure
from tabfrontier.analyses.studies.claims.estimates import Estimate, mean_of, within
from tabfrontier.analyses.studies.claims.field import SUBJECT, Field
from tabfrontier.analyses.studies.metric_agreement import LEAST_POINTS, NAMES
from tabfrontier.analyses.studies.per_dataset import TIMED_STEP, TIMED_STEPS
from tabfrontier.bench.metrics.keys import LEARNER_KEYS

BASELINES = [name for name in papers.BASELINES if name != "great"]
"""Those of its tables on all 14 datasets."""
SWEPT = ("ctgan", "tvae", "tabddpm")
"""Those of its Figures 1, 3 and 8."""
ON_200_ROWS = ("adult-200", "abalone-200", "health-insurance-200")
ON_A_FIFTH = ("abalone-20-percent", "health-insurance-20-percent")
LEAST_RATIO, MOST_RATIO = 20, 80
GREAT_STEPS = 10_000
WEAK, STRONG, A_POINT = 0.6, 0.8, 0.01
CURVES = "Shown as curves"


def scores_of(values: pd.Series, generator: str) -> pd.Series:
    """By dataset and seed. Subtracting two of these pairs them by split."""
    return values[values.index.get_level_values("generator") == generator].droplevel("generator")


def _lead(values: pd.Series, rival: str) -> pd.Series:
    return scores_of(values, SUBJECT) - scores_of(values, rival)


def over_datasets(values: pd.Series) -> pd.Series:
    return values.groupby("dataset").mean().reindex(sorted(papers.datasets()))


def _over_seeds(values: pd.Series, dataset: str) -> Estimate:
    return mean_of(values[values.index.get_level_values("dataset") == dataset].dropna())


def _their_lead(values: dict[str, float]) -> str:
    best = max(BASELINES, key=values.__getitem__)
    return f"{values[SUBJECT]:.1f}, against {values[best]:.1f} for {best}"


def _quality(field: Field) -> Iterator[Claim]:
    def lead(label: str, key: str, rival: str) -> Figure:
        return Figure(label, mean_of(over_datasets(_lead(field.selected[key], rival))), above=0)

    theirs = papers.summaries()
    yield Claim(
        "DiffICL's rows are the most useful, for all four learners (Table 1).",
        f"XGBoost {_their_lead({name: scores[0] for name, scores in theirs['synthetic'].items()})}",
        "DiffICL's lead",
        [lead(f"{NAMES[key]} over {rival}", key, rival) for rival in BASELINES for key in LEARNER_KEYS],
    )
    yield Claim(
        "DiffICL also has the highest DCROverfit (Table 1).",
        f"{_their_lead(theirs['dcr_overfit'])}, on a scale that cannot be compared with ours",
        "DiffICL's lead",
        [lead(f"over {rival}", "dcr_overfit", rival) for rival in BASELINES],
    )


def _augmentation(field: Field) -> Iterator[Claim]:
    def gain(name: str, key: str) -> Estimate:
        return mean_of(
            over_datasets(scores_of(field.selected[f"{key}_augmented"] - field.selected[f"{key}_real"], name))
        )

    summary = papers.summaries()["augmented"]
    theirs = (pd.DataFrame(summary, LEARNER_KEYS).T - summary["real"]) / 100
    by_appendix = papers.per_dataset()[:, SUBJECT, "xgboost_augmented"].mean() - summary["real"][0]
    yield Claim(
        "Adding DiffICL's rows to the real ones helps all four learners (Table 2).",
        f"{listed(map(signed, theirs.loc[SUBJECT]))}; by its Tables 6-19, XGBoost gains {by_appendix:+.1f}",
        "The gain",
        [Figure(NAMES[key], gain(SUBJECT, key), above=0) for key in LEARNER_KEYS],
    )
    yield Claim(
        "Adding any baseline's rows harms every learner (Table 2).",
        f"{signed(theirs.loc[BASELINES].min(axis=None))} to {signed(theirs.loc[BASELINES].max(axis=None))}",
        "The gain",
        [Figure(f"{NAMES[key]} with {name}", gain(name, key), below=0) for name in BASELINES for key in LEARNER_KEYS],
    )


def _ablations(field: Field) -> Iterator[Claim]:
    ablated = {
        "Pretraining on the target table alone": ("own-table", SUBJECT),
        "Pretraining without permutations": ("short-no-permutations", "short"),
    }
    theirs, by_table, ours = papers.summaries()["synthetic"], papers.per_dataset(), field.last["xgboost"]
    for what, (name, base) in ablated.items():
        appendix = by_table[:, name, "xgboost"].mean() - by_table[:, SUBJECT, "xgboost"].mean()
        change = mean_of(over_datasets(scores_of(ours, name) - scores_of(ours, base)))
        yield Claim(
            f"{what} costs XGBoost over a point (Table 3).",
            f"{theirs[name][0] - theirs[SUBJECT][0]:+.1f}; by its Tables 6-19, {appendix:+.1f}",
            "The change",
            [Figure(f"{name} against {base}", change, below=-A_POINT)],
            lacking="Not run without the head.",
        )


def _metrics(field: Field) -> Iterator[Claim]:
    rows = field.selected.query("generator in @papers.BASELINES or generator == @SUBJECT")
    # The seeds of one generator differ by noise alone, so it takes two.
    rows = rows.groupby("dataset").filter(lambda points: len(points.index.unique("generator")) > 1)

    def with_xgboost(key: str, **claimed: float) -> Figure:
        """The paper pools z-scores, which gives the mean of each dataset's r."""
        each = rows.groupby("dataset")[["xgboost", key]].corr(min_periods=LEAST_POINTS)
        r = each.loc[each.index.get_level_values(-1) == "xgboost", key]
        return Figure(NAMES[key], mean_of(over_datasets(r), within(-1, 1)), style=decimals, **claimed)

    yield Claim(
        f"The learners agree with each other: r with XGBoost is over {STRONG} (Figure 5).",
        '"Strongly correlated"',
        "r among the paper's generators",
        [with_xgboost(key, above=STRONG) for key in LEARNER_KEYS[1:]],
    )
    yield Claim(
        f"Shape, Trend, alpha-precision and beta-recall do not: r is under {WEAK} (Figure 5).",
        "All under 0.6; Shape 0.48",
        "r among the paper's generators",
        [with_xgboost(key, below=WEAK) for key in RESEMBLANCE],
    )


def _trade_off(field: Field) -> Claim:
    def change(key: str, name: str, dataset: str) -> Estimate:
        sweeps = field.scores[field.scores.duplicated(JOB, keep=False)].groupby(JOB)[key]
        return _over_seeds(scores_of(sweeps.last() - sweeps.first(), name), dataset)

    curves = [(name, dataset) for name in SWEPT for dataset in ("adult-200", "adult-400")]
    return Claim(
        "On 200 and 400 rows, each baseline gains utility and loses privacy as it trains (Figure 3).",
        CURVES,
        "From the first checkpoint to the last",
        [Figure("XGBoost of {} on {}".format(*each), change("xgboost", *each), above=0) for each in curves]
        + [Figure("DCROverfit of {} on {}".format(*each), change("dcr_overfit", *each), below=0) for each in curves],
    )


def _leads_on(values: pd.Series, datasets: tuple[str, ...], rivals: Sequence[str]) -> list[Figure]:
    return [
        Figure(f"over {rival} on {dataset}", _over_seeds(_lead(values, rival), dataset), above=0)
        for dataset in datasets
        for rival in rivals
    ]


def _largest_frontier(field: Field) -> Claim:
    jobs = field.scores[field.scores["dataset"].isin(ON_200_ROWS)].groupby(JOB)[["dcr_overfit", "xgboost"]]
    areas = pd.Series([hypervolume(points.to_numpy()) for _, points in jobs], jobs.size().index, float)
    return Claim(
        "On 200 rows, DiffICL's frontier is the largest (Figures 1 and 8).",
        CURVES,
        "DiffICL's lead in hypervolume",
        _leads_on(areas, ON_200_ROWS, SWEPT),
        lacking="Not run without the head.",
    )


def _context_ratio(field: Field) -> Claim:
    least, most = (
        scores_of(field.scores[field.scores["step"] == ratio].set_index(JOB)["xgboost"], SUBJECT)
        for ratio in (LEAST_RATIO, MOST_RATIO)
    )
    # The direction is the mean's. The size of each seed's move would count noise as movement.
    move = (most - least) * np.sign((most - least).groupby("dataset").transform("mean"))
    spare = {rival: (least + most) / 2 - scores_of(field.selected["xgboost"], rival) - move for rival in SWEPT}
    return Claim(
        f"On 200 rows, a context of {LEAST_RATIO}% or {MOST_RATIO}% of them moves XGBoost less than DiffICL's lead "
        "over the baselines (Figure 8).",
        CURVES,
        "The lead less the move",
        [
            Figure(f"over {rival} on {dataset}", _over_seeds(spare[rival], dataset), above=0)
            for dataset in ON_200_ROWS
            for rival in SWEPT
            if not field.has_head
        ],
        lacking="Not run without the head, which reads every row at any ratio.",
    )


def _training_size(field: Field) -> Claim:
    """A study may run fewer baselines on the cut tables, if the best on the whole ones is among them."""
    utility = field.selected["xgboost"]
    whole = pd.Series({name: over_datasets(scores_of(utility, name)).mean(skipna=False) for name in BASELINES})
    needed = {whole.idxmax()} if whole.notna().all() else set(BASELINES)
    run = set(field.scores.loc[field.scores["dataset"].isin(ON_A_FIFTH), "generator"])
    return Claim(
        "With a fifth of the training rows, DiffICL is still the most useful (Figure 9).",
        "abalone: 49; health-insurance: 35.8, against 25.7 for tabdiff",
        "DiffICL's lead in XGBoost",
        _leads_on(utility, ON_A_FIFTH, [name for name in BASELINES if name in needed | run]),
        lacking="Not run without the head.",
    )


def _speed(field: Field) -> Claim:
    rows = field.scores
    distance = (rows["step"] - rows["generator"].map(lambda name: TIMED_STEPS.get(name, TIMED_STEP))).abs()
    timed = rows.loc[distance.sort_values().index].drop_duplicates(JOB).set_index(JOB)
    seconds = timed["core_seconds" if "core_seconds" in timed else "seconds"]
    ratios = {rival: mean_of(-over_datasets(_lead(np.log(seconds), rival)), np.exp) for rival in BASELINES}
    return Claim(
        "DiffICL is among the three fastest (Table 5).",
        "18 to 69 s a table, like tabddpm and tvae",
        "Time to train and sample, as a multiple of DiffICL's",
        [Figure(rival, ratio, above=1, style="{:.1f}".format) for rival, ratio in ratios.items()],
        exceptions=2,
    )


def _great(field: Field) -> Claim:
    """Our guided sampling allows only valid cells, so a finished job proves nothing. That it was needed does."""
    rows = field.last[field.last["step"] >= GREAT_STEPS].reindex(columns=["rows_guided", "rows_attempted"])
    guided, datasets = scores_of(rows["rows_guided"] / rows["rows_attempted"], "great"), sorted(papers.datasets())
    return Claim(
        "On some dataset GReaT writes almost no valid rows, so that most must be guided (appendix C.2).",
        f"On 9 of 14; on {len(papers.datasets() - papers.datasets('great'))}, guiding fails too",
        "The percentage guided",
        [Figure(dataset, _over_seeds(guided, dataset), above=0.5, style=percent) for dataset in datasets],
        exceptions=len(datasets) - 1,
        lacking=f"Not run with a pretrained language model for the paper's {GREAT_STEPS:,} steps.",
    )


def claims(field: Field) -> Iterator[Claim]:
    for several in (_quality, _augmentation, _ablations, _metrics):
        yield from several(field)
    for one in (_trade_off, _largest_frontier, _context_ratio, _training_size, _speed, _great):
        yield one(field)
