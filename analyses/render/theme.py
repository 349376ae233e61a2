"""How charts look, in Vega-Lite's terms."""

from typing import Any

from tabfrontier.analyses.exhibits.plot import Kind
from tabfrontier.analyses.exhibits.styles import INK

FONT = "Liberation Sans, Arial, Helvetica, sans-serif"
"""vl-convert brings the first, so that files are laid out alike on every machine. The others are as wide."""
FAINT, GRID = "#555e6a", "#e8eaed"
CONFIG = {
    "font": FONT,
    "aria": False,  # The page reads a mark out itself.
    "view": {"stroke": None},
    "axis": {
        **{"labelFontSize": 12, "labelColor": FAINT, "labelPadding": 4, "labelSeparation": 6, "labelLimit": 0},
        **{"titleFontSize": 12, "titleColor": INK, "titleFontWeight": "normal", "titlePadding": 8},
        **{"domain": False, "ticks": False, "gridColor": GRID},
    },
    "header": {
        **{"labelFontSize": 13, "labelFontWeight": "bold", "labelColor": INK},
        **{"labelAnchor": "start", "labelPadding": 6, "labelLimit": 0},
    },
    "title": {
        **{"anchor": "start", "fontSize": 18, "color": INK, "offset": 14},
        **{"subtitleFontSize": 13, "subtitleColor": FAINT, "subtitlePadding": 6, "subtitleLineHeight": 18},
    },
    "legend": {"disable": True},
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
