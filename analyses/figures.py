"""How every figure is styled and written."""

import io
from contextlib import AbstractContextManager

import matplotlib as mpl
from matplotlib.figure import Figure

SETTINGS = {
    "svg.fonttype": "none",
    "svg.hashsalt": "tabfrontier",
    "text.parse_math": False,
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def house_style() -> AbstractContextManager[None]:
    return mpl.rc_context(SETTINGS)  # type: ignore[arg-type]


def as_svg(figure: Figure) -> str:
    buffer = io.StringIO()
    figure.savefig(buffer, format="svg", metadata={"Date": None, "Creator": None})
    return buffer.getvalue()
