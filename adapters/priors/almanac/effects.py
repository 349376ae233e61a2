"""How hidden causes and earlier columns bring a quantity about."""

import numpy as np

from tabfrontier.adapters.priors.almanac.luck import Luck
from tabfrontier.adapters.priors.almanac.sheet import Column, Sheet
from tabfrontier.adapters.priors.standardising import standard


def _influence(luck: Luck, column: Column) -> np.ndarray:
    if column.is_text:
        return standard(luck.rng.normal(size=column.levels)[column.codes])
    if column.quantity is None or luck.happens("effect: of the number as written", 0.3):
        return standard(column.cells)
    return column.quantity


def _response(luck: Luck, cause: np.ndarray) -> np.ndarray:
    rng = luck.rng
    match luck.pick("curve: shape", straight=12, levelling=2, kinked=1.5, stepped=1, peaked=1, wavy=0.4):
        case "straight":
            return cause
        case "levelling":
            return standard(np.tanh(rng.uniform(0.7, 2.5) * (cause - rng.normal(0, 0.7))))
        case "kinked":
            return standard(np.clip(cause, *np.sort([rng.normal(0, 0.6), rng.choice([-np.inf, np.inf])])))
        case "stepped":
            return standard(1.0 * (cause > rng.normal(0, 0.6)))
        case "peaked":
            return standard(np.exp(-(((cause - rng.normal(0, 0.6)) / rng.uniform(0.7, 2)) ** 2)))
        case _:
            return standard(np.sin(rng.uniform(1, 3) * cause + rng.uniform(0, 2 * np.pi)))


def _together(luck: Luck, causes: np.ndarray) -> np.ndarray:
    """`causes` has a row for each. Most act in the same direction, and a few matter much more than the others."""
    rng = luck.rng
    weights = rng.gamma(2, size=len(causes)) * rng.choice([1, 1, 1, -1], len(causes))
    total = standard(weights @ causes)
    if len(causes) == 1:
        return total
    match luck.pick("joint: action", added=7, interacting=1.5, weakest=0.7, by_cases=0.8):
        case "added":
            return total
        case "interacting":
            return total + rng.normal(0, 0.8) * standard(causes[0] * (weights[1:] @ causes[1:]))
        case "weakest":
            return (np.sign(weights)[:, None] * causes + rng.normal(0, 0.5, (len(causes), 1))).min(axis=0)
        case _:
            tests = causes[:4] > rng.normal(0, 0.5, (len(causes[:4]), 1))
            return 0.5 * total + rng.normal(size=16)[2 ** np.arange(len(tests)) @ tests]


def unexplained(sheet: Sheet, cause: np.ndarray) -> np.ndarray:
    luck, noise = sheet.luck, sheet.vary()
    match luck.pick("noise: kind", steady=6, growing=2, heavy=2):
        case "growing":
            return standard(noise * np.exp(luck.rng.normal(0.2, 0.4) * cause.clip(-3, 3)))
        case "heavy":
            return standard(noise * np.exp(luck.rng.uniform(0.2, 0.8) * luck.rng.normal(size=sheet.rows)))
        case _:
            return noise


def caused(sheet: Sheet, causes: int, from_columns: bool) -> np.ndarray:
    """A standardised quantity with at most this many causes."""
    luck, rng = sheet.luck, sheet.luck.rng
    if from_columns and (known := sheet.informative):
        found = [_influence(luck, known[index]) for index in rng.permutation(len(known))[:causes]]
    else:
        strengths = rng.gumbel(size=len(sheet.hidden)) - np.log1p(np.arange(len(sheet.hidden)))
        found = [sheet.hidden[index] for index in np.argsort(-strengths)[:causes]]
    effect = standard(_together(luck, np.array([_response(luck, cause) for cause in found])))
    noise = sheet.noise * luck.scale("noise: of a column", 0.15, 0.5, 1, 2, 5)
    return standard(effect + noise * unexplained(sheet, effect))
