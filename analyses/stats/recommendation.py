"""Which generator and checkpoint to use on one table, and why, in plain words.

Candidates are ranked on validation rows, averaged over seeds. Test rows only help to veto one that leaks.
"""

import math
from dataclasses import dataclass

import pandas as pd

from tabfrontier.analyses.load.run_tables import VALIDATION, RunTables, seeds_text
from tabfrontier.analyses.stats.leaderboard import is_clearly_positive

LEAST_DCR_OVERFIT = 0.8
MOST_ATTACK_ADVANTAGE = 0.05
MOST_EXTRA_COPIES = 0.02
POOR_WHOLE_TABLE, POOR_DETECTION = 0.8, 0.8
SMALL_TABLE_ROWS = 200


@dataclass(frozen=True)
class Candidate:
    generator: str
    step: int
    name: str
    test: pd.Series
    merits: pd.Series
    """The selection's criterion on validation rows, for each seed."""
    leak: str | None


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


def find_leak(means: pd.Series, table_rows: int, seeds: int) -> str | None:
    """Each limit widens to about three standard errors of what fresh real rows would score on both holdouts."""
    held_out = table_rows / 4
    dcr_noise = math.sqrt(2 / (3 * held_out) / seeds)
    if means["dcr_overfit"] < (least := min(LEAST_DCR_OVERFIT, 1 - 2 * dcr_noise)):
        return f"its rows sit too close to training rows (DCROverfit {means['dcr_overfit']:.2f}, under {least:.2f})"
    luck = 1.3 * (means["membership_null_high"] - means["membership_null"]) / math.sqrt(seeds)
    if means["membership_auc"] > (most := means["membership_null"] + max(MOST_ATTACK_ADVANTAGE, luck)):
        return f"an attack can tell who was in the table (AUC {means['membership_auc']:.2f}, over {most:.2f})"
    copies, by_chance = means["exact_copies"], means["exact_copies_real"]
    if copies > by_chance + MOST_EXTRA_COPIES + 2 * math.sqrt(copies * (1 - copies) / held_out / seeds):
        return f"{copies:.0%} of its rows are real rows, against {by_chance:.0%} by chance"
    return None


def _candidates(run: RunTables, table_rows: int) -> list[Candidate]:
    candidates = []
    for (generator, step), rows in run.scores.groupby(["generator", "step"]):
        if len(rows) < run.seeds:
            continue
        rows = rows.set_index("seed").select_dtypes("number")
        validation = rows.filter(regex=f"^{VALIDATION}").rename(columns=lambda key: key.removeprefix(VALIDATION))
        test, means = rows.mean(skipna=False), validation.mean()
        # One check on both holdouts together: two noisy ones would often raise a false alarm on a small table.
        leak = find_leak((means + test[means.index]) / 2, table_rows, run.seeds)
        if not run.selection.admits(means):
            leak = f"its DCROverfit of {means['dcr_overfit']:.2f} is under your privacy floor"
        name = " at ".join(filter(None, [generator, run.describe_step(generator, step)]))
        merits = validation.apply(run.selection.merit, axis=1)
        candidates.append(Candidate(generator, int(step), name, test, merits, leak))
    return sorted(candidates, key=lambda candidate: (candidate.leak is not None, -candidate.merits.mean()))


def recommend(run: RunTables) -> Recommendation:
    (dataset,) = run.manifest.datasets.values()
    best: dict[str, Candidate] = {}
    for candidate in _candidates(run, dataset.rows):
        best.setdefault(candidate.generator, candidate)
    rivals = [candidate for candidate in best.values() if not run.is_control(candidate.generator)]
    safe = [candidate for candidate in rivals if candidate.leak is None]
    reasons = _explain(run, safe[0], safe[1:], dataset.task, dataset.target) if safe else []
    reasons += [f"No checkpoint of {c.generator} is safe. For {c.name}, {c.leak}." for c in rivals if c.leak]
    reasons += [f"{name} failed, and is left out." for name in run.manifest.generators if name not in best]
    if not rivals and best:
        reasons.append("Only controls were scored, and controls are never recommended.")
    if dataset.rows < SMALL_TABLE_ROWS:
        reasons.append(f"With only {dataset.rows} rows, every score is rough and the checks can miss a moderate leak.")
    steps = {name: candidate.step for name, candidate in best.items()}
    return Recommendation(safe[0] if safe else None, reasons, steps)


def _explain(run: RunTables, choice: Candidate, others: list[Candidate], task: str, target: str) -> list[str]:
    test = choice.test
    measure, no_skill = ("AUC", 0.5) if task == "classification" else ("R²", 0.0)
    reasons = [
        f"Of the checkpoints that pass the privacy checks, it has {run.selection} on validation rows.",
        f"A model trained on its rows predicts {target} on unseen real rows with {measure} {test['xgboost']:.2f}; "
        f"trained on real rows, {test['xgboost_real']:.2f}.",
        f"Its DCROverfit is {test['dcr_overfit']:.2f}, where 1 means no closer to the training rows than to other "
        f"real rows. The strongest membership attack reaches AUC {test['membership_auc']:.2f}, where luck gives "
        f"{test['membership_null']:.2f}.",
    ]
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
    if test["detection_auc"] > POOR_DETECTION:
        reasons.append(f"Caution: its rows are easy to tell from real ones (AUC {test['detection_auc']:.2f}).")
    return reasons
