"""Where a column comes from. An origin gives None if the sheet lacks the columns that it starts from."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from tabfrontier.adapters.priors.almanac.effects import caused, unexplained
from tabfrontier.adapters.priors.almanac.forms import any_form
from tabfrontier.adapters.priors.almanac.sheet import Column, Sheet
from tabfrontier.adapters.priors.standardising import standard


def _quantity(sheet: Sheet) -> np.ndarray:
    source = sheet.luck.pick("causes: source", own=2, hidden=4, columns=4)
    if source == "own":
        return unexplained(sheet, sheet.hidden[0])
    return caused(sheet, sheet.luck.count("causes: number", 1, 2, 3, 5, 9), from_columns=source == "columns")


def _numbers(sheet: Sheet) -> list[Column]:
    return [each for each in sheet.columns if not each.is_text and each.levels > 5]


def measured(sheet: Sheet) -> Column:
    """It may start a family: the same thing for men and for women, in other years, or asked in other words."""
    luck, form, common = sheet.luck, any_form(sheet.luck, sheet.layout), list[np.ndarray]()

    def first() -> np.ndarray:
        common.append(_quantity(sheet))
        return common[-1]

    def again() -> np.ndarray:
        difference = luck.scale("family: difference", 0.03, 0.15, 0.4, 0.8, 1.5, 4)
        true = standard(common[0] + difference * _quantity(sheet))
        if luck.happens("family: drifts", 0.4):
            common[0] = true
        return true + luck.rng.normal(0, 0.25)

    def another() -> Column:
        return replace(form(again), another=another)

    return replace(form(first), another=another)


def outcome(sheet: Sheet) -> Column:
    """What the table was collected to explain. Its other columns were chosen because they bear on it."""
    causes = max(2, round(len(sheet.columns) * sheet.luck.rng.uniform(0.3, 1)))
    return any_form(sheet.luck, sheet.layout)(lambda: caused(sheet, causes, from_columns=True))


def repeated(sheet: Sheet) -> Column | None:
    """The next of the last column's family."""
    if not sheet.columns or not (last := sheet.columns[-1]).another:
        return None
    shares_gaps = last.empty is not None and sheet.luck.happens("gaps: shared by a family", 0.5)
    return replace(last.another(), empty=last.empty if shares_gaps else None)


def looked_up(sheet: Sheet) -> Column | None:
    """A fact about a group, such as a country's continent or area, or only its code."""
    luck = sheet.luck
    if not (groupings := [each for each in sheet.columns if each.is_grouping and each.levels > 2]):
        return None
    group = max(sheet.any_of(groupings), sheet.any_of(groupings), key=lambda each: each.levels)
    if luck.happens("lookup: a code", 0.25):
        return Column(group.cells, not group.is_text or luck.happens("text: code", 0.6), empty=group.empty)
    sizes = np.bincount(group.codes)
    fact = any_form(luck, sheet.layout)(lambda: standard(np.bincount(group.codes, _quantity(sheet)) / sizes))
    return Column(fact.cells[group.codes], fact.is_text, empty=group.empty)


def associated(sheet: Sheet) -> Column | None:
    """Labels that go with a group's: its towns, which no other group has, or the few makes that it favours."""
    luck, rng = sheet.luck, sheet.luck.rng
    if not (groupings := [each for each in sheet.columns if each.is_grouping]):
        return None
    group, each = sheet.any_of(groupings), luck.count("levels: within a group", 2, 4, 8, 30)
    within = rng.geometric(1 / each, sheet.rows) % each
    if luck.happens("association: nested", 0.35):
        return Column(1.0 * group.codes * each + within, is_text=True)
    favourites = rng.integers(each, size=group.levels)[group.codes]
    is_loyal = rng.random(sheet.rows) < luck.between("association: loyalty", 0.2, 0.5, 0.8, 1)
    return Column(1.0 * np.where(is_loyal, favourites, within), luck.happens("text: association", 0.8))


def decided(sheet: Sheet) -> Column | None:
    """A status that a written rule gives: the first of a few tests that a row passes."""
    luck, rng = sheet.luck, sheet.luck.rng
    if len(known := sheet.informative) < 2:
        return None
    tested = [sheet.any_of(known) for _ in range(luck.count("rule: tests", 2, 3, 6))]
    passes = [(np.equal if each.is_text else np.greater_equal)(each.cells, rng.choice(each.cells)) for each in tested]
    statuses = np.select(passes, np.arange(len(passes)) + 1) % luck.count("rule: statuses", 2, 3, 6)
    return Column(1.0 * statuses, luck.happens("text: status", 0.5))


