"""The page that `score --out` writes."""

from pathlib import Path

from tabfrontier.analyses.render.pages import as_html
from tabfrontier.analyses.studies.assessment import assessment_page
from tabfrontier.bench.metrics.assessment import Assessment
from tabfrontier.bench.support.atomic import write_text


def write_page(found: Assessment, path: Path) -> None:
    write_text(path, as_html(assessment_page(found)))
