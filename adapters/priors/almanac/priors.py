"""The entry point."""

from bisect import bisect_left

import numpy as np

from tabfrontier.adapters.priors.almanac.gaps import draw_gaps
from tabfrontier.adapters.priors.almanac.layouts import LAYOUTS
from tabfrontier.adapters.priors.almanac.luck import Luck, Tilts
from tabfrontier.adapters.priors.almanac.options import SPACE, TILTS, Options, tilts_with
from tabfrontier.adapters.priors.almanac.origins import next_column, outcome
from tabfrontier.adapters.priors.almanac.sheet import Column
from tabfrontier.bench.plugins.prior import prior
from tabfrontier.bench.support.digest import file_digest
from tabfrontier.bench.tables.training_data import TrainingData

LENGTHS = {"short": 64, "medium": 200, "long": 511, "very long": np.inf}
WIDTHS = {"narrow": 4, "middling": 9, "wide": np.inf}


def _size(count: int, most: dict[str, float]) -> str:
    return list(most)[bisect_left(list(most.values()), count)]


def _written(column: Column, rng: np.random.Generator) -> tuple[np.ndarray, int]:
    cells = column.cells if column.empty is None else np.where(column.empty, np.nan, column.cells)
    if not column.is_text:
        return cells, 0
    known = ~np.isnan(cells)
    labels, codes = np.unique(cells[known], return_inverse=True)
    written = np.full(len(cells), np.nan)
    written[known] = rng.permutation(len(labels))[codes]
    return written, max(len(labels), 1)


def make_table(rows: int, columns: int, rng: np.random.Generator, tilts: Tilts) -> tuple[TrainingData, Luck]:
    luck = Luck(rng, tilts, ("always", _size(rows, LENGTHS), _size(columns, WIDTHS)))
    layout = luck.pick(
        "layout: kind",
        specimens=1.5,
        survey=2.5,
        register=1.5,
        chronicle=1.7,
        series=1,
        panel=2,
        terrain=0.3,
        experiment=1,
    )
    luck.circumstances += (layout,)
    sheet = LAYOUTS[layout](luck, rows)
    sheet.layout = layout
    del sheet.columns[columns - 1 :]
    sheet.hidden = [sheet.vary() for _ in range(luck.count("causes: hidden", 1, 2, 4, 10))]
    sheet.noise = luck.scale("noise: of the table", 0.1, 0.3, 0.6, 1.2, 2.5)
    has_gaps, has_outcome = luck.happens("gaps: any", 0.4), luck.happens("outcome: any", 0.6)
    while len(sheet.columns) < columns:
        is_outcome = has_outcome and len(sheet.columns) == columns - 1
        column = outcome(sheet) if is_outcome else next_column(sheet)
        if has_gaps and column.empty is None and luck.happens("gaps: in a column", 0.45):
            column.empty = draw_gaps(sheet, column)
        sheet.columns.append(column)
    cells, levels = zip(*(_written(column, rng) for column in sheet.columns), strict=True)
    return TrainingData(rng.permutation(np.column_stack(cells)), levels), luck


def _check(**options: float) -> None:
    Options.parse(options, "its options")


@prior(revision=lambda **_: "2-" + file_digest(TILTS), check=_check, space=SPACE)
def almanac(rows: int, columns: int, rng: np.random.Generator, **options: float) -> TrainingData:
    """Surveys, panels, experiments and lists, made the way real ones come about."""
    return make_table(rows, columns, rng, tilts_with(**options))[0]
