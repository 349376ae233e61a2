"""Why a cell is empty."""

import numpy as np

from tabfrontier.adapters.priors.almanac.sheet import Column, Sheet
from tabfrontier.adapters.priors.standardising import standard


def draw_gaps(sheet: Sheet, column: Column) -> np.ndarray:
    """The rows in which a column was not filled in."""
    luck, rng = sheet.luck, sheet.luck.rng
    earlier = [each.empty for each in sheet.columns if each.empty is not None]
    if earlier and luck.happens("gaps: in the same rows", 0.35):
        return earlier[-1]
    reluctance = rng.normal(size=sheet.rows)
    other = sheet.any_of(sheet.columns[:3] or [column])
    match luck.pick("gaps: reason", chance=3, own_value=1, threshold=2, group=2, circumstance=1.5):
        case "own_value":
            reluctance += rng.normal(0, 2) * standard(column.codes)
        case "threshold":
            reluctance += rng.normal(0, 30) * standard(other.codes)
        case "group":
            reluctance += 30 * rng.normal(size=other.levels)[other.codes]
        case "circumstance":
            reluctance += 10 * sheet.vary()
    share = luck.scale("gaps: share", 0.003, 0.02, 0.08, 0.25, 0.55, 0.95)
    return reluctance.argsort().argsort() < min(np.ceil(share * sheet.rows), sheet.rows - 2)
