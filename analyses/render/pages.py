"""Writing a report's files."""

import base64
import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from tabfrontier.bench.support.atomic import write_text

RENDERED = ".rendered"


def as_csv(frame: pd.DataFrame) -> str:
    return frame.round(6).to_csv(index=False, lineterminator="\n")


def _data_url(svg: str) -> str:
    # As an image, a figure can run no script and its ids cannot clash with another's.
    return "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()


def _script_hash(script: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()


def fill(template: str, figures: Mapping[str, str | None], **values: Any) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("tabfrontier.analyses.render"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["script_hash"] = _script_hash
    images = {name: _data_url(svg) for name, svg in figures.items() if svg}
    return templates.get_template(template).render(figures=images, **values)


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
