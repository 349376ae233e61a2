"""What a study hands to a page: findings, key figures, tables and plots."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from tabfrontier.analyses.exhibits.plot import Plot
from tabfrontier.analyses.exhibits.text_tables import TextTable


@dataclass(frozen=True)
class KeyFigure:
    """One large number, with what real rows or tables would give beside it."""

    title: str
    value: str
    beside: str
    meaning: str


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    caption: str
    text: TextTable
    is_folded: bool
    dataset: str
    """The one that it is about, for the page's filter."""
    by_dataset: Mapping[str, TextTable]
    """What takes its place while the reader has chosen one dataset."""


@dataclass(frozen=True)
class Figure:
    name: str
    title: str
    caption: str
    plots: tuple[Plot, ...]
    """One under the other."""
    is_folded: bool
    folder: str | None
    """Of its SVG and PDF files, if not the page's usual one."""
    heading: tuple[str, ...]
    """A title and lines under it, for files that are seen without a caption."""


@dataclass(frozen=True)
class Notes:
    title: str
    lines: list[str]
    is_folded: bool


@dataclass(frozen=True)
class Section:
    title: str
    scale: str = ""
    findings: list[str] = field(default_factory=list)
    """Paragraphs. The first answers the title, and is set larger."""
    exhibits: list[Table | Figure | Notes] = field(default_factory=list)
    key_figures: list[KeyFigure] = field(default_factory=list)
    links: dict[str, str] = field(default_factory=dict)
    """The words and the relative path of each."""

    def table(
        self,
        name: str,
        title: str,
        about: str,
        text: TextTable,
        fold: bool = False,
        dataset: str = "",
        by_dataset: Mapping[str, TextTable] | None = None,
    ) -> None:
        self.exhibits.append(Table(name, title, about, text, fold, dataset, by_dataset or {}))

    def figure(
        self,
        name: str,
        title: str,
        about: str,
        *plots: Plot,
        fold: bool = False,
        folder: str | None = None,
        heading: tuple[str, ...] = (),
    ) -> None:
        """One without a name is on the page only, and one without data is left out."""
        if drawn := tuple(plot for plot in plots if plot.has_data):
            self.exhibits.append(Figure(name, title, about, drawn, fold, folder, heading))

    def notes(self, title: str, lines: Iterable[str], fold: bool = False) -> None:
        if lines := list(lines):
            self.exhibits.append(Notes(title, lines, fold))
