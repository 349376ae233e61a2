"""How a comparison whose records hold only averages was judged, so that its report still names the same checkpoint."""

import math

import pandas as pd

LEAST_DCR_OVERFIT = 0.8
MOST_ATTACK_ADVANTAGE = 0.05
MOST_EXTRA_COPIES = 0.02


def find_leak(means: pd.Series, table_rows: int, seeds: int) -> str | None:
    """Each limit widens to about three standard errors of what fresh real rows would score on both holdouts."""
    held_out = table_rows / 4
    dcr_noise = math.sqrt(2 / (3 * held_out) / seeds)
    if means["dcr_overfit"] < (least := min(LEAST_DCR_OVERFIT, 1 - 2 * dcr_noise)):
        return f"its rows sit too close to training rows (DCROverfit {means['dcr_overfit']:.1%}, under {least:.1%})"
    luck = 1.3 * (means["membership_null_high"] - means["membership_null"]) / math.sqrt(seeds)
    if means["membership_auc"] > (most := means["membership_null"] + max(MOST_ATTACK_ADVANTAGE, luck)):
        return f"an attack can tell who was in the table (AUC {means['membership_auc']:.1%}, over {most:.1%})"
    copies, by_chance = means["exact_copies"], means["exact_copies_real"]
    if copies > by_chance + MOST_EXTRA_COPIES + 2 * math.sqrt(copies * (1 - copies) / held_out / seeds):
        return f"{copies:.0%} of its rows are real rows, against {by_chance:.0%} by chance"
    return None
