"""What every page is made of: the answer first, then the evidence, and the method folded away."""

from dataclasses import dataclass, field
from typing import Literal

from tabfrontier.analyses.exhibits.section import KeyFigure, Section
from tabfrontier.analyses.exhibits.styles import Styles

DIFFICL_PAPER = "Breaking the Quality\N{EN DASH}Privacy Tradeoff in Tabular Data Generation via In-Context Learning"
PRIORS_PAPER = "Mind the Gap? A Distributional Comparison of Real and Synthetic Priors for Tabular Foundation Models"
PAPERS = {
    DIFFICL_PAPER: "Han et al. 2026, arXiv 2605.04911. The source of DiffICL, and of the frontier.",
    PRIORS_PAPER: "Davies et al. 2026, arXiv 2605.06343. The source of the comparison of priors with real tables.",
}
Tone = Literal["plain", "good", "unsure", "bad"]
TONES: dict[str, Tone] = {"no-leak-found": "good", "inconclusive": "unsure", "leaks": "bad"}


@dataclass(frozen=True)
class Page:
    kind: str
    """Such as "Benchmark", above the title."""
    title: str
    answer: list[str]
    """The first sentence is the page's headline."""
    sections: list[Section]
    tone: Tone = "plain"
    key_figures: list[KeyFigure] = field(default_factory=list)
    key_figures_title: str = ""
    """Whose they are."""
    caveats: list[str] = field(default_factory=list)
    caveats_title: str = "Keep in mind"
    method: list[str] = field(default_factory=list)
    links: dict[str, str] = field(default_factory=dict)
    """The words and the relative path of each page that belongs with this one."""
    generators: Styles = field(default_factory=dict)
    datasets: list[str] = field(default_factory=list)
    """The reader can filter by these two."""
