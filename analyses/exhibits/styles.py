"""One colour and marker a generator or a source of tables, in every figure."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import cycle

from tabfrontier.analyses.load.run_tables import AUTO, RunTables
from tabfrontier.analyses.load.teaching import PUBLISHED_PREFIX

SHAPES = {
    "circle": "M-1,0A1,1 0 1,0 1,0A1,1 0 1,0 -1,0Z",
    "square": "M-.85,-.85H.85V.85H-.85Z",
    "diamond": "M0,-1.2L1.2,0L0,1.2L-1.2,0Z",
    "up": "M0,-1.15L1.1,.85H-1.1Z",
    "down": "M0,1.15L1.1,-.85H-1.1Z",
    "left": "M-1.15,0L.85,1.1V-1.1Z",
    "right": "M1.15,0L-.85,1.1V-1.1Z",
    "plus": "M-.4,-1.1H.4V-.4H1.1V.4H.4V1.1H-.4V.4H-1.1V-.4H-.4Z",
    "star": "M0,-1.3L.4,-.4L1.3,0L.4,.4L0,1.3L-.4,.4L-1.3,0L-.4,-.4Z",
    "dashes": "M-1.4,0H-.4M.4,0H1.4",
    "dots": "M-1.4,0H-1M-.2,0H.2M1,0H1.4",
}
"""As SVG paths, which a chart and the page's legend can both draw."""


@dataclass(frozen=True)
class Style:
    colour: str
    shape: str = "circle"
    is_hollow: bool = False
    dashes: tuple[int, int] = (1, 0)
    remark: str = ""
    """Follows the name, wherever it is shown."""

    @property
    def fill(self) -> str:
        return "#ffffff" if self.is_hollow else self.colour

    @property
    def path(self) -> str:
        return SHAPES[self.shape]


Styles = Mapping[str, Style]

# Okabe and Ito's palette, then Tol's: both are made for colour-blind readers. Markers differ too.
BLUE, ORANGE, GREEN, AMBER, PINK, SKY = "#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9"
INK, GREY, PALE = "#1d232b", "#737b86", "#c5cad1"
DASHED, DOTTED = Style(INK, "dashes", dashes=(5, 4)), Style(INK, "dots", dashes=(2, 3))
REAL_ROWS = "real rows"

GENERATORS = {
    AUTO: Style(INK, "star"),
    "boosted": Style("#882255", "plus"),
    "difficl": Style(ORANGE, "diamond"),
    "cart": Style(BLUE, "circle"),
    "copula": Style(GREEN, "square"),
    "tvae": Style(AMBER, "up"),
    "ctgan": Style(PINK, "down"),
    "tabddpm": Style("#332288", "right"),
    "tabsyn": Style(SKY, "left"),
    "tabdiff": Style("#AA4499", "square"),
    "ctabgan-plus": Style("#44AA99", "plus"),
    "arf": Style("#999933", "down"),
    "argn": Style("#CC6677", "up"),
    "forest-diffusion": Style("#117733", "diamond"),
    "great": Style("#663333", "circle"),
}
SPARE = [Style("#225555", "star"), Style("#EE3377", "right"), Style("#666633", "left"), Style("#0099BB", "diamond")]
PRIORS = {
    "tabicl": Style(ORANGE, "up"),
    "tabicl-graph": Style(AMBER, "diamond"),
    "causal": Style(PINK, "down"),
    "matched": Style("#882255", "plus"),
    "matched-ablated": Style("#882255", "plus", is_hollow=True),
    "almanac": Style("#663333", "star"),
}
SPARE_PRIORS = [Style("#EE3377", "right"), Style("#999933", "left"), Style("#AA4499", "square"), Style("#CC6677")]
CONTROL_SHAPES = {"copy": "circle", "smote": "square", "marginals": "up", "relabel": "diamond"}


def family(generator: str) -> str:
    """Its name without wrappers such as `+head`, or a remark in brackets."""
    return generator.partition("+")[0].partition(" (")[0]


def _wrapped(style: Style, generator: str, has_head: bool) -> Style:
    if "+head" in generator or (has_head and family(generator) != AUTO):
        style = replace(style, is_hollow=True, dashes=(5, 3), remark=", with its head" * ("head" not in generator))
    if "+rules" in generator:
        style = replace(style, shape="circle" if style.shape == "star" else "star", dashes=(2, 2))
    return style


def generator_styles(*runs: RunTables) -> Styles:
    is_control = {name: run.is_control(name) for run in runs for name in run.manifest.generators}
    strangers = sorted({family(name) for name in is_control if not is_control[name]} - set(GENERATORS))
    known = GENERATORS | dict(zip(strangers, cycle(SPARE), strict=False))
    controls = {name: Style(GREY, CONTROL_SHAPES.get(family(name), "down")) for name in is_control if is_control[name]}
    ordered = sorted(is_control, key=lambda name: (is_control[name], family(name), name))
    headed = {name for run in runs for name in run.manifest.generators if run.has_head(name)}
    return {name: _wrapped(controls.get(name) or known[family(name)], name, name in headed) for name in ordered}


def styles_of(*runs: RunTables) -> Styles:
    return {**generator_styles(*runs), REAL_ROWS: DASHED}


def source_styles(is_prior: Mapping[str, bool]) -> Styles:
    """Warm for priors, and cool for real tables."""
    priors = cycle(SPARE_PRIORS)
    real = cycle([Style(BLUE), Style(GREEN, "square"), Style("#332288", "left"), Style(SKY, "right")])

    def style_of_prior(name: str) -> Style:
        return PRIORS.get(name.removeprefix(PUBLISHED_PREFIX)) or next(priors)

    return {name: style_of_prior(name) if is_prior[name] else next(real) for name in is_prior}
