"""The page that `score --out` writes."""

from pathlib import Path

from tabfrontier.analyses.exhibits import assessment as shown
from tabfrontier.analyses.exhibits.text_tables import TextTable
from tabfrontier.analyses.render.pages import fill
from tabfrontier.bench.metrics.assessment import Assessment
from tabfrontier.bench.metrics.catalogue import PRIVACY, QUALITY
from tabfrontier.bench.support.atomic import write_text


def write_page(found: Assessment, path: Path) -> None:
    others = tuple(metric for metric in QUALITY if metric not in shown.MAIN_QUALITY)
    groups = {"privacy": PRIVACY, "quality": shown.MAIN_QUALITY, "others": others}
    tables = {name: shown.figures(found, metrics, with_meaning=True) for name, metrics in groups.items()}
    # No synthetic lines: the page may travel with the rows, and would then say which of them are real.
    exposed = TextTable(["Line", "Why"], [[str(each.training), each.why] for each in found.exposed], is_prose=True)
    write_text(path, fill("assessment.html.j2", {}, found=found, shown=shown, exposed=exposed, **tables))
