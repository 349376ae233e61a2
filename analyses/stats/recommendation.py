"""Which generator and checkpoint to use on one table, and why, in plain words.

Candidates are ranked on validation rows, averaged over seeds. Test rows only help to veto one that leaks.
"""

from dataclasses import dataclass

import pandas as pd

from tabfrontier.analyses.load.run_tables import RunTables, seeds_text, validation_of
from tabfrontier.analyses.stats.average_checks import find_leak
from tabfrontier.analyses.stats.leaderboard import is_clearly_positive
from tabfrontier.bench.metrics.verdict import Verdict, judge
from tabfrontier.bench.runs.jobs import WITHHELD
from tabfrontier.bench.support.wording import listed

POOR_WHOLE_TABLE, POOR_DETECTION = 0.8, 0.8
MOST_BROKEN_RULES = 0.005


@dataclass(frozen=True)
class Candidate:
    generator: str
    step: int
    name: str
    test: pd.Series
    merits: pd.Series
    """The selection's criterion on validation rows, for each seed."""
    verdict: Verdict
    objection: str | None
    """Why it may not be recommended."""

    @property
    def checkpoint(self) -> tuple[str, int]:
        return self.generator, self.step

    @property
    def merit(self) -> float:
        return float(self.merits.mean())


@dataclass(frozen=True)
class Recommendation:
    choice: Candidate | None
    reasons: list[str]
    steps: dict[str, int]
    """Each generator's best step: a safe one, if it has any."""

    @property
    def headline(self) -> str:
        if self.choice:
            return f"Recommended: {self.choice.name}."
        return "None of these generators is safe to recommend for this table, so no synthetic rows were written."


def candidates(run: RunTables) -> list[Candidate]:
    """The checkpoints that have every seed. The safe ones come first, and the best first among those."""
    (dataset,), found = run.manifest.datasets.values(), []
    for (generator, step), rows in run.scores.groupby(["generator", "step"]):
        if len(rows) < run.seeds:
            continue
        rows = rows.set_index("seed").select_dtypes("number")
        validation = validation_of(rows)
        test, means = rows.mean(skipna=False), validation.mean()
        verdict = judge(*rows.to_dict("records"))
        objection = " ".join(verdict.reasons) if verdict.has_signs else None
        if "near_copies" not in rows:
            leak = find_leak((means + test[means.index]) / 2, dataset.rows, run.seeds)
            objection = leak and f"It was ruled out because {leak}."
        elif not objection and (withheld := rows.get(WITHHELD, pd.Series([0])).max()) > 0:
            objection = f"{withheld:.0%} of its rows come nearer to a real person than chance allows."
        if not run.selection.admits(means):
            objection = f"Its DCROverfit of {means['dcr_overfit']:.1%} is under your privacy floor."
        name = " at ".join(filter(None, [generator, run.describe_step(generator, step)]))
        merits = validation.apply(run.selection.merit, axis=1) if run.selection.is_papers else validation["quality"]
        # A job skips the quality of a checkpoint only for a sign of a leak on validation rows.
        if run.selection.is_papers or merits.notna().all():
            found.append(Candidate(generator, int(step), name, test, merits, verdict, objection))
    return sorted(found, key=lambda candidate: (candidate.objection is not None, -candidate.merit))


def recommend(run: RunTables) -> Recommendation:
    (dataset,) = run.manifest.datasets.values()
    best: dict[str, Candidate] = {}
    finalists = {each.checkpoint: each for each in candidates(run)}
    others = [each for each in candidates(run.on_first_seeds(1)) if each.checkpoint not in finalists]
    stopped = [name for name in run.manifest.generators if run.seeds_of(name) < run.seeds]
    for candidate in (*finalists.values(), *(each for each in others if each.generator in stopped)):
        best.setdefault(candidate.generator, candidate)
    rivals = [candidate for candidate in best.values() if not run.is_control(candidate.generator)]
    safe = [each for each in rivals if each.objection is None and each.generator not in stopped]
    reasons = _explain(run, safe[0], safe[1:], dataset.task, dataset.target) if safe else []
    if safe and (behind := [each.generator for each in rivals if each.objection is None and each.generator in stopped]):
        reasons.append(f"No more seeds were spent on {listed(behind)}, which fell far behind on the first.")
    reasons += [_unsafe(each, others) for each in rivals if each.objection]
    reasons += [f"{name} failed, and is left out." for name in run.manifest.generators if name not in best]
    if not rivals and best:
        reasons.append("Only controls were scored, and controls are never recommended.")
    steps = {name: candidate.step for name, candidate in best.items()}
    return Recommendation(safe[0] if safe else None, reasons, steps)


def _unsafe(best: Candidate, untried: list[Candidate]) -> str:
    if any(each.generator == best.generator and each.objection is None for each in untried):
        return f"The best checkpoint of {best.generator} is not safe. It is {best.name}. {best.objection}"
    return f"No checkpoint of {best.generator} is safe. The best is {best.name}. {best.objection}"


def _criterion(run: RunTables) -> str:
    in_words = "the best mix of predicting the target, keeping the other columns' relations and looking real"
    return str(run.selection) if run.selection.is_papers else in_words


def _explain(run: RunTables, choice: Candidate, others: list[Candidate], task: str, target: str) -> list[str]:
    test = choice.test
    measure, no_skill = ("AUC", 0.5) if task == "classification" else ("R²", 0.0)
    reasons = [
        f"Verdict: {choice.verdict.outcome}. {' '.join(choice.verdict.reasons)}",
        f"Of the checkpoints that pass the privacy checks, it has {_criterion(run)} on validation rows.",
        f"A model trained on its rows predicts {target} on unseen real rows with an {measure} of "
        f"{test['xgboost']:.1%}. Trained on real rows, it has {test['xgboost_real']:.1%}."
        if pd.notna(test["xgboost"])
        else f"Too few held-out rows differ in {target} to tell how well a model predicts it.",
        f"Its DCROverfit is {test['dcr_overfit']:.1%}, where 100% means no closer to the training rows than to other "
        f"real rows. The strongest membership attack reaches an AUC of {test['membership_auc']:.1%}, where luck gives "
        f"{test['membership_null']:.1%}.",
    ]
    if test.get("broken_rules", 0) > test.get("broken_rules_real", 0) + MOST_BROKEN_RULES:
        reasons.append(f"Caution: {test['broken_rules']:.1%} of its rows break a rule of the table.")
    gaps = {other.name: choice.merits - other.merits for other in others}
    if tied := [name for name, gap in gaps.items() if not is_clearly_positive(gap)]:
        evidence = seeds_text(run.seeds)
        reasons.append(f"With {evidence}, it cannot be told apart from {' or '.join(tied)}. More seeds may decide.")
    elif others:
        reasons.append(f"Its lead over {others[0].name} is larger than the variation between seeds.")
    if test["xgboost_real"] < no_skill + 0.05:
        reasons.append(f"Even real rows barely predict {target}, so the ranking says little about usefulness.")
    elif test["xgboost"] - no_skill < (test["xgboost_real"] - no_skill) / 2:
        reasons.append("Caution: it keeps less than half of the real rows' predictive skill.")
    if test["whole_table"] < POOR_WHOLE_TABLE:
        reasons.append(f"Caution: it keeps only {test['whole_table']:.0%} of the skill at predicting other columns.")
    if (detection := test.get("strong_detection_auc", test["detection_auc"])) > POOR_DETECTION:
        reasons.append(f"Caution: its rows are easy to tell from real ones (AUC {detection:.1%}).")
    return reasons
