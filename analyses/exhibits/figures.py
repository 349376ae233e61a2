"""How every figure is styled and written."""

import io
import re
from contextlib import AbstractContextManager

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

SETTINGS = {
    "svg.fonttype": "none",
    "svg.hashsalt": "tabfrontier",
    "text.parse_math": False,
    "font.size": 10,
    "font.sans-serif": ["DejaVu Sans", "Verdana"],  # Every label repeats this list.
    "axes.spines.top": False,
    "axes.spines.right": False,
}
SHAPE = re.compile(r"<(?:path|use) [^>]*>")
COORDINATES = re.compile(r' [dxy]="[^"]*"')
FINER_THAN_PRINT = re.compile(r"(?<=\.\d\d)\d+")
# Only fills and strokes, which a group hands down to each marker. A group's own opacity would hide their overlap.
LIKE_MARKERS = re.compile(r'<use [^>]*( style="(?: ?(?:fill|stroke)[^;"]*;?)+")/>(?:\s*<use [^>]*\1/>){4,}')


def house_style() -> AbstractContextManager[None]:
    return mpl.rc_context(SETTINGS)  # type: ignore[arg-type]


def panels(count: int, across: int, height: float = 2.9) -> tuple[Figure, list[Axes]]:
    across = min(across, count)
    down = -(-count // across)
    figure = Figure(figsize=(min(11, 4.6 * across), height * down + 0.4), layout="constrained")
    return figure, [figure.add_subplot(down, across, position + 1) for position in range(count)]


def _to_hundredths(coordinates: re.Match[str]) -> str:
    # Matplotlib writes millionths of a point and a line a vertex: a third of the file, and none of it visible.
    return FINER_THAN_PRINT.sub("", coordinates[0]).replace(" \n", " ")


def _styled_once(markers: re.Match[str]) -> str:
    return f"<g{markers[1]}>{markers[0].replace(markers[1], '')}</g>"


def as_svg(figure: Figure) -> str:
    buffer = io.StringIO()
    figure.savefig(buffer, format="svg", metadata={"Date": None, "Creator": None})
    svg = SHAPE.sub(lambda shape: COORDINATES.sub(_to_hundredths, shape[0]), buffer.getvalue())
    return LIKE_MARKERS.sub(_styled_once, svg)
