"""prior search and prior fit."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tabfrontier._console import make_console, say
from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.support.outputs import check_output
from tabfrontier.cli import options as shared
from tabfrontier.cli.priors import CORPUS, SHOWN_SKIPS, Options, Out, run_and_show

PAPERS = "the paper's"


def search(
    running: shared.Running,
    method: Annotated[str, Option(help="grid, tpe, genetic or joint.")],
    real: Annotated[list[str], Option(metavar="CORPUS", help=f"The real tables: {CORPUS}. Repeat it to pool several.")],
    out: Out,
    prior: Annotated[str, Option(help="A prior that declares a space.")] = "tabicl",
    tables: Annotated[int | None, Option(help="A side, in each evaluation.", show_default=PAPERS)] = None,
    fresh_tables: Annotated[int, Option(help="A side, when the winners are scored again.")] = 1_000,
    resamples: Annotated[int, Option(help="Of the discriminator, when they are.")] = 200,
    trials: Annotated[int | None, Option(help="Of each study.", show_default=PAPERS)] = None,
    studies: Annotated[int | None, Option(help="Independent restarts.", show_default=PAPERS)] = None,
    at_once: Annotated[int, Option(help="TPE's trials a round. Raise it on a cluster.")] = 8,
    resolution: Annotated[
        list[str] | None, Option(metavar="NAME=N", help="Points on one of the grid's axes; may be repeated.")
    ] = None,
    storage: Annotated[
        str | None,
        Option(metavar="URL", help="Optuna's storage.", show_default="OUT/studies.db", envvar="TABFRONTIER_STORAGE"),
    ] = None,
    seed: shared.Seed = 0,
    option: Options = None,
) -> None:
    """Search a prior's options for those whose tables look most real."""
    from tabfrontier.bench.studies.search import SearchStudy

    if method == "grid" and (trials or studies):
        raise InputError("The grid has no --trials or --studies. Set its size with --resolution.")
    if method != "grid" and resolution:
        raise InputError("--resolution is for the grid.")
    sizes = {"tables": tables, "fresh_tables": fresh_tables, "trials": trials, "studies": studies, "at_once": at_once}
    given = {"method": method, "real": real, "prior": prior, "seed": seed, "resamples": resamples, "storage": storage}
    choices = {"options": shared.key_values(option), "resolution": shared.key_values(resolution, "--resolution")}
    run_and_show(SearchStudy.parse(given | sizes | choices, "The options"), running, out)


def fit(
    corpus: Annotated[list[str], Argument(help=f"The real tables: {CORPUS}.")],
    out: Annotated[Path, Option(help="A .npz file, for --option parameters=FILE.")],
    share: Annotated[float, Option(help="Fit to this share of the tables, and leave the rest for testing.")] = 1.0,
) -> None:
    """Fit the `matched` prior to your own tables."""
    from tabfrontier.adapters.priors.matched import fitting

    check_output(out, (".npz",), *corpus)
    if not 0 < share <= 1:
        raise InputError("--share must be above 0, and at most 1.")
    count, skipped = fitting.fit(corpus, (0.0, share), out)
    lines = [f"Skipped {name}: {why}" for name, why in list(skipped.items())[:SHOWN_SKIPS]]
    say(
        make_console(),
        [*lines, f"Fitted {count:,} tables, and skipped {len(skipped):,}. Use --option parameters={out}"],
    )
