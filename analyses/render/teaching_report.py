"""Renders a teaching study's folder from its records alone."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from tabfrontier.analyses.load.teaching import Teaching
from tabfrontier.analyses.render.files import RENDERED, figure_files, table_files, write_listed_files
from tabfrontier.analyses.render.pages import as_html
from tabfrontier.analyses.studies.priors.teaching import PAGE, teaching_page


def render(study: Teaching, out: Path, links: Mapping[str, str] | None = None) -> None:
    page = replace(teaching_page(study), links=dict(links or {}))
    files = {**table_files(page.sections, "all-teaching"), **figure_files(page.sections), PAGE: as_html(page)}
    write_listed_files(files, out, f"{RENDERED}-teaching")
