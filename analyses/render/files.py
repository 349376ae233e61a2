"""The files beside a page: each table as CSV, Markdown and LaTeX, and each figure as SVG and PDF."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from tabfrontier.analyses.exhibits.section import Figure, Section, Table
from tabfrontier.analyses.exhibits.text_tables import LATEX
from tabfrontier.analyses.render.charts import chart_of
from tabfrontier.analyses.render.pictures import as_pdf, as_svg
from tabfrontier.bench.support.atomic import replacing

Files = Mapping[str, str | bytes | None]
"""By their paths. None removes one."""
RENDERED, TABLES, FIGURES = ".rendered", "tables", "figures"
DOCUMENT = r"""\documentclass{article}
\usepackage[paperwidth=54cm, paperheight=50cm, margin=2cm]{geometry}
\usepackage{graphicx}
\setlength{\parindent}{0pt}
\interlinepenalty=10000
\newsavebox{\tablebox}
\newcommand{\shrunktofit}[1]{\sbox{\tablebox}{\input{#1}}
\ifdim\wd\tablebox>\linewidth \sbox{\tablebox}{\resizebox{\linewidth}{!}{\usebox{\tablebox}}}\fi
\ifdim\dimexpr\ht\tablebox+\dp\tablebox>0.9\textheight
\sbox{\tablebox}{\resizebox*{!}{0.9\textheight}{\usebox{\tablebox}}}\fi
\usebox{\tablebox}}
\begin{document}
%s\end{document}
"""


def as_csv(frame: pd.DataFrame) -> str:
    return frame.round(6).to_csv(index=False, lineterminator="\n")


def stem_of(exhibit: Table | Figure, figure_folder: str) -> str:
    folder = TABLES if isinstance(exhibit, Table) else exhibit.folder or figure_folder
    return Path(folder, exhibit.name).as_posix()


def table_files(sections: Sequence[Section], document: str = "all") -> dict[str, str]:
    """With one LaTeX document of them all."""
    files: dict[str, str] = {}
    pages = []
    for section in sections:
        for table in (each for each in section.exhibits if isinstance(each, Table) and each.name):
            stem, text = stem_of(table, ""), table.text
            caption = " ".join(f"{table.title}. {table.caption} {section.scale}".split())
            markdown = caption.replace("<", "\\<") + f"\n\n{text.markdown()}"
            files |= {f"{stem}.csv": text.csv(), f"{stem}.md": markdown, f"{stem}.tex": f"% {caption}\n{text.latex()}"}
            above = f"{caption.translate(LATEX)}\\par\\nopagebreak\\medskip"
            pages.append(f"{above}\n\\shrunktofit{{{table.name}.tex}}\\par\\bigskip\n")
    return files | ({f"{TABLES}/{document}.tex": DOCUMENT % "".join(pages)} if pages else {})


def figure_files(sections: Sequence[Section], folder: str = FIGURES) -> dict[str, str | bytes]:
    files: dict[str, str | bytes] = {}
    for figure in (each for section in sections for each in section.exhibits if isinstance(each, Figure) and each.name):
        stem, svg = stem_of(figure, folder), as_svg([chart_of(plot) for plot in figure.plots], figure.heading)
        files |= {f"{stem}.svg": svg, f"{stem}.pdf": as_pdf(svg)}
    return files


def write_files(files: Files, out: Path) -> None:
    for name, content in files.items():
        if content is None:
            (out / name).unlink(missing_ok=True)  # An earlier run's would no longer be true.
            continue
        with replacing(out / name) as scratch:
            scratch.write_bytes(content.encode() if isinstance(content, str) else content)


def write_listed_files(files: Files, out: Path, listing: str = RENDERED) -> None:
    """Also removes those that the last rendering listed and this one lacks. A user's own files are left alone."""
    earlier = (out / listing).read_text(encoding="utf-8").splitlines() if (out / listing).is_file() else []
    stale = [name for name in earlier if (out / name).resolve().is_relative_to(out.resolve())]
    names = "".join(f"{name}\n" for name in sorted(files) if files[name] is not None)
    write_files({**dict.fromkeys(stale), **files, listing: names}, out)
