"""What a study hands to the report: findings, tables and figures."""

from dataclasses import dataclass, field

from tabfrontier.analyses.exhibits.text_tables import TextTable


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    caption: str
    text: TextTable
    is_folded: bool
    dataset: str
    """The one that it is about, for the page's filter."""


@dataclass(frozen=True)
class Picture:
    path: str
    title: str
    caption: str
    svg: str
    is_folded: bool


@dataclass(frozen=True)
class Section:
    title: str
    scale: str = ""
    findings: list[str] = field(default_factory=list)
    """The first also opens the report."""
    exhibits: list[Table | Picture] = field(default_factory=list)

    def table(self, name: str, title: str, about: str, text: TextTable, fold: bool = False, dataset: str = "") -> None:
        self.exhibits.append(Table(name, title, about, text, fold, dataset))

    def figure(self, name: str, title: str, about: str, svg: str, fold: bool = False, folder: str = "figures") -> None:
        self.exhibits.append(Picture(f"{folder}/{name}.svg", title, about, svg, fold))
