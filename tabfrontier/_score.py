"""`score`: the verdict on rows from any tool."""

from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from threadpoolctl import threadpool_limits

from tabfrontier._arguments import check_seed
from tabfrontier._console import make_console, say
from tabfrontier.bench.metrics.holdout import check_holdout
from tabfrontier.bench.metrics.identifiers import find_copied_identifiers
from tabfrontier.bench.runs.records.generators import MANIFEST
from tabfrontier.bench.runs.store import holding
from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.support.outputs import check_output
from tabfrontier.bench.support.progress import counting, showing
from tabfrontier.bench.tables.columns.alike import Alike, load_alike
from tabfrontier.bench.tables.columns.description import describe_columns
from tabfrontier.bench.tables.columns.inference import Data, ReadOptions
from tabfrontier.bench.tables.datasets import check_target
from tabfrontier.bench.tables.limits import MIN_ROWS_TO_TRAIN, require_people, require_rows

if TYPE_CHECKING:
    from tabfrontier.bench.metrics.assessment import Assessment

MIN_ROWS_TO_SCORE = 4
PAGE = "report.html"


def score(
    train: Data,
    holdout: Data,
    synthetic: Data,
    target: str,
    *,
    seed: int = 0,
    out: Path | str | None = None,
    quiet: bool = False,
    **reading: Any,
) -> dict[str, Any]:
    """The `verdict` and every metric for `synthetic`, made by any tool from `train`.

    `holdout` is real rows of people whom it never saw. Each table is a DataFrame or a path. `out` is a folder
    for report.html. `reading` takes the options that `synth` describes.
    """
    return examine(train, holdout, synthetic, target, seed=seed, out=out, quiet=quiet, **reading).flat()


def examine(
    train: Data,
    holdout: Data,
    synthetic: Data,
    target: str,
    *,
    seed: int,
    out: Path | str | None,
    quiet: bool = False,
    **reading: Any,
) -> "Assessment":
    check_seed(seed)
    if out is not None:
        check_output(Path(out) / PAGE, (".html",), train, holdout, synthetic)
        if (Path(out) / MANIFEST).exists():
            raise InputError(f"{out} holds the report of `run` or `compare`. Choose another folder.")
    with nullcontext() if out is None else holding(Path(out)):
        tables = load_alike(train, holdout, synthetic, target, ReadOptions(**reading))
        _check(tables)
        say(console := make_console(quiet), describe_columns(tables.train))
        identifiers = find_copied_identifiers(tables)
        tables = _without_text(tables)

        # These are slow to import, so bad input is refused first.
        from tabfrontier.analyses.render.assessment import write_page
        from tabfrontier.bench.metrics.assessment import assess

        with threadpool_limits(1), showing(console), counting("Scoring"):
            assessment = assess(tables, identifiers, seed)
        if out is not None:
            write_page(assessment, Path(out) / PAGE)
    return assessment


def _without_text(tables: Alike) -> Alike:
    """A file's cells take far more memory than its typed table, and from here on only their lines are needed."""
    train, holdout, synthetic = (
        each._replace(source=replace(each.source, frame=each.source.frame[[]].copy())) for each in tables[:3]
    )
    return Alike(train, holdout, synthetic, tables.people_by_key)


def _check(tables: Alike) -> None:
    train, holdout = tables.train.table, tables.holdout.table
    require_rows(len(tables.synthetic.table), MIN_ROWS_TO_SCORE, "The synthetic table")
    for table, least, what in (
        (train, MIN_ROWS_TO_TRAIN, "The training table"),
        (holdout, MIN_ROWS_TO_SCORE, "The holdout table"),
    ):
        require_rows(len(table), least, what)
        require_people(table, least, what)
        check_target(table, what)
    check_holdout(train, holdout, tables.people_by_key, "The holdout table")
