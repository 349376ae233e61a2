"""tune."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from tabfrontier._console import make_console, say
from tabfrontier.bench.support.wording import counted
from tabfrontier.cli import options as shared
from tabfrontier.cli.benchmark import DataDir, show_report

if TYPE_CHECKING:
    from tabfrontier.bench.runs.records.tuning import Search


def _outcome(search: "Search") -> str:
    if search.winner is None:
        found = search.trials[0].failure or "Every checkpoint shows a leak, or is under the privacy floor."
    elif search.winner:
        chosen = search.trials[search.winner].chosen
        found = f"The best has {', '.join(f'{name}={json.dumps(value)}' for name, value in chosen.items())}."
    else:
        found = "None beat the default." if len(search.trials) > 1 else "Only the default was tried."
    return f"{search.dataset}, seed {search.seed}: {counted(len(search.trials), 'trial')}. {found}"


def tune(
    running: shared.Running,
    generator: Annotated[str, Argument(help="A generator that declares a space: NAME, NAME+head or file.py:Class.")],
    datasets: Annotated[list[str], Option(metavar="A,B", help="Each is tuned on its own.")],
    minutes: Annotated[float, Option(help="Of processor time, for each dataset and seed.")],
    out: Annotated[Path, Option(help="The folder for trials, records, profiles and the report. A second run resumes.")],
    data_dir: DataDir = None,
    seeds: Annotated[int, Option(help="How many splits. Each is tuned on its own.")] = 1,
    trials: Annotated[int, Option(help="The most of each search, however much time is left.")] = 1_000,
    steps: Annotated[list[str] | None, Option(metavar="A,B", help="In place of the generator's own sweep.")] = None,
    sample_rows: Annotated[int, Option(help="Drawn from each checkpoint.")] = 2_500,
    option: shared.GeneratorOptions = None,
    weight: shared.Weight = None,
    privacy_floor: shared.PrivacyFloor = None,
    storage: Annotated[
        str | None,
        Option(metavar="URL", help="Optuna's storage.", show_default="OUT/studies.db", envvar="TABFRONTIER_STORAGE"),
    ] = None,
) -> None:
    """Search a generator's options on validation rows, then score the default and the winner on test rows.

    The search seeks what the leaderboard ranks by, the best quality with no sign of a leak, unless --weight or
    --privacy-floor asks for the DiffICL paper's rule.
    """
    from tabfrontier._arguments import make_selection
    from tabfrontier.bench.metrics.selection import Selection
    from tabfrontier.bench.runs.records.tuning import PROFILES, TUNING, Tuning
    from tabfrontier.bench.runs.store import holding
    from tabfrontier.bench.studies.tuning import TuningStudy

    selection = make_selection(weight, privacy_floor)
    what = {"generator": generator, "options": shared.key_values(option), "steps": shared.names(steps) or None}
    sizes = {"minutes": minutes, "trials": trials, "seeds": seeds, "sample_rows": sample_rows}
    rest = {"datasets": shared.names(datasets), "selection": selection or Selection(), "storage": storage}
    study = TuningStudy.parse(what | sizes | rest, "The options")
    with holding(out):
        records = study.run(running.runner(out), data_dir)
        show_report(out, out, selection)
    searches = Tuning.load(out / TUNING).searches
    profiles = [f"Profiles for `run`: {out / PROFILES}"] * any((out / PROFILES).glob("*.toml"))
    say(make_console(stderr=False), [*map(_outcome, searches), *profiles])
    if any(record.failure for record in records) or any(search.winner is None for search in searches):
        raise typer.Exit(1)
