"""Leaderboards as rows of text, for the page, Markdown and the terminal alike."""

import math
import re
from dataclasses import dataclass

from analyses.leaderboard import Leaderboard, half_width
from analyses.run_tables import RunTables
from bench.metrics.keys import LEARNER_KEYS

TITLES = {
    "xgboost": "XGBoost ↑",
    "catboost": "CatBoost ↑",
    "random_forest": "Forest ↑",
    "mlp": "MLP ↑",
    "dcr_overfit": "DCROverfit ↑",
    "membership_auc": "Membership AUC ↓",
    "membership_null": "(by luck)",
    "exact_copies": "Exact copies ↓",
    "whole_table": "Whole table ↑",
    "detection_auc": "Detection AUC ↓",
    "shape": "Shape ↑",
    "trend": "Trend ↑",
    "alpha_precision": "Alpha-precision ↑",
    "beta_recall": "Beta-recall ↑",
}
TITLES |= {f"{learner}_augmented": TITLES[learner] for learner in LEARNER_KEYS}
MAIN = ("xgboost", "dcr_overfit", "membership_auc", "membership_null", "exact_copies", "whole_table", "detection_auc")
MORE = {
    "Trained on synthetic rows": LEARNER_KEYS,
    "Trained on real and synthetic rows together": tuple(f"{learner}_augmented" for learner in LEARNER_KEYS),
    "Resemblance": ("shape", "trend", "alpha_precision", "beta_recall"),
}


@dataclass(frozen=True)
class TextTable:
    header: list[str]
    rows: list[list[str]]
    controls: list[list[str]]

    @property
    def _body(self) -> list[list[str]]:
        return self.rows + [[f"{row[0]} (control)", *row[1:]] for row in self.controls]

    def aligned(self) -> list[str]:
        rows = [self.header, *self._body]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return ["  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows]

    def markdown(self) -> str:
        cells = [[re.sub(r"([\\|<>*_`\[\]])", r"\\\1", cell) for cell in row] for row in self._body]
        lines = [self.header, ["---", *["---:"] * (len(self.header) - 1)], *cells]
        return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def percent(mean: float, half: float = math.nan) -> str:
    if math.isnan(mean):
        return "n/a"
    return f"{100 * mean:.1f}" + ("" if math.isnan(half) else f" ± {100 * half:.1f}")


def coverage(run: RunTables, board: Leaderboard) -> str:
    count, total = len(board.datasets), len(run.manifest.datasets)
    where = "" if total == 1 else f"all {total} datasets and "
    if count < total:
        where = f"the {count} of {total} datasets that every generator finished ({', '.join(board.datasets)}) and "
    seeds = "one seed, which gives no interval" if run.seeds == 1 else f"{run.seeds} seeds, with 95% intervals"
    fewer: dict[int, list[str]] = {}
    for name in sorted(board.means.index):
        if run.seeds_of(name) < run.seeds:
            fewer.setdefault(run.seeds_of(name), []).append(name)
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
        return ", ".join(filter(None, [name, run.describe_step(name, steps.pop()) if len(steps) == 1 else ""]))

    rows = {name: [label(name), *(cell(name, key) for key in keys)] for name in board.means.index}
    real = [cell(max(board.means.index, key=run.seeds_of), f"{key.removesuffix('_augmented')}_real") for key in keys]
    return TextTable(
        ["Generator", *(TITLES[key] for key in keys)],
        [["real rows", *real]] * any(real) + [row for name, row in rows.items() if not run.is_control(name)],
        [row for name, row in rows.items() if run.is_control(name)],
    )


def dataset_table(run: RunTables, key: str) -> TextTable:
    """One metric for each dataset and generator. A cell that lacks a seed stays empty."""
    generators = sorted(run.manifest.generators, key=run.is_control)
    groups = dict(iter(run.selected.groupby(["dataset", "generator"])[key]))

    def cell(dataset: str, generator: str) -> str:
        values = groups.get((dataset, generator))
        if values is None or len(values) < run.seeds_of(generator):
            return "n/a"
        return percent(values.mean(skipna=False), half_width(values))

    header = ["Dataset", *(f"{name} (control)" if run.is_control(name) else name for name in generators)]
    return TextTable(header, [[name, *(cell(name, g) for g in generators)] for name in run.manifest.datasets], [])
