"""A hash of the code that makes a generator's rows, less the installed libraries.

A new output folder escapes old records, but not the sample cache. So an edit must show in its keys even when nobody
has raised a revision.
"""

import re
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from tabfrontier.bench.plugins.code import text_hash
from tabfrontier.bench.plugins.registry import Plugin

ROOT = Path(__file__).parents[2]
ADAPTER = re.compile(r"tabfrontier\.(?:adapters\.generators\.(?:wrapped\.)?\w+|bench\.synthesis\.head)")
IMPORTED = re.compile(r"^\s*(?:from|import) +(\w+)", re.MULTILINE)
ALWAYS = ("tabfrontier.bench.tables.split", "tabfrontier.bench.tables.codec")
FOR_HANDLING = (
    "tabfrontier.bench.synthesis.head",
    "tabfrontier.bench.synthesis.handling",
    "tabfrontier.bench.tables.rules",
    "tabfrontier.bench.tables.recoding",
)


def _files_of(name: str) -> list[Path]:
    """Of a module, or of every module in a package. None of a library."""
    if name.startswith("tabfrontier."):
        place = ROOT.joinpath(*name.split(".")[1:])
        return [*place.parent.glob(f"{place.name}.py"), *sorted(place.rglob("*.py"))]
    if name in sys.stdlib_module_names or name in ("tabfrontier", "__main__") or not (spec := find_spec(name)):
        return []
    places = map(Path, spec.submodule_search_locations or filter(None, [spec.origin]))
    own = [place for place in places if not {"site-packages", "dist-packages"} & set(place.parts)]
    return [file for place in own for file in (sorted(place.rglob("*.py")) if place.is_dir() else [place])]


def _named_in(text: str) -> set[str]:
    return {*ADAPTER.findall(text), *IMPORTED.findall(text)}


@cache
def code_digest(plugin: Plugin, is_handled: bool) -> str:
    """Follows imports from the generator's own module, and adds the code that is run round any generator."""
    texts: dict[str, str] = {}
    pending = _named_in(plugin.source or f"import {plugin.location}") | {*ALWAYS, *FOR_HANDLING * is_handled}
    while pending:
        name = pending.pop()
        texts[name] = "".join(file.read_text(encoding="utf-8", errors="replace") for file in _files_of(name))
        pending |= _named_in(texts[name]) - texts.keys()
    return text_hash("".join(texts[name] for name in sorted(texts)))
