"""score: the verdict on rows from any tool."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from tabfrontier._console import make_console, say
from tabfrontier.cli import options as shared


def score(
    reading: shared.Reading,
    train: Annotated[Path, Option(help="The real rows that the generator saw.")],
    holdout: Annotated[Path, Option(help="Real rows of people whom it never saw.")],
    synthetic: Annotated[Path, Option(help="The rows that it made.")],
    target: Annotated[str, Option(help="The column that models learn to predict.")],
    out: Annotated[Path | None, Option(help="A folder for report.html.")] = None,
    strict: Annotated[bool, Option("--strict", help="Exit with status 1 unless no leak is found.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print the verdict and every metric as one flat object.")] = False,
    seed: shared.Seed = 0,
) -> None:
    """Say whether synthetic rows from any tool leak, and how useful they are."""
    from pydantic_core import to_json

    from tabfrontier._score import PAGE, examine
    from tabfrontier.analyses.exhibits import assessment as shown

    found = examine(train, holdout, synthetic, target, seed=seed, out=out, **reading.keywords())
    written = [] if out is None else [f"Report: {out / PAGE}"]
    if as_json:
        say(make_console(), [*shown.verdict_lines(found), *found.notes, *written])
        print(to_json(found.flat(), indent=1, inf_nan_mode="null").decode())
    else:
        say(make_console(stderr=False), [*shown.terminal_lines(found), *written])
    raise typer.Exit(int(strict and found.verdict.outcome != "no-leak-found"))
