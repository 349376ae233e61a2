"""The DiffICL paper's claims. Each is judged against the paper's own baselines, by a rule that the statement gives."""

from collections.abc import Iterator

import pandas as pd

from tabfrontier.analyses.exhibits.display import difference, listed, percent, signed
from tabfrontier.analyses.load import papers
from tabfrontier.analyses.load.run_tables import RunTables
from tabfrontier.analyses.stats.leaderboard import is_clearly_positive
from tabfrontier.analyses.stats.results import ABLATIONS, SMALL_TABLES, TRAINING_SIZE, Results
from tabfrontier.analyses.studies import metric_agreement, small_tables
from tabfrontier.analyses.studies.ablations import base_of, effect
from tabfrontier.analyses.studies.claims.claim import Claim
from tabfrontier.analyses.studies.per_dataset import running_times
from tabfrontier.analyses.studies.quality import gains
from tabfrontier.analyses.studies.training_size import at_fewest_rows
from tabfrontier.bench.metrics.keys import LEARNER_KEYS

SUBJECT, WEAK, STRONG = "difficl", 0.6, 0.8


def with_baselines(run: RunTables | None) -> RunTables | None:
    if run is None or SUBJECT not in run.contenders:
        return None
    baselines = [name for name in run.contenders if name in papers.BASELINES]
    return run.only([SUBJECT, *baselines], run.manifest.datasets) if baselines else None


def _lead(values: pd.Series) -> str:
    others = values.drop(SUBJECT)
    return f"{values[SUBJECT]:.1f}, against {others.max():.1f} for {others.idxmax()}"


def _leads(by_table: dict[str, pd.Series]) -> str:
    return "; ".join(f"{table}: {_lead(100 * values)}" for table, values in by_table.items())


def _is_first(by_table: dict[str, pd.Series]) -> bool:
    return all(values.idxmax() == SUBJECT for values in by_table.values())


def _quality(run: RunTables) -> Iterator[Claim]:
    theirs, means = papers.summaries(), 100 * run.selected.groupby("generator").mean(numeric_only=True)
    their_xgboost = pd.Series({name: theirs["synthetic"][name][0] for name in theirs["dcr_overfit"]})
    yield Claim(
        "DiffICL's rows are the most useful, for all four learners (Table 1).",
        f"XGBoost {_lead(their_xgboost)}",
        f"XGBoost {_lead(means['xgboost'])}",
        bool((means[list(LEARNER_KEYS)].idxmax() == SUBJECT).all()),
    )
    yield Claim(
        "DiffICL also has the highest DCROverfit (Table 1).",
        f"{_lead(pd.Series(theirs['dcr_overfit']))}, on a scale that cannot be compared with ours",
        f"{_lead(means['dcr_overfit'])}, whose XGBoost is "
        f"{means.at[means['dcr_overfit'].drop(SUBJECT).idxmax(), 'xgboost']:.1f}",
        means["dcr_overfit"].idxmax() == SUBJECT,
    )


def _augmentation(run: RunTables) -> Iterator[Claim]:
    ours, summary = gains(run).groupby("generator").mean(), papers.summaries()["augmented"]
    theirs = (pd.DataFrame(summary, LEARNER_KEYS).T - summary["real"]) / 100
    by_appendix = papers.per_dataset()[:, SUBJECT, "xgboost_augmented"].mean() - summary["real"][0]
    yield Claim(
        "Adding DiffICL's rows to the real ones helps all four learners (Table 2).",
        f"{listed(map(signed, theirs.loc[SUBJECT]))}; by its Tables 6-19, XGBoost gains {by_appendix:+.1f}",
        listed(map(signed, ours.loc[SUBJECT])),
        bool((ours.loc[SUBJECT] > 0).all()),
    )
    ours, theirs = ours.drop(SUBJECT).stack(), theirs[theirs.index.isin(papers.BASELINES)].stack()
    yield Claim(
        "Adding any baseline's rows harms every learner (Table 2).",
        f"{signed(theirs.min())} to {signed(theirs.max())}",
        f"{signed(ours.min())} to {signed(ours.max())}; {(ours < 0).sum()} of {len(ours)} are harmed",
        bool((ours < 0).all()),
    )


def _ablations(run: RunTables | None) -> Iterator[Claim]:
    statements = {
        "own-table": "Pretraining on the target table alone costs utility, beyond the interval (Table 3).",
        "short-no-permutations": "So does pretraining without permutations (Table 3).",
    }
    theirs = papers.summaries()["synthetic"]
    for name, statement in statements.items():
        appendix = papers.per_dataset()[:, name, "xgboost"].mean() - papers.per_dataset()[:, SUBJECT, "xgboost"].mean()
        summary = theirs[name][0] - theirs[SUBJECT][0]
        claim = Claim(statement, f"XGBoost {summary:+.1f}; by its Tables 6-19, {appendix:+.1f}")
        if run and {name, base_of(run, name)} <= set(run.contenders):
            change = effect(run, name, base_of(run, name))["xgboost"]
            claim = claim.judged(f"XGBoost {difference(change)}", is_clearly_positive(-change))
        yield claim


