"""A chart as data: two axes, and marks with their coordinates. `render/charts.py` alone knows how to draw it."""

from dataclasses import dataclass, field
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from tabfrontier.analyses.exhibits.styles import Styles
from tabfrontier.bench.metrics.catalogue import METRICS

Kind = Literal[
    "band",
    "cells",
    "bars",
    "blocks",
    "leaders",
    "rules",
    "lines",
    "thin lines",
    "specks",
    "dots",
    "points",
    "rings",
    "labels",
    "keys",
]
"""From the back to the front:

- `band` fills from `y` to `y2` along `x`.
- `cells` is a heat map of `value` on two axes of names, with a `label` in each.
- `bars` reach from zero to `x` for each name `y`, with the series side by side. `blocks` span `x` to `x2`, up to `y`.
- `rules` cross the panel at an `x` or a `y`, or span to `x2` or `y2`.
- `lines` and `thin lines` join the rows of one `series` and `line`, in the order given.
- `specks`, `dots` and `points` grow in size and weight. `rings` single out a point.
- `labels` write `label` to the right of their place, or on the `side` given: "left", "above" or "below".
  On the side "edge", they need no `x`.
- `keys` name a series beyond the right edge, at `y`. `leaders` run from a point to its key, at `y2`.
"""


@dataclass(frozen=True)
class Axis:
    title: str = ""
    scale: Literal["linear", "log", "names"] = "linear"
    """Names stand in the order in which they were added."""
    limits: tuple[float, float] | None = None
    is_shared: bool = False
    """Whether all panels have the same limits."""
    metric: str = ""
    """The catalogue's key, so that the page explains it."""

    @classmethod
    def of_metric(cls, key: str, **settings: Any) -> Self:
        return cls(f"{METRICS[key].title} (%)", metric=key, **settings)


NAMES = Axis(scale="names")


@dataclass(frozen=True, eq=False)
class Plot:
    x: Axis
    y: Axis
    styles: Styles = field(default_factory=dict)
    """Of each series, in the order of the legend. A series that is not here is blue, and has no entry."""
    across: int = 3
    """The most panels in a row."""
    height: int = 240
    """Of a panel, in pixels. An axis of names takes what it needs instead."""
    has_legend: bool = True
    marks: list[tuple[Kind, pd.DataFrame]] = field(default_factory=list)

    @property
    def has_data(self) -> bool:
        """A reference line alone is none."""
        return any(len(marks) and {"x", "y"} <= set(marks) for _, marks in self.marks)

    def add(self, kind: Kind, **columns: Any) -> Self:
        """Each column is one value for all marks, or one for each. Shares are in percent.

        Beside those that `Kind` names, there are `series`, `panel` (its title), and `note`, which joins the figures
        that a reader is shown for the mark. The page's filters read `generator`, which is the series unless given,
        and `dataset`. Marks with `alone=True` take the others' place while the reader has chosen their dataset.
        """
        arrays = {name: np.asarray(values) if np.ndim(values) else values for name, values in columns.items()}
        is_one = not any(map(np.ndim, arrays.values()))
        frame = pd.DataFrame(arrays, index=[0] if is_one else None)
        self.marks.append((kind, frame.dropna(subset=frame.columns.intersection(["x", "y", "x2", "y2", "value"]))))
        return self
