"""list and check."""

from collections.abc import Mapping
from typing import Annotated

import typer
from typer import Argument

from tabfrontier._console import make_console, say
from tabfrontier.bench.support.errors import GeneratorError, InputError
from tabfrontier.cli import options as shared


def _describe(name: str, plugin: object, requires: Mapping[str, str], *more: str) -> list[str]:
    from tabfrontier.bench.support.packages import install_command, missing_requirements

    if missing := missing_requirements(requires):
        more += (f"Not installed. Run: {install_command(missing)}",)
    summary = (plugin.__doc__ or "").strip().partition("\n")[0]
    return [f"{name:16}{summary}", *(f"{'':16}{line}" for line in more)]


def list_all() -> None:
    """List the generators, datasets, profiles, suites, priors and presets."""
    from tabfrontier.adapters.generators.difficl.preset import builtin_presets
    from tabfrontier.bench.plugins.generator_spec import is_family, load_class
    from tabfrontier.bench.plugins.prior import declaration_of
    from tabfrontier.bench.plugins.registry import GENERATORS, PRIORS
    from tabfrontier.bench.studies.generators import GeneratorStudy
    from tabfrontier.bench.studies.priors import PriorStudy
    from tabfrontier.bench.studies.suite import builtin_suites
    from tabfrontier.bench.tables import datasets

    generators: list[str] = []
    controls: list[str] = []
    priors: list[str] = []
    for name in GENERATORS.installed():
        try:
            found = load_class(GENERATORS.find(name))
            sweeps = [f"Sweeps {found.knob}: {', '.join(map(str, found.steps))}"] * (len(found.steps) > 1)
            shown = f"{name}:NAME" if is_family(found) else name
            (controls if found.control else generators).extend(_describe(shown, found, found.requires, *sweeps))
        except InputError as error:
            generators.append(f"{name:16}{error}")
    for name in PRIORS.installed():
        try:
            function = PRIORS.find(name).load()
            priors += _describe(name, function, declaration_of(function).requires)
        except InputError as error:
            priors.append(f"{name:16}{error}")
    groups = {
        "Generators": generators,
        "Controls, never recommended": controls,
        "Datasets, fetched or from --data-dir": [f"{name:22}{each.task}" for name, each in datasets.registry().items()],
        "Datasets, from scikit-learn": list(datasets.BUNDLED),
        "Profiles": [f"{name:16}{GeneratorStudy.load(name).title}" for name in GeneratorStudy.profiles()],
        "Suites, for reproduce": list(builtin_suites()),
        "Priors": priors,
        "Profiles, for prior study": [f"{name:16}{PriorStudy.load(name).title}" for name in PriorStudy.profiles()],
        "Presets, for pretrain": list(builtin_presets()),
    }
    for title, lines in groups.items():
        say(make_console(stderr=False), [title, *(f"  {line}" for line in lines), ""])


def check(
    name: Annotated[str, Argument(help="A generator's name, or file.py:Class.")],
    option: shared.GeneratorOptions = None,
    timeout: Annotated[float | None, typer.Option(help="Seconds after which the check fails.")] = None,
) -> None:
    """Check that a generator keeps the adapter contract."""
    from tabfrontier.bench.plugins.generator_spec import load_class, resolve
    from tabfrontier.bench.runs.isolation import Failure
    from tabfrontier.bench.synthesis.contract import check_contract

    options = shared.key_values(option)
    spec = resolve(name, options)
    if unset := {k: v for k, v in load_class(spec.plugin).trial_options.items() if k not in options}:
        say(make_console(), [f"Checking with {', '.join(f'{key}={value}' for key, value in unset.items())}."])
        spec = resolve(name, unset | options)
    ((_, problems),) = shared.Running(timeout=timeout).executor().map(check_contract, [spec])
    if isinstance(problems, Failure):
        raise GeneratorError(problems.reason)
    lines = [f"FAILED  {rule}: {problem}" if problem else f"ok      {rule}" for rule, problem in problems.items()]
    say(make_console(stderr=False), lines)
    raise typer.Exit(1 if any(problems.values()) else 0)