def _metrics(run: RunTables) -> Iterator[Claim]:
    learners, others = metric_agreement.with_xgboost(run)
    is_known = others.notna().all()
    yield Claim(
        f"The learners agree with each other: r with XGBoost is at least {STRONG} (Figure 5).",
        '"Strongly correlated"',
        f"{learners.min():.2f} to {learners.max():.2f}",
        bool(learners.min() >= STRONG) if is_known else None,
    )
    yield Claim(
        f"Shape, Trend, alpha-precision and beta-recall do not: r is under {WEAK} (Figure 5).",
        "All under 0.6; Shape 0.48",
        listed(f"{value:.2f}" for value in others) + ", among the paper's generators",
        bool(others.max() < WEAK) if is_known else None,
    )


def _trade_off(run: RunTables) -> tuple[str, bool]:
    curves = small_tables.curves(run).loc[small_tables.sizes_of_first(run)]
    swept = curves.drop(SUBJECT, level="generator").groupby(["dataset", "generator"])
    change = swept.last() - swept.first()
    is_traded = (change["xgboost"] > 0) & (change["dcr_overfit"] < 0)
    moves = "; ".join(
        f"{name} {signed(mean['xgboost'])} and {signed(mean['dcr_overfit'])}"
        for name, mean in change.groupby("generator").mean().iterrows()
    )
    ours = f"True of {is_traded.sum()} of {len(is_traded)} curves. Mean change in XGBoost and DCROverfit: {moves}"
    return ours, is_traded.all()


def _largest_frontier(run: RunTables) -> tuple[str, bool]:
    areas = {name: small_tables.areas(run, name) for name in small_tables.at_first_size(run)}
    return f"Hypervolume on {_leads(areas)}", _is_first(areas)


def _context_ratio(run: RunTables) -> tuple[str, bool]:
    smallest = small_tables.curves(run).loc[small_tables.at_first_size(run), "xgboost"]
    utility = smallest.groupby(["generator", "step"]).mean()
    spread = utility[SUBJECT].max() - utility[SUBJECT].min()
    lead = utility[SUBJECT].mean() - utility.drop(SUBJECT).max()
    return f"It moves it by {percent(spread)}; the lead is {signed(lead)}", spread < lead


def _small_tables(run: RunTables | None) -> Iterator[Claim]:
    judges = {
        "On a few hundred rows, every baseline gains utility and loses privacy as it trains (Figure 3).": _trade_off,
        "On 200 rows, DiffICL's frontier is the largest (Figures 1 and 8).": _largest_frontier,
        "The context ratio moves XGBoost less than DiffICL's lead over the best baseline (Figure 8).": _context_ratio,
    }
    for statement, judge in judges.items():
        claim = Claim(statement, "Shown as curves")
        yield claim.judged(*judge(run.on_shared_seeds())) if run else claim


def _training_size(run: RunTables | None) -> Claim:
    claim = Claim(
        "With a fifth of the training rows, DiffICL is still the most useful (Figure 9).",
        "abalone: 49; health-insurance: 35.8, against 25.7 for tabdiff",
    )
    if run is None:
        return claim
    found = {table: scores["xgboost"] for table, (_, scores) in at_fewest_rows(run.on_shared_seeds()).items()}
    return claim.judged(_leads(found), _is_first(found))


def _speed(run: RunTables) -> Claim:
    seconds = running_times(run).droplevel(1, axis=1).sum()
    ratios = seconds.drop(SUBJECT) / seconds[SUBJECT]
    return Claim(
        "DiffICL is among the three fastest (Table 5).",
        "18 to 69 s a table, like tabddpm and tvae",
        f"The baselines take {ratios.min():.0f} to {ratios.max():.0f} times as long",
        bool((ratios < 1).sum() < 3),
    )


def _great(results: Results) -> Claim:
    failing, lacking = papers.datasets() - papers.datasets("great"), results.main.unranked.get("great", [])
    theirs = f"On {len(failing)} of {len(papers.datasets())}"
    claim = Claim("GReaT gives no valid rows on some datasets (Table 1).", theirs)
    if "great" not in results.main.run.manifest.generators:
        return claim.judged("Not run on all of them.", None)
    return claim.judged(f"Its jobs lack scores on {len(lacking)}", bool(lacking))


def claims(results: Results) -> Iterator[Claim]:
    run = with_baselines(results.main.ranked)
    if run is None or set(run.manifest.datasets) != papers.datasets():
        return
    yield from _quality(run)
    yield from _augmentation(run)
    yield from _ablations(results.ranked(ABLATIONS))
    yield from _metrics(run)
    yield from _small_tables(with_baselines(results.ranked(SMALL_TABLES)))
    yield from (_training_size(with_baselines(results.ranked(TRAINING_SIZE))), _speed(run), _great(results))
