"""Fills each `<!--name-->...<!--/-->` in the docs with what the function of that name returns."""

import re
from collections.abc import Iterator
from pathlib import Path

from manual import figures, pretraining_figures, prior_figures, reference

ROOT = Path(__file__).parents[1]
PAGES = [
    ROOT / "README.md",
    *sorted(ROOT.glob("docs/*.md")),
    ROOT / "results" / "README.md",
    ROOT / "adapters" / "generators" / "difficl" / "weights" / "README.md",
]
SLOT = re.compile(r"<!--(\w+)-->(\n?).*?<!--/-->", re.DOTALL)


def _filled(slot: re.Match[str]) -> str:
    name, newline = slot.groups()
    text = (vars(figures) | vars(pretraining_figures) | vars(prior_figures) | vars(reference))[name]().strip()
    return f"<!--{name}-->{newline}{text}{newline}<!--/-->"


def stale_pages() -> Iterator[tuple[Path, str]]:
    """Each with the text that it should have."""
    for page in PAGES:
        text = page.read_text(encoding="utf-8")
        if (fresh := SLOT.sub(_filled, text)) != text:
            yield page, fresh


if __name__ == "__main__":
    for page, fresh in stale_pages():
        page.write_text(fresh, encoding="utf-8")
        print(f"Updated {page.relative_to(ROOT)}.")
