"""A table of text cells, written for the terminal, Markdown, LaTeX or a spreadsheet."""

import csv
import io
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import pairwise, product
from typing import Any, Self

import pandas as pd

NUMBER = re.compile(r"([+-]?\d[\d,]*(?:\.\d+)?)(?: ± (\d+(?:\.\d+)?)| \(\S+ to \S+\))?")
BEST = {"↑": max, "↓": min}
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "\n": " ", "\xa0": "~"}
    | {"[": "{[}", "]": "{]}", "*": "{*}", "<": "$<$", ">": "$>$", "|": "$|$", "…": r"\ldots{}", "²": "$^2$"}
    | {"±": r"$\pm$", "↑": r"$\uparrow$", "↓": r"$\downarrow$", "→": r"$\to$", "≤": r"$\le$", "≥": r"$\ge$"}
)


def _as_text(cell: str) -> str:
    """A spreadsheet runs a cell that looks like a formula."""
    return f"'{cell}" if cell.startswith(FORMULA_STARTS) else cell


def _as_markdown(cell: str) -> str:
    return re.sub(r"([\\|<>*_`\[\]])", r"\\\1", cell).replace("\n", " ")


def _csv_columns(title: str, *cells: str) -> list[list[str]]:
    """A column of `mean ± spread` becomes two of plain numbers."""
    found = [NUMBER.fullmatch(cell) for cell in cells]
    if not all(match or cell in ("", "n/a") for match, cell in zip(found, cells, strict=True)):
        return [list(map(_as_text, [title, *cells]))]
    means = [match[1].replace(",", "").lstrip("+") if match else "" for match in found]
    spreads = [(match and match[2]) or "" for match in found]
    return [[_as_text(title), *means], *[[_as_text(f"{title} ±"), *spreads]] * any(spreads)]


@dataclass(frozen=True)
class TextTable:
    header: list[str]
    rows: list[list[str]]
    controls: list[list[str]] = field(default_factory=list)
    is_prose: bool = False
    """Whether cells are sentences, which wrap and align left."""
    bold: frozenset[tuple[int, int]] = frozenset()
    """Rows and columns of the cells that Markdown and LaTeX set in bold."""
    dividers: dict[int, str] = field(default_factory=dict)
    """Titles that a page sets above some rows."""

    @classmethod
    def of_frame(cls, frame: pd.DataFrame, index_titles: list[str], cell: Callable[[Any], str] = str) -> Self:
        """The frame's index, then its columns under their own names."""
        cells = frame.map(cell).reset_index(allow_duplicates=True).astype(str)
        return cls([*index_titles, *frame.columns], cells.to_numpy().tolist())

    @classmethod
    def of_rows(cls, rows: list[dict[str, Any]]) -> Self:
        """From at least one row, with each cell under its column's title."""
        return cls(list(rows[0]), [list(map(str, row.values())) for row in rows])

    def with_best_in_bold(self, first_row: int = 0) -> Self:
        """In each column whose title ends in an arrow. Cells that read the same tie.

        Controls do not compete, and the rows under each divider compete among themselves.
        """
        bold: set[tuple[int, int]] = set()
        groups = pairwise(sorted({first_row, *self.dividers, len(self.rows)}))
        for (start, end), (column, title) in product(groups, enumerate(self.header)):
            found = {row: NUMBER.fullmatch(self.rows[row][column]) for row in range(start, end)}
            means = {row: float(match[1].replace(",", "")) for row, match in found.items() if match}
            if best := BEST.get(title[-1:]):
                bold |= {(row, column) for row, mean in means.items() if mean == best(means.values())}
        return replace(self, bold=frozenset(bold))

    def _written(self, escape: Callable[[str], str], bold: str) -> list[list[str]]:
        """The header and then the body."""
        return [
            [bold % escape(cell) if (row, column) in self.bold else escape(cell) for column, cell in enumerate(cells)]
            for row, cells in enumerate([self.header, *self._body], start=-1)
        ]

    @property
    def _body(self) -> list[list[str]]:
        return self.rows + [[f"{row[0]} (control)", *row[1:]] for row in self.controls]

    @property
    def word_columns(self) -> set[int]:
        """Those in which no cell starts with a figure."""
        columns = enumerate(zip(*self._body, strict=True))
        return {column for column, cells in columns if not any(NUMBER.match(cell) or cell == "n/a" for cell in cells)}

    def aligned(self) -> list[str]:
        rows = [self.header, *self._body]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return ["  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows]

    def markdown(self) -> str:
        header, *cells = self._written(_as_markdown, "**%s**")
        rule = ["---", *["---" if self.is_prose else "---:"] * (len(header) - 1)]
        return "".join(f"| {' | '.join(line)} |\n" for line in (header, rule, *cells))

    def latex(self) -> str:
        """A `tabular` that needs no package."""

        def lines(rows: list[list[str]]) -> str:
            return "".join(" & ".join(row) + " \\\\\n" for row in rows) + "\\hline\n"

        header, *body = self._written(lambda cell: cell.translate(LATEX), r"\textbf{%s}")
        layout = "l" + "r" * (len(self.header) - 1)
        if self.is_prose:
            lengths = [min(60, max(map(len, column))) + 6 for column in zip(self.header, *self._body, strict=True)]
            layout = "".join(f"p{{{0.8 * length / sum(lengths):.2f}\\linewidth}}" for length in lengths)
        return f"\\begin{{tabular}}{{{layout}}}\n\\hline\n{lines([header])}{lines(body)}\\end{{tabular}}\n"

    def csv(self) -> str:
        columns = [each for column in zip(self.header, *self._body, strict=True) for each in _csv_columns(*column)]
        csv.writer(text := io.StringIO(), lineterminator="\n").writerows(zip(*columns, strict=True))
        return text.getvalue()
