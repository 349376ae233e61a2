"""What a row is. That decides the columns that name it, and how anything measured on it varies."""

import math
from collections.abc import Callable

import numpy as np

from tabfrontier.adapters.priors.almanac.forms import popular
from tabfrontier.adapters.priors.almanac.luck import Luck
from tabfrontier.adapters.priors.almanac.sheet import Column, Quantity, Sheet
from tabfrontier.adapters.priors.standardising import standard

LONG = 512
"""A table with this many rows may be a sample from a longer one."""


def _key(luck: Luck, what: str, codes: np.ndarray, as_text: float) -> Column:
    return Column(codes.astype(float), luck.happens(f"keys: {what} as text", as_text))


def _unrelated(luck: Luck, rows: int, groups: np.ndarray, what: str) -> Quantity:
    """Rows are independent, but each group has its own centre and its own spread."""
    rng, count = luck.rng, groups.max() + 1
    apart, uneven = luck.scale(f"layout: {what} apart", 0.15, 0.4, 0.8, 1.5, 3), rng.uniform(0, 0.45)

    def vary() -> np.ndarray:
        centres, spreads = apart * rng.normal(size=count), np.exp(uneven * rng.normal(size=count))
        return standard(centres[groups] + spreads[groups] * rng.normal(size=rows))

    return vary


def _wandering(luck: Luck) -> Callable[[int, int], np.ndarray]:
    """Gives (count, times) paths, from as jagged as a share price to as smooth as a projection of population."""
    smoothness = luck.between("layout: smoothness", 0.6, 1.1, 1.6, 3)

    def paths(count: int, times: int) -> np.ndarray:
        # Waves twice as long as the path, so that it need not end where it began.
        waves = luck.rng.normal(size=(count, times + 1, 2)) @ [1, 1j] / np.arange(1, times + 2) ** smoothness
        return np.fft.irfft(np.insert(waves, 0, 0, axis=1))[:, :times] * times / 2

    return paths


def _kept(luck: Luck, rows: int) -> int:
    """How many rows the whole table had, of which `rows` are kept."""
    return int(rows * luck.scale("layout: sampled from", 1, 1.5, 3, 6, 20)) if rows >= LONG else rows


def specimens(luck: Luck, rows: int) -> Sheet:
    """Things of a few kinds, each measured in many ways. A kind may have varieties that nobody has named."""
    kinds = luck.count("layout: kinds", 2, 3, 4, 7, 20)
    varieties = popular(luck, kinds * luck.count("layout: varieties", 1, 2, 5), rows)
    keys = [_key(luck, "kind", varieties % kinds, 0.8)] if luck.happens("keys: kind", 0.7) else []
    return Sheet(luck, rows, _unrelated(luck, rows, varieties, "kinds"), keys)


def survey(luck: Luck, rows: int) -> Sheet:
    """People, who were reached through their schools, clinics or districts."""
    sites = popular(luck, luck.count("layout: sites", 2, 5, 15, 60), rows)
    keys = [_key(luck, "person", np.arange(rows), 0.2)] if luck.happens("keys: person", 0.15) else []
    keys += [_key(luck, "site", sites, 0.6)] if luck.happens("keys: site", 0.3) else []
    return Sheet(luck, rows, _unrelated(luck, rows, sites, "sites"), keys)


def register(luck: Luck, rows: int) -> Sheet:
    """Countries, firms or products, each named once."""
    regions = popular(luck, luck.count("layout: regions", 2, 6, 30), rows)
    keys = [_key(luck, "name", np.arange(rows), 0.9)] if luck.happens("keys: name", 0.7) else []
    keys += [_key(luck, "region", regions, 0.9)] if luck.happens("keys: region", 0.25) else []
    return Sheet(luck, rows, _unrelated(luck, rows, regions, "regions"), keys)


def chronicle(luck: Luck, rows: int) -> Sheet:
    """Matches, releases or accidents in their order, described mostly in words."""
    rng = luck.rng
    order: np.ndarray = np.arange(rows)
    if luck.happens("layout: several at a time", 0.4):
        order = np.sort(
            rng.beta(rng.uniform(0.8, 3), rng.uniform(0.8, 3), rows) * rows * rng.uniform(0.05, 1.5)
        ).round()
    drift, paths = luck.scale("layout: drift", 0.2, 1, 3, 10), _wandering(luck)

    def vary() -> np.ndarray:
        return standard(drift * paths(1, rows)[0] + rng.normal(size=rows))

    return Sheet(luck, rows, vary, [_key(luck, "order", order, 0.4)] if luck.happens("keys: order", 0.7) else [])


