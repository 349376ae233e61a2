"""Charts as SVG, the same bytes each time, and as PDF."""

import re
from collections.abc import Sequence
from typing import Any

import vl_convert

from tabfrontier.analyses.exhibits.styles import Style
from tabfrontier.analyses.render.charts import AXIS_WIDTH, FILE_WIDTH, Chart, legend_of, plain
from tabfrontier.analyses.render.theme import CONFIG, MARKS, SIDES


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
        described["title"] = {"text": plain(heading[0]), "subtitle": list(map(plain, heading[1:]))}
    return _compact(vl_convert.vegalite_to_svg(described, allowed_base_urls=[]))


def _compact(svg: str) -> str:
    """Without digits finer than print, and with ids that do not depend on what was drawn before."""
    ids: dict[str, int] = {}

    def tag(found: re.Match[str]) -> str:
        short = re.sub(r"(?<=\d\.\d\d)\d+", "", found[0])
        return re.sub(r'(?<=["#])clip\d+', lambda name: f"clip{ids.setdefault(name[0], len(ids))}", short)

    return re.sub(r"<[^>]*>", tag, svg)


def as_pdf(svg: str) -> bytes:
    """Its bytes vary, because vl-convert writes fonts in a random order."""
    return vl_convert.svg_to_pdf(svg)
