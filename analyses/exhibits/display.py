"""Leaderboards as rows of text, for the page, Markdown and the terminal alike."""

import math
from collections.abc import Iterable

import pandas as pd

from tabfrontier.analyses.exhibits.text_tables import TextTable
from tabfrontier.analyses.load.run_tables import RunTables, seeds_text
from tabfrontier.analyses.stats.leaderboard import Leaderboard, half_width
from tabfrontier.bench.metrics.catalogue import METRICS
from tabfrontier.bench.metrics.keys import LEARNER_KEYS

TITLES = {key: metric.heading for key, metric in METRICS.items()} | {"membership_null": "(by luck)"}
MAIN = ("xgboost", "dcr_overfit", "membership_auc", "membership_null", "exact_copies", "whole_table", "detection_auc")
AUGMENTED = tuple(f"{learner}_augmented" for learner in LEARNER_KEYS)
RESEMBLANCE = ("shape", "trend", "alpha_precision", "beta_recall")
MORE = {
    "Trained on synthetic rows": LEARNER_KEYS,
    "Trained on real and synthetic rows together": AUGMENTED,
    "Resemblance": RESEMBLANCE,
}


def percent(mean: float, half: float = math.nan) -> str:
    if math.isnan(mean):
        return "n/a"
    return f"{100 * mean:z.1f}" + ("" if math.isnan(half) else f" ± {100 * half:.1f}")


def decimals(value: float, places: int = 2) -> str:
    return "n/a" if math.isnan(value) else f"{value:.{places}f}"


def signed(mean: float, half: float = math.nan) -> str:
    return ("+" if round(mean, 3) > 0 else "") + percent(mean, half)


def interval(values: pd.Series) -> str:
    return percent(values.mean(skipna=False), half_width(values))


def difference(values: pd.Series) -> str:
    return signed(values.mean(skipna=False), half_width(values))


def listed(words: Iterable[str]) -> str:
    *others, last = list(words) or ["none"]
    return f"{', '.join(others)} and {last}" if others else last


def _fewer_seeds(run: RunTables, generators: Iterable[str]) -> dict[int, list[str]]:
    fewer: dict[int, list[str]] = {}
    for name in sorted(generators):
        if run.seeds_of(name) < run.seeds:
            fewer.setdefault(run.seeds_of(name), []).append(name)
    return fewer


def seeds_of_run(run: RunTables) -> str:
    """Such as "5 seeds (the first 3 for tvae)"."""
    fewer = _fewer_seeds(run, run.manifest.generators)
    exceptions = "; ".join(f"the first {count} for {listed(names)}" for count, names in fewer.items())
    return seeds_text(run.seeds) + f" ({exceptions})" * bool(fewer)


def title_of(key: str) -> str:
    return TITLES[key].replace(" ↑", ", augmented ↑") if key.endswith("_augmented") else TITLES[key]


def with_controls_apart(run: RunTables, header: list[str], rows: dict[str, list[str]]) -> TextTable:
    controls = [name for name in rows if name in run.manifest.generators and run.is_control(name)]
    return TextTable(header, [row for name, row in rows.items() if name not in controls], [rows[n] for n in controls])


def coverage(run: RunTables, board: Leaderboard) -> str:
    count, total = len(board.datasets), len(run.manifest.datasets)
    where = "" if total == 1 else f"all {total} datasets and "
    if count < total:
        where = f"the {count} of {total} datasets that every generator finished ({', '.join(board.datasets)}) and "
    seeds = "one seed, which gives no interval" if run.seeds == 1 else f"{run.seeds} seeds, with 95% intervals"
    fewer = _fewer_seeds(run, board.means.index)
    exceptions = "".join(f" Only the first {count} for {', '.join(names)}." for count, names in fewer.items())
    return f"Percent, on test rows. Means over {where}{seeds}.{exceptions}"


def board_table(run: RunTables, board: Leaderboard, keys: tuple[str, ...] = MAIN) -> TextTable:
    def cell(name: str, key: str) -> str:
        if key not in board.means:
            return ""
        half = math.nan if key == "membership_null" else board.half_widths.at[name, key]
        return percent(board.means.at[name, key], half)

    def label(name: str) -> str:
        steps = set(run.selected.loc[run.selected["generator"] == name, "step"])
        return run.label(name, steps.pop()) if len(steps) == 1 else name

    rows = {name: [label(name), *(cell(name, key) for key in keys)] for name in board.means.index}
    real = [cell(max(board.means.index, key=run.seeds_of), f"{key.removesuffix('_augmented')}_real") for key in keys]
    header = ["Generator", *(TITLES[key] for key in keys)]
    return with_controls_apart(run, header, ({"": ["real rows", *real]} if any(real) else {}) | rows)
