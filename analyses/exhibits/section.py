"""What a study hands to the report: findings, tables and figures."""

from collections.abc import Sequence
from dataclasses import dataclass

from tabfrontier.analyses.exhibits.text_tables import LATEX, TextTable

TABLES, FIGURES = "tables", "figures"
DOCUMENT = r"""\documentclass{article}
\usepackage[paperwidth=54cm, paperheight=50cm, margin=2cm]{geometry}
\setlength{\parindent}{0pt}
\begin{document}
%s\end{document}
"""


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    caption: str
    text: TextTable
    is_folded: bool = False
    dataset: str = ""
    """The one that it is about, for the page's filter."""


@dataclass(frozen=True)
class Picture:
    path: str
    title: str
    caption: str
    svg: str
    is_folded: bool = False


@dataclass(frozen=True)
class Section:
    title: str
    findings: list[str]
    """The first also opens the report."""
    exhibits: Sequence[Table | Picture] = ()
    scale: str = ""


def exhibit_files(sections: Sequence[Section], document: str = "all") -> dict[str, str]:
    """Each table three ways, each figure, and one LaTeX document of all the tables."""
    files, pages = {}, []
    for section in sections:
        for exhibit in section.exhibits:
            if isinstance(exhibit, Picture):
                files[exhibit.path] = exhibit.svg
                continue
            stem, text = f"{TABLES}/{exhibit.name}", exhibit.text
            caption = " ".join(f"{exhibit.title}. {exhibit.caption} {section.scale}".split())
            markdown = caption.replace("<", "\\<") + f"\n\n{text.markdown()}"
            files |= {f"{stem}.csv": text.csv(), f"{stem}.md": markdown, f"{stem}.tex": f"% {caption}\n{text.latex()}"}
            pages.append(
                f"{caption.translate(LATEX)}\\par\\nopagebreak\\medskip\n\\input{{{exhibit.name}.tex}}\\par\\bigskip\n"
            )
    return files | ({f"{TABLES}/{document}.tex": DOCUMENT % "".join(pages)} if pages else {})
