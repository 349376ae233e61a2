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
from tabfrontier.bench.support.atomic import write_text
from tabfrontier.bench.support.cache import cache_folder

FONT = "Liberation Sans, Arial, Helvetica, sans-serif"
"""vl-convert brings the first, so that files are laid out alike on every machine. The others are as wide."""
FAINT, GRID = "#555e6a", "#e8eaed"
CONFIG = {
    "font": FONT,
    "aria": False,  # The page reads a mark out itself.
    "view": {"stroke": None},
    "axis": {
        "labelFontSize": 12,
        "labelColor": FAINT,
        "labelPadding": 4,
        "labelSeparation": 6,
        "labelLimit": 0,
        "gridColor": GRID,
    }
    | {"titleFontSize": 12, "titleColor": INK, "titleFontWeight": "normal", "titlePadding": 8}
    | {"domain": False, "ticks": False},
    "header": {
        "labelFontSize": 13,
        "labelFontWeight": "bold",
        "labelColor": INK,
        "labelAnchor": "start",
        "labelPadding": 6,
        "labelLimit": 0,
    },
    "legend": {"disable": True},
    "title": {"anchor": "start", "fontSize": 18, "color": INK, "offset": 14}
    | {"subtitleFontSize": 13, "subtitleColor": FAINT, "subtitlePadding": 6, "subtitleLineHeight": 18},
    "facet": {"spacing": 26},
    "concat": {"spacing": 26},
}
MARKS: dict[Kind, dict[str, Any]] = {
    "band": {"type": "area", "opacity": 0.14},
    "cells": {"type": "rect", "stroke": "white"},
    "bars": {"type": "bar"},
    "blocks": {"type": "rect", "opacity": 0.6},
    "leaders": {"type": "rule", "x2Offset": 4, "strokeWidth": 0.8, "opacity": 0.7, "strokeDash": [1, 3]},
    "rules": {"type": "rule", "strokeWidth": 1.4},
    "lines": {"type": "line", "order": False, "strokeWidth": 1.8},
    "thin lines": {"type": "line", "order": False, "strokeWidth": 1.2, "opacity": 0.6},
    "specks": {"type": "point", "size": 22, "opacity": 1, "fillOpacity": 0.4, "strokeOpacity": 0.4, "strokeWidth": 0.6},
    "dots": {"type": "point", "size": 26, "opacity": 1, "fillOpacity": 0.6, "strokeOpacity": 0.7, "strokeWidth": 0.7},
    "points": {"type": "point", "size": 90, "opacity": 1, "strokeWidth": 1.6},
    "rings": {"type": "point", "size": 520, "opacity": 1, "stroke": INK, "strokeWidth": 1.6},
    "labels": {"type": "text", "fontSize": 12, "fill": INK},
    "keys": {"type": "point", "x": "width", "xOffset": 14, "size": 60, "opacity": 1, "strokeWidth": 1.4},
}
SIDES: dict[str, dict[str, Any]] = {
    "right": {"align": "left", "dx": 10},
    "left": {"align": "right", "dx": -10},
    "edge": {"x": "width", "align": "left", "dx": 6, "fontWeight": "bold"},
    "above": {"dy": -20},
    "below": {"dy": 21},
}
TEXT_WITH: dict[Kind, dict[str, Any]] = {"cells": {}, "keys": {"x": "width", "dx": 24, "align": "left"}}
HEAT = ["#eb9a5c", "#f7f7f7", "#5ba7d6"]
SNIPPET = "window.vegaEmbed = vegaEmbed;"
PLACES = ("x", "y", "x2", "y2")
FILE_WIDTH, AXIS_WIDTH = 860, 70
NAME_LENGTH, LINE_HEIGHT = 22, 14
PDF_RESOURCES = re.compile(rb"(?m)(?:^ +/[a-z]+\d+ \d+ 0 R\n)+")
NOT_IN_XML = re.compile(r"[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


def _plain(text: object) -> str:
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
            rows[column] = rows[column].map(_plain, na_action="ignore")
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
        return {_plain(name): style for name, style in self.plot.styles.items() if _plain(name) in used}

    @cached_property
    def styles(self) -> dict[str, Style]:
        return self.legend | {name: Style(BLUE) for name in self.rows["series"].unique() if name not in self.legend}

    def _position(self, place: str, kind: Kind, width: int | str) -> Any:
        if place in ("x2", "y2"):
            return alt.X2(place) if place == "x2" else alt.Y2(place)
        axis: Axis = getattr(self.plot, place)
        channel, title = alt.X if place == "x" else alt.Y, _plain(axis.title) or None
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
            lines = 1 + int(self.rows["y"].str.count("\n").max())
            height = alt.Step(max(24, 8 + LINE_HEIGHT * lines), **{"for": "position"})
        with alt.utils.schemapi.debug_mode(False):  # Validation takes ten times as long as the rest.
            layers = alt.LayerChart(layer=list(self._drawn_layers(width)), data=alt.NamedData("rows"), height=height)
            described = layers.to_dict(validate=False)
        return {key: described[key] for key in ("layer", "height")}

    def for_page(self) -> dict[str, Any]:
        """What `charts.js` draws from."""
        return {
            "spec": self._panel("width") | {"config": CONFIG},
            "rows": _records(self.rows),
            "kinds": self.kinds,
            "titles": {"x": self.plot.x.title, "y": self.plot.y.title},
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


def _legend_row(legend: dict[str, Style], width: int) -> dict[str, Any]:
    """Drawn as marks, since Vega-Lite would give each kind of mark and each plot a legend of its own."""
    entries, x, y = [], 0.0, 0
    for name, style in legend.items():
        if x + (length := 40 + 6.4 * len(name + style.remark)) > width and x:
            x, y = 0, y + 20
        entries.append(
            {
                "x": x,
                "y": y,
                "name": name + style.remark,
                "stroke": style.colour,
                "fill": style.fill,
                "shape": style.path,
            }
        )
        x += length
    place, look = ({key: {"field": key, "scale": None} for key in keys} for keys in ("xy", ("stroke", "fill", "shape")))
    at = {key: each | {"type": "quantitative", "axis": None} for key, each in place.items()}
    layers = [
        {"mark": MARKS["points"], "encoding": at | look},
        {"mark": MARKS["labels"] | SIDES["right"], "encoding": at | {"text": {"field": "name"}}},
    ]
    return {"data": {"values": entries}, "layer": layers, "width": 1, "height": y + 1}


def as_svg(charts: Sequence[Chart], heading: Sequence[str] = ()) -> str:
    parts = [chart.for_file() for chart in charts]
    if legend := legend_of(charts):
        parts.insert(0, _legend_row(legend, FILE_WIDTH - (AXIS_WIDTH if "facet" in parts[0] else 180)))
    apart = dict.fromkeys(("color", "fill", "stroke", "shape", "strokeDash"), "independent")
    described = {"vconcat": parts, "resolve": {"scale": apart}, "config": CONFIG, "padding": 14}
    if heading:
        described["title"] = {"text": _plain(heading[0]), "subtitle": list(map(_plain, heading[1:]))}
    return _compact(vl_convert.vegalite_to_svg(described, allowed_base_urls=[]))


def _compact(svg: str) -> str:
    """Without digits finer than print, and with ids that do not depend on what was drawn before."""
    ids: dict[str, int] = {}

    def tag(found: re.Match[str]) -> str:
        short = re.sub(r"(?<=\d\.\d\d)\d+", "", found[0])
        return re.sub(r'(?<=["#])clip\d+', lambda name: f"clip{ids.setdefault(name[0], len(ids))}", short)

    return re.sub(r"<[^>]*>", tag, svg)


def as_pdf(svg: str) -> bytes:
    """vl-convert lists a page's resources in a random order. Sorted, they take the same bytes."""
    return PDF_RESOURCES.sub(lambda run: b"".join(sorted(run[0].splitlines(True))), vl_convert.svg_to_pdf(svg))
