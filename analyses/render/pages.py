"""Writing a report's files."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from tabfrontier.analyses.exhibits.section import Picture, Section
from tabfrontier.analyses.exhibits.text_tables import LATEX
from tabfrontier.bench.support.atomic import write_text

RENDERED, TABLES = ".rendered", "tables"
DOCUMENT = r"""\documentclass{article}
\usepackage[paperwidth=54cm, paperheight=50cm, margin=2cm]{geometry}
\setlength{\parindent}{0pt}
\begin{document}
%s\end{document}
"""


def as_csv(frame: pd.DataFrame) -> str:
    return frame.round(6).to_csv(index=False, lineterminator="\n")


def _data_url(svg: str) -> str:
    # As an image, a figure can run no script and its ids cannot clash with another's.
    return "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()


def _script_hash(script: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()


def fill(template: str, files: Mapping[str, str | None], **values: Any) -> str:
    """The figures among `files` can be shown on the page."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("tabfrontier.analyses.render"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["script_hash"] = _script_hash
    images = {name: _data_url(svg) for name, svg in files.items() if svg and name.endswith(".svg")}
    return templates.get_template(template).render(figures=images, **values)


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


def write_files(files: Mapping[str, str | None], out: Path) -> None:
    for name, text in files.items():
        if text is None:
            (out / name).unlink(missing_ok=True)  # An earlier run's would no longer be true.
        else:
            write_text(out / name, text)


def write_listed_files(files: Mapping[str, str], out: Path) -> None:
    """Also removes those that the last rendering listed and this one lacks. A user's own files are left alone."""
    earlier = (out / RENDERED).read_text(encoding="utf-8").splitlines() if (out / RENDERED).is_file() else []
    stale = [name for name in earlier if (out / name).resolve().is_relative_to(out.resolve())]
    write_files({**dict.fromkeys(stale), **files, RENDERED: "".join(f"{name}\n" for name in sorted(files))}, out)
