"""Draws a `Plot` with Altair: one description, which the page shows live and vl-convert writes as SVG and PDF.

Users' text is only ever a value in the data or a title. It never becomes a field's name or an expression.
"""

import re
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from importlib.metadata import version
from typing import Any, get_args

import altair as alt
import numpy as np
import pandas as pd
import vl_convert

from tabfrontier.analyses.exhibits.plot import Axis, Kind, Plot
from tabfrontier.analyses.exhibits.styles import BLUE, INK, Style
from tabfrontier.analyses.render.theme import CONFIG, HEAT, MARKS, SIDES, TEXT_WITH
from tabfrontier.bench.support.atomic import write_text
from tabfrontier.bench.support.cache import cache_folder

SNIPPET = "window.vegaEmbed = vegaEmbed;"
PLACES = ("x", "y", "x2", "y2")
FILE_WIDTH, AXIS_WIDTH = 860, 70
NAME_LENGTH, LINE_HEIGHT, LEAST_STEP = 22, 14, 24
NOT_IN_XML = re.compile(r"[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


def plain(text: object) -> str:
    return NOT_IN_XML.sub(" ", str(text))


def _lines(name: str) -> str:
    """Broken into lines, so that none is cut short."""
    return "\n".join(textwrap.wrap(name, NAME_LENGTH)) or name


class Chart:
    def __init__(self, plot: Plot) -> None:
        self.plot = plot
        self.layers: list[tuple[Kind, tuple[str, ...], str]] = []
        """Each kind of mark, once for each set of coordinates and each side."""
        frames = []
        for kind, marks in plot.marks:
            places = tuple(place for place in PLACES if place in marks)
            for side, some in marks.groupby("side", sort=False) if "side" in marks else [("right", marks)]:
                if (layer := (kind, places, str(side))) not in self.layers:
                    self.layers.append(layer)
                frames.append(some.assign(layer=self.layers.index(layer)))
        self.kinds = [kind for kind, *_ in self.layers]
        self.rows = self._cleaned(pd.concat([frame for frame in frames if len(frame)], ignore_index=True))

    def _cleaned(self, rows: pd.DataFrame) -> pd.DataFrame:
        rows = rows.drop(columns="side", errors="ignore")
        for column in ("series", "panel"):
            rows[column] = rows[column].fillna("") if column in rows else ""
        names = [place for place in "xy" if getattr(self.plot, place).scale == "names"]
        for column in rows.columns.intersection([*names, "series", "panel", "label", "note"]):
            rows[column] = rows[column].map(plain, na_action="ignore")
        if "y" in names:
            rows["y"] = rows["y"].map(_lines, na_action="ignore")
        return rows.round(3)

    @cached_property
    def usual(self) -> pd.DataFrame:
        """The rows that are shown before any filter is set."""
        return self.rows[self.rows["alone"].ne(True)] if "alone" in self.rows else self.rows

    @cached_property
    def legend(self) -> dict[str, Style]:
        used = set(self.rows["series"])
        return {plain(name): style for name, style in self.plot.styles.items() if plain(name) in used}

    @cached_property
    def styles(self) -> dict[str, Style]:
        return self.legend | {name: Style(BLUE) for name in self.rows["series"].unique() if name not in self.legend}

    def _position(self, place: str, kind: Kind, width: int | str) -> Any:
        if place in ("x2", "y2"):
            return alt.X2(place) if place == "x2" else alt.Y2(place)
        axis: Axis = getattr(self.plot, place)
        channel, title = alt.X if place == "x" else alt.Y, plain(axis.title) or None
        if axis.scale == "names":
            is_long = place == "x" and self.rows["x"].str.len().max() > 4
            names = alt.Axis(labelExpr="split(datum.label, '\\n')", labelAngle=-45 * is_long, labelColor=INK)
            if place == "y":
                names.labelOffset = alt.ExprRef(f"{-LINE_HEIGHT / 2} * (length(split(datum.label, '\\n')) - 1)")
                names.grid = "points" in self.kinds
            return channel(field=place, type="nominal", sort=None, title=title, axis=names)
        is_from_zero = {"x": "bars", "y": "blocks"}[place] in self.kinds
        scale = alt.Scale(type=axis.scale, nice=is_from_zero, padding=0 if is_from_zero else 12)
        if axis.scale == "linear":
            scale.zero = is_from_zero
        if axis.limits:
            scale = alt.Scale(type=axis.scale, domain=list(map(float, axis.limits)), nice=False, zero=False)
        elif axis.is_shared:
            values = self.usual[self.usual.columns.intersection([place, f"{place}2"])].stack()
            scale.domain = [float(min(values.min(), 0 if is_from_zero else np.inf)), float(values.max())]
        room = f"{width} / 80" if place == "x" else self.plot.height / 48
        ticks = alt.Axis(tickCount=alt.ExprRef(f"max(3, {room})"), format=",~r", labelOverlap=True, labelFlush=False)
        if axis.scale == "log":
            ticks = alt.Axis(values=[first * 10**power for power in range(9) for first in (1, 3)], format=",~r")
        stacking: dict[str, Any] = {"stack": None} if kind in ("bars", "band") else {}
        return channel(field=place, type="quantitative", title=title, scale=scale, axis=ticks, **stacking)

    def _by_series(self, channel: type, look: str) -> Any:
        looks = [getattr(style, look) for style in self.styles.values()]
        return channel("series:N", scale=alt.Scale(domain=list(self.styles), range=looks))

    def _looks(self, kind: Kind) -> list[Any]:
        stroke, colour = self._by_series(alt.Stroke, "colour"), self._by_series(alt.Color, "colour")
        match kind:
            case "bars" if self._bars_a_name > 1:
                return [colour, alt.YOffset("series:N", sort=None)]
            case "bars" | "band":
                return [colour]
            case "blocks":
                return [colour, alt.Y2Datum(0)]
            case "specks" | "dots" | "points" | "keys":
                return [stroke, self._by_series(alt.Fill, "fill"), self._by_series(alt.Shape, "path")]
            case "leaders":
                return [stroke, alt.X2Value("width")]
            case "rules":
                return [stroke, self._by_series(alt.StrokeDash, "dashes")]
            case "lines" | "thin lines":
                return [stroke, self._by_series(alt.StrokeDash, "dashes"), alt.Detail("line:N")]
            case "cells":
                scale = alt.Scale(domain=[-100, 0, 100], range=HEAT, interpolate="lab")
                return [alt.Color("value:Q", scale=scale)]
        return [alt.Text("label:N")] if kind == "labels" else []

    @cached_property
    def _bars_a_name(self) -> int:
        bars = self.usual[self.usual["layer"].map(lambda layer: self.kinds[layer] == "bars")]
        return int(bars.groupby(["panel", "y"]).size().max()) if len(bars) else 1

    @cached_property
    def _steps(self) -> dict[str, int]:
        """The height of a name in each panel, if they have an axis of names."""
        if self.plot.y.scale != "names":
            return {}
        breaks = self.rows["y"].str.count("\n").groupby(self.rows["panel"]).max().fillna(0)
        return {panel: LEAST_STEP + LINE_HEIGHT * int(count) for panel, count in breaks.items()}

    def _drawn_layers(self, width: int | str) -> Iterator[alt.Chart]:
        for number, (kind, places, side) in sorted(enumerate(self.layers), key=lambda each: _depth(each[1][0])):
            at = [self._position(place, kind, width) for place in places]
            mark = MARKS[kind] | (SIDES[side] if kind == "labels" else {})
            own = [{"filter": f"datum.layer === {number}"}]
            yield alt.Chart(mark=alt.MarkDef(**mark), transform=own).encode(*at, *self._looks(kind))
            if kind in TEXT_WITH:
                yield alt.Chart(mark=alt.MarkDef(**MARKS["labels"] | TEXT_WITH[kind]), transform=own).encode(
                    *at, *self._looks("labels")
                )

    def _panel(self, width: int | str) -> dict[str, Any]:
        """The Vega-Lite description of one panel, without its data. `width` sets the number of ticks."""
        height: int | alt.Step = self.plot.height
        if self.plot.y.scale == "names":
            height = alt.Step(max(self._steps.values()), **{"for": "position"})
        with alt.utils.schemapi.debug_mode(False):  # Validation takes ten times as long as the rest.
            layers = alt.LayerChart(layer=list(self._drawn_layers(width)), data=alt.NamedData("rows"), height=height)
            described = layers.to_dict(validate=False)
        return {key: described[key] for key in ("layer", "height")}

    def for_page(self) -> dict[str, Any]:
        """What `charts.js` draws from."""
        axes = {"x": self.plot.x, "y": self.plot.y}
        return {
            "spec": self._panel("width") | {"config": CONFIG},
            "rows": _records(self.rows),
            "kinds": self.kinds,
            "titles": {name: axis.title for name, axis in axes.items()},
            "steps": list(self._steps.items()),
            "shared": [name for name, axis in axes.items() if axis.is_shared and not axis.limits],
            "across": self.plot.across,
        }

    def for_file(self) -> dict[str, Any]:
        panels = list(self.usual["panel"].unique())
        across = min(self.plot.across, len(panels))
        margin = AXIS_WIDTH + 70 * (self.plot.y.scale == "names") + 80 * ("keys" in self.kinds)
        width = min(660, FILE_WIDTH // across - margin)
        panel = self._panel(width) | {"width": width}
        rows = self.usual.drop(columns=["note", "generator", "dataset", "alone"], errors="ignore")
        if panels == [""]:
            return panel | {"data": {"values": _records(rows)}}
        # Numbered, since Vega-Lite would write an order of titles into an expression.
        rows["panel"] = rows["panel"].map({title: f"{number:04}{title}" for number, title in enumerate(panels)})
        facet = {"field": "panel", "type": "nominal", "title": None, "header": {"labelExpr": "slice(datum.value, 4)"}}
        own = {"x": "independent", "y": "independent"}
        apart = {"scale": own | ({"x": "shared"} if self.plot.x.scale == "names" else {}), "axis": own}
        return {"data": {"values": _records(rows)}, "facet": facet, "columns": across, "spec": panel, "resolve": apart}


def _depth(kind: Kind) -> int:
    return get_args(Kind).index(kind)


def _records(rows: pd.DataFrame) -> list[dict[str, Any]]:
    return [{key: value for key, value in row.items() if not pd.isna(value)} for row in rows.to_dict("records")]


@lru_cache(128)  # The page and the files draw from the same one.
def chart_of(plot: Plot) -> Chart:
    return Chart(plot)


@cache
def vega_script() -> str:
    """Vega and Vega-Lite for a page. Bundling them takes two seconds, so it is done once."""
    with suppress(OSError):  # A page can be written without a cache.
        if not (path := cache_folder("pages") / f"vega-{version('vl-convert-python')}.js").is_file():
            write_text(path, vl_convert.javascript_bundle(SNIPPET))
        return path.read_text(encoding="utf-8")
    return vl_convert.javascript_bundle(SNIPPET)


def legend_of(charts: Sequence[Chart]) -> dict[str, Style]:
    return {name: style for chart in charts if chart.plot.has_legend for name, style in chart.legend.items()}