def transformed(sheet: Sheet) -> Column | None:
    if not (numbers := _numbers(sheet)):
        return None
    luck, source = sheet.luck, sheet.any_of(numbers)
    match luck.pick("transform: kind", logarithm=3, square=1.5, rank=1, band=3):
        case "logarithm":
            return Column(np.log1p(source.cells - min(source.cells.min(), 0)), empty=source.empty)
        case "square":
            return Column((source.cells / np.abs(source.cells).max()) ** 2, empty=source.empty)
        case "rank":
            return Column(np.sort(-source.cells).searchsorted(-source.cells) + 1.0, empty=source.empty)
        case _:
            cuts = np.sort(luck.rng.choice(source.cells, luck.count("transform: cuts", 1, 2, 7)))
            return Column(cuts.searchsorted(source.cells) + 0.0, luck.happens("text: band", 0.4), empty=source.empty)


def calculated(sheet: Sheet) -> Column | None:
    """From the latest numbers, which are the likeliest to share a unit."""
    if len(numbers := _numbers(sheet)) < 2:
        return None
    luck, last = sheet.luck, numbers[-1]
    other = sheet.any_of(numbers[-4:-1]).cells
    match luck.pick("calculation: kind", total=3, difference=2, ratio=2, product=1):
        case "total":
            cells = np.sum([each.cells for each in numbers[-luck.rng.integers(2, 7) :]], axis=0)
        case "difference":
            cells = last.cells - other
        case "ratio":
            cells = last.cells / (np.abs(other) + 0.1 * np.abs(other).mean())
        case _:
            cells = last.cells * other / np.abs(other).max()
    return Column(cells, empty=last.empty)


def part(sheet: Sheet) -> Column | None:
    """Deaths among cases, or exports among sales: never more than the whole."""
    if not (numbers := _numbers(sheet)):
        return None
    whole, rng = sheet.any_of(numbers), sheet.luck.rng
    centre, spread = rng.normal(-0.5, 1), sheet.luck.scale("part: spread", 0.1, 0.4, 1.5)

    def another() -> Column:
        return Column(np.trunc(whole.cells / (1 + np.exp(-centre - spread * _quantity(sheet)))), another=another)

    return another()


def indicator(sheet: Sheet) -> Column | None:
    """One label of a category as 0 or 1. Its family has the other labels."""
    if not (groupings := [each for each in sheet.columns if 2 < each.levels <= 15]):
        return None
    group = sheet.any_of(groupings)

    def of(code: int) -> Column:
        return Column(1.0 * (group.codes == code), another=(lambda: of(code - 1)) if code else None)

    return of(group.levels - 1)


def conditional(sheet: Sheet) -> Column | None:
    """A question that only some rows are asked. The others get a zero, or nothing."""
    if not (groupings := [each for each in sheet.columns if 1 < each.levels <= 6]):
        return None
    group, answer = sheet.any_of(groupings), measured(sheet)
    is_skipped = group.codes == sheet.luck.rng.choice(group.codes)
    if sheet.luck.happens("conditional: left empty", 0.3):
        return replace(answer, empty=is_skipped)
    return Column(np.where(is_skipped, 0, answer.cells - answer.cells.min() + 1), answer.is_text)


def constant(sheet: Sheet) -> Column:
    return Column(np.ones(sheet.rows), sheet.luck.happens("text: constant", 0.5))


ORIGINS: dict[Callable[[Sheet], Column | None], float] = {
    measured: 10,
    repeated: 5,
    looked_up: 1.5,
    associated: 1,
    decided: 0.3,
    transformed: 0.7,
    calculated: 0.6,
    part: 0.5,
    indicator: 0.3,
    conditional: 0.4,
    constant: 0.25,
}
_BY_NAME = {origin.__name__: origin for origin in ORIGINS}


def next_column(sheet: Sheet) -> Column:
    name = sheet.luck.pick("origin: kind", **{origin.__name__: odds for origin, odds in ORIGINS.items()})
    return _BY_NAME[name](sheet) or measured(sheet)