def series(luck: Luck, rows: int) -> Sheet:
    """One thing through time, with trends, seasons and shocks that last."""
    rng, times, paths = luck.rng, _kept(luck, rows), _wandering(luck)
    time = np.sort(rng.permutation(times)[:rows])
    period = int(rng.choice([4, 7, 12, 24])) if luck.happens("layout: seasons", 0.3) else 1
    trend, jitter = luck.scale("layout: trend", 0.2, 1, 3, 10), luck.scale("layout: jitter", 0.002, 0.05, 0.2, 0.6, 3)

    def vary() -> np.ndarray:
        slow = trend * rng.normal() * time / times + paths(1, times)[0, time]
        season = rng.exponential(0.4) * np.sin(2 * np.pi * (time % period / period + rng.random()))
        return standard(slow + season + jitter * rng.normal(size=rows))

    keys = [_key(luck, "time", time, 0.3)]
    if period > 1 and luck.happens("keys: year and season", 0.6):
        keys = [_key(luck, "year", time // period, 0.05), _key(luck, "season", time % period, 0.4)]
    return Sheet(luck, rows, vary, keys)


def panel(luck: Luck, rows: int) -> Sheet:
    """The same countries or patients again and again. Each has its own level and course, and some join late."""
    rng, whole, paths = luck.rng, _kept(luck, rows), _wandering(luck)
    times = max(2, round(whole ** luck.between("layout: length of a panel", 0.12, 0.3, 0.45, 0.6, 0.75, 0.9)))
    is_ragged = luck.happens("layout: some join late", 0.4)
    units = math.ceil(whole / times * (1 + is_ragged))
    lateness = np.outer(rng.exponential(3, units), np.linspace(1, 0, times)) * is_ragged
    unit, time = np.divmod(np.argsort((lateness + rng.random((units, times))).ravel())[:rows], times)
    change, jitter = (
        luck.scale("layout: change", 0.05, 0.2, 0.5, 1, 3),
        luck.scale("layout: wobble", 0.002, 0.05, 0.4, 2),
    )

    def vary() -> np.ndarray:
        slopes = 1.5 * rng.normal() + rng.normal(size=units)
        course = slopes[unit] * (time / times - 0.5) + (paths(units, times) + paths(1, times))[unit, time] / 2
        return standard(rng.normal(size=units)[unit] + change * (course + jitter * rng.normal(size=rows)))

    return Sheet(luck, rows, vary, [_key(luck, "unit", unit, 0.75), _key(luck, "wave", time, 0.1)])


def terrain(luck: Luck, rows: int) -> Sheet:
    """Plots, stations or towns on a map, where neighbours are alike."""
    rng, is_grid = luck.rng, luck.happens("layout: on a grid", 0.4)
    if is_grid:
        places = np.array(np.divmod(np.arange(rows), max(2, round(rows ** rng.uniform(0.3, 0.5)))), float)
    else:
        centres = rng.normal(size=(2, 12))
        places = centres[:, popular(luck, 12, rows)] + rng.uniform(0.1, 0.8) * rng.normal(size=(2, rows))
    where, roughness = standard(places), luck.scale("layout: roughness", 0.1, 0.5, 1, 3)

    def vary() -> np.ndarray:
        hills = np.sin(rng.normal(size=(8, 2)) * rng.uniform(0.5, 2) @ where + rng.uniform(0, 2 * np.pi, (8, 1)))
        return standard(hills.sum(axis=0) / 2 + roughness * rng.normal(size=rows))

    return Sheet(luck, rows, vary, [Column(each) for each in places])


def experiment(luck: Luck, rows: int) -> Sheet:
    """Every combination of a few treatments and blocks, equally often."""
    rng, sizes = luck.rng, list[int]()
    for _ in range(luck.count("layout: factors", 1, 2, 3, 4, 6)):
        sizes.append(min(luck.count("levels: of a factor", 2, 3, 5, 9, 30), max(2, rows // math.prod(sizes))))
    if luck.happens("layout: one plot a combination", 0.4):
        sizes[-1] = max(2, math.ceil(rows / math.prod(sizes[:-1])))
    factors = np.unravel_index(np.arange(rows) % math.prod(sizes), sizes)
    doses = [not luck.happens("keys: factor as text", 0.55) for _ in sizes]
    error = luck.scale("layout: error", 0.1, 0.4, 1, 2, 5)

    def vary() -> np.ndarray:
        steps = [rng.normal(size=size) * rng.exponential() for size in sizes]
        effects = [
            ((step + rng.normal()).cumsum() / len(step) * 2 if is_dose else step)[factor]
            for step, factor, is_dose in zip(steps, factors, doses, strict=True)
        ]
        together = rng.exponential(0.3) * standard(effects[0]) * standard(effects[-1])
        return standard(standard(np.sum(effects, axis=0)) + together + error * rng.normal(size=rows))

    keys = [Column(factor.astype(float), not is_dose) for factor, is_dose in zip(factors, doses, strict=True)]
    return Sheet(luck, rows, vary, keys)


LAYOUTS: dict[str, Callable[[Luck, int], Sheet]] = {
    layout.__name__: layout for layout in (specimens, survey, register, chronicle, series, panel, terrain, experiment)
}
