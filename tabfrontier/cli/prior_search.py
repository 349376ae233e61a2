"""prior search and prior fit."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tabfrontier._console import make_console, say
from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.support.outputs import check_output
from tabfrontier.cli import options as shared
from tabfrontier.cli.prior_train import teach_and_show
from tabfrontier.cli.priors import CORPUS, SHOWN_SKIPS, Options, Out, run_and_show

PAPERS = "the paper's"
_teaching = partial(Option, rich_help_panel="With the objective teaching or both")


def search(
    running: shared.Running,
    out: Out,
    method: Annotated[str, Option(help="grid, tpe, genetic or joint.")] = "tpe",
    real: Annotated[
        list[str] | None, Option(metavar="CORPUS", help=f"The real tables: {CORPUS}. Repeat it to pool several.")
    ] = None,
    objective: Annotated[
        str,
        Option(
            help="auc to look like the --real tables, teaching to raise the mean of the AUC and R² of `prior train`, "
            "or both. The last two use TPE, and prune poor trials."
        ),
    ] = "auc",
    prior: Annotated[str, Option(help="A prior that declares a space.")] = "tabicl",
    tables: Annotated[int | None, Option(help="A side, in each evaluation.", show_default=PAPERS)] = None,
    fresh_tables: Annotated[int, Option(help="A side, when the winners are scored again.")] = 1_000,
    resamples: Annotated[int, Option(help="Of the discriminator, when they are.")] = 200,
    trials: Annotated[int | None, Option(help="Of each study.", show_default=f"{PAPERS}; 40 for teaching")] = None,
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
    preset: Annotated[str, _teaching(help="Of `prior train`.")] = "small",
    trial_steps: Annotated[int | None, _teaching(help="Of a trial's training.", show_default="the preset's")] = None,
    exam: Annotated[str, _teaching(help="The real tables that trials are scored on.")] = "development",
    confirm: Annotated[str, _teaching(help="Others, on which the best are set against the default.")] = "test",
    seeds: Annotated[int, _teaching(help="Of each predictor there.")] = 3,
) -> None:
    """Search a prior's options for those whose tables look most real, or teach a predictor the most."""
    from tabfrontier.bench.studies.search import SearchStudy
    from tabfrontier.bench.studies.teaching_search import TeachingSearchStudy

    if objective not in ("auc", "teaching", "both"):
        raise InputError(f"--objective takes auc, teaching or both, not {objective!r}.")
    if bool(real) == (objective == "teaching"):
        raise InputError("The objectives auc and both need --real tables to look like, and teaching takes none.")
    if objective != "auc":
        if method != "tpe" or studies or resolution:
            raise InputError(f"The objective {objective} uses --method tpe, with no --studies or --resolution.")
        searching = {"prior": prior, "options": shared.key_values(option), "objective": objective, "real": real}
        counts = {"tables": tables, "trials": trials, "at_once": at_once, "seed": seed, "storage": storage}
        shorter = {"name": preset} | ({} if trial_steps is None else {"steps": trial_steps})
        exams = {"search_preset": shorter, "search_exam": exam, "preset": preset, "exam": confirm, "seeds": seeds}
        fields = {name: value for name, value in {**searching, **counts, **exams}.items() if value is not None}
        teach_and_show(TeachingSearchStudy.parse(fields, "The options"), running, out)
        return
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
