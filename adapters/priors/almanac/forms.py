"""How a quantity is written down: as a measurement, a count, a grade or a word."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit, ndtr, ndtri, softmax

from tabfrontier.adapters.priors.almanac.luck import Luck
from tabfrontier.adapters.priors.almanac.sheet import Column, Quantity

Form = Callable[[Quantity], Column]
"""The columns of a family share one, and so have the same scale and precision."""
Scale = Callable[[np.ndarray], np.ndarray]


def _shares(luck: Luck, count: int) -> np.ndarray:
    """How often each of some labels is used. Mostly a few are common and many are rare."""
    skew = luck.between("shares: skew", 0, 0.3, 0.8, 1.3, 2.2)
    shares = np.arange(1, count + 1) ** -skew * np.exp(0.4 * skew * luck.rng.normal(size=count))
    return luck.rng.permutation(shares / shares.sum())


def popular(luck: Luck, count: int, rows: int) -> np.ndarray:
    """Each row's group. Some studies take equally many of each."""
    if luck.happens("layout: equal groups", 0.2):
        return np.arange(rows) % count
    return luck.rng.choice(count, rows, p=_shares(luck, count))


def _measurement(luck: Luck, scale: Scale) -> Form:
    """An instrument has its limits and its precision, and whoever reads it makes the odd mistake."""
    rng = luck.rng
    limit = luck.pick("limit: kind", none=17, floor=2, ceiling=0.7)
    low = ndtri(luck.between("limit: at the floor", 0.02, 0.15, 0.45, 0.9)) if limit == "floor" else -np.inf
    high = rng.uniform(0.3, 2) if limit == "ceiling" else np.inf
    step = np.ptp(scale(np.array([-1.0, 1.0]))) / luck.scale("precision: steps", 4, 12, 35, 100, 500, 20_000)
    strays = luck.scale("strays: size", 1, 2.5, 6) if luck.happens("strays: any", 0.1) else 0

    def write(quantity: Quantity) -> Column:
        true = quantity()
        read = true.clip(low, high)
        if strays:
            read = read + strays * rng.normal(0.4, 0.8, len(true)) * (rng.random(len(true)) < 0.015)
        return Column(np.round(scale(read.clip(-8, 8)) / step), quantity=true)

    return write


def level(luck: Luck) -> Form:
    """Heights, scores and temperatures, which lean a little to one side."""
    lean = luck.between("shape: lean", -0.5, -0.2, -0.05, 0.05, 0.15, 0.3, 0.5)
    return _measurement(luck, lambda true: np.expm1(lean * true) / lean + 5)


def amount(luck: Luck) -> Form:
    """Incomes and populations, which grow by ratios. Growth slows towards the top for some."""
    spread = luck.scale("shape: spread", 0.4, 0.65, 1, 1.5, 2.2, 3.2)
    slowing = luck.between("shape: slowing", 0.01, 0.05, 0.25, 0.6)
    return _measurement(luck, lambda true: np.maximum(1 + slowing * spread * true, 0) ** (1 / slowing))


def share(luck: Luck) -> Form:
    """Percentages, which crowd against their bounds."""
    centre, spread = (
        luck.between("shape: usual share", -3.5, -2, -0.7, 0.7, 3),
        luck.scale("shape: range", 0.6, 1.2, 2.5),
    )
    return _measurement(luck, lambda true: expit(centre + spread * true))


def position(luck: Luck) -> Form:
    """Ages, dates and places, which fill a range."""
    crowding = luck.scale("shape: crowding", 0.4, 0.8, 1.25, 2, 3.5)
    return _measurement(luck, lambda true: ndtr(0.85 * true) ** crowding)


def tally(luck: Luck) -> Form:
    usual, spread = luck.scale("tally: usual", 0.1, 0.7, 3, 12, 100), luck.scale("tally: spread", 0.2, 0.5, 1, 2)

    def write(quantity: Quantity) -> Column:
        return Column(luck.rng.poisson(usual * np.exp(spread * quantity().clip(-5, 5))).astype(float))

    return write


def _cut(shares: np.ndarray, is_text: bool) -> Form:
    cuts = ndtri(shares.cumsum()[:-1].clip(0, 1))
    return lambda quantity: Column(cuts.searchsorted(quantity()).astype(float), is_text)


def flag(luck: Luck) -> Form:
    rare = luck.between("flag: rarity", 0.02, 0.1, 0.25, 0.4, 0.5)
    return _cut(np.array([1 - rare, rare]), luck.happens("text: flag", 0.5))


def grade(luck: Luck) -> Form:
    shares = luck.rng.dirichlet(np.full(luck.count("levels: of a grade", 3, 4, 6, 11, 25), 2.5))
    return _cut(shares, luck.happens("text: grade", 0.3))


def _choice(luck: Luck, count: int, is_text: bool) -> Form:
    """Each label has its own appeal, which depends on two quantities."""
    rng = luck.rng
    appeal, tastes = np.log(_shares(luck, count)), rng.normal(size=(count, 2))
    firmness = luck.scale("choice: firmness", 0.3, 1, 3, 10)

    def write(quantity: Quantity) -> Column:
        true = np.column_stack([quantity(), quantity()])
        odds = softmax(appeal + firmness * (true @ tastes.T - (tastes**2).sum(axis=1) / 2), axis=1).cumsum(axis=1)
        return Column((odds < rng.random((len(odds), 1))).sum(axis=1).astype(float), is_text)

    return write


def category(luck: Luck) -> Form:
    return _choice(luck, luck.count("levels: of a category", 3, 4, 6, 10, 20, 60), luck.happens("text: category", 0.85))


def words(luck: Luck) -> Form:
    """Towns, winners and remarks, of which some come up again."""
    if luck.happens("words: all different", 0.2):
        return lambda quantity: Column(quantity(), is_text=True)
    stock = luck.scale("words: stock", 0.1, 0.3, 1, 3, 10)

    def write(quantity: Quantity) -> Column:
        true = quantity()
        return _cut(_shares(luck, int(stock * len(true)) + 2), True)(lambda: true)

    return write


FORMS = {form.__name__: form for form in (level, amount, share, position, tally, flag, grade, category, words)}
USUAL_FORMS = {
    #              level amount share position tally flag grade category words
    "specimens":  (6,    3,     1,    1,       0.7,  0.7, 0.7,  0.5,     0.05),
    "survey":     (1.5,  1,     0.3,  1,       1.3,  6,   3,    2,       0.1),
    "register":   (2.5,  4,     2,    1,       1.5,  0.7, 0.6,  1,       0.7),
    "chronicle":  (0.4,  0.6,   0.1,  0.3,     0.8,  0.5, 0.5,  2.5,     7),
    "series":     (5,    4,     1,    0.5,     0.8,  0.3, 0.2,  0.2,     0.1),
    "panel":      (3,    5,     2,    0.5,     1,    1,   0.5,  0.3,     0.1),
    "terrain":    (5,    3,     1,    0.5,     1.5,  0.6, 0.5,  1,       0.3),
    "experiment": (6,    2,     1,    0.3,     2,    0.5, 0.6,  0.1,     0.05),
}  # fmt: skip


def any_form(luck: Luck, layout: str) -> Form:
    return FORMS[luck.pick("form: kind", **dict(zip(FORMS, USUAL_FORMS[layout], strict=True)))](luck)
