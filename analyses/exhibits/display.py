"""Figures as text, for the page, Markdown and the terminal alike."""

import math
from collections.abc import Iterable

import pandas as pd

from tabfrontier.analyses.exhibits.section import KeyFigure
from tabfrontier.analyses.exhibits.text_tables import TextTable
from tabfrontier.analyses.load.run_tables import RunTables, seeds_text
from tabfrontier.analyses.stats.leaderboard import half_width
from tabfrontier.analyses.stats.leads import contests, like_for_like
from tabfrontier.bench.metrics.catalogue import METRICS
from tabfrontier.bench.metrics.keys import LEARNER_KEYS
from tabfrontier.bench.support.wording import listed

TITLES = {key: metric.heading for key, metric in METRICS.items()}
AUGMENTED = tuple(f"{learner}_augmented" for learner in LEARNER_KEYS)
RESEMBLANCE = ("shape", "trend", "alpha_precision", "beta_recall")
WIDEST_LEVEL, WIDEST_CHANGE = 0.1, 0.2
"""A wider interval, as from a few scattered seeds, says less than the values themselves do."""
SPREAD = "with 95% intervals, or the seeds' range where those would be too wide"


def percent(mean: float, half: float = math.nan) -> str:
    if math.isnan(mean):
        return "n/a"
    return f"{100 * mean:z.1f}" + ("" if math.isnan(half) else f" ± {100 * half:.1f}")


def decimals(value: float, places: int = 2) -> str:
    return "n/a" if math.isnan(value) else f"{value:.{places}f}"


def signed(mean: float, half: float = math.nan) -> str:
    return ("+" if round(mean, 3) > 0 else "") + percent(mean, half)


def level(mean: float, half: float, low: float, high: float, seeds: int) -> str:
    is_absurd = seeds == 2 or half > WIDEST_LEVEL or mean - half < 0 <= low
    if math.isnan(mean) or not is_absurd:
        return percent(mean, half)
    return percent(mean) + f" ({percent(low)} to {percent(high)})" * (percent(low) != percent(high))


def interval(values: pd.Series) -> str:
    return level(values.mean(skipna=False), half_width(values), values.min(), values.max(), len(values))


def difference(values: pd.Series) -> str:
    mean, half = values.mean(skipna=False), half_width(values)
    if half > WIDEST_CHANGE and not math.isnan(mean):
        return f"{signed(mean)} ({signed(values.min())} to {signed(values.max())})"
    return signed(mean, half)


def in_group(title: str, sentence: str) -> str:
    """Such as "With a target head, cart+head leads"."""
    return f"{title}, {sentence}" if title else sentence


def not_ranked(run: RunTables) -> list[str]:
    """A sentence for each generator that has no rival of its own kind."""
    return [
        f"Only {names[0]} runs {title.lower()} here, so it is not ranked with the others."
        for title, names in like_for_like(run).items()
        if title not in contests(run)
    ]


def fewer_seeds(run: RunTables, generators: Iterable[str]) -> dict[int, list[str]]:
    fewer: dict[int, list[str]] = {}
    for name in sorted(generators):
        if run.seeds_of(name) < run.seeds:
            fewer.setdefault(run.seeds_of(name), []).append(name)
    return fewer


def seeds_of_run(run: RunTables) -> str:
    """Such as "5 seeds (the first 3 for tvae)"."""
    fewer = fewer_seeds(run, run.manifest.generators)
    exceptions = "; ".join(f"the first {count} for {listed(names)}" for count, names in fewer.items())
    return seeds_text(run.seeds) + f" ({exceptions})" * bool(fewer)


def title_of(key: str) -> str:
    return TITLES[key].replace(" ↑", ", augmented ↑") if key.endswith("_augmented") else TITLES[key]


def with_controls_apart(run: RunTables, header: list[str], rows: dict[str, list[str]]) -> TextTable:
    controls = [name for name in rows if name in run.manifest.generators and run.is_control(name)]
    return TextTable(header, [row for name, row in rows.items() if name not in controls], [rows[n] for n in controls])


def key_figure(key: str, value: float, real: float | None) -> KeyFigure:
    metric = METRICS[key]
    beside = "" if real is None or math.isnan(real) else f"Real rows: {real:z.1%}"
    return KeyFigure(metric.title, "n/a" if math.isnan(value) else f"{value:z.1%}", beside, metric.meaning)
