"""Finds generators by entry point or by `file.py:Class`, and describes them for other processes."""

import inspect
import json
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec
from typing import Any

from tabfrontier.bench.support.errors import InputError, MissingPackagesError
from tabfrontier.bench.support.names import safe_name
from tabfrontier.bench.plugins.generator import Generator
from tabfrontier.bench.plugins.code import import_class, plugin_file, text_hash

GROUP = "tabfrontier.generators"
MEMBER = "name"
"""The option that `family:NAME` sets."""


@dataclass(frozen=True)
class GeneratorSpec:
    """All that is needed to build a generator on a machine that shares no disk with this one."""

    label: str
    use: str
    options: dict[str, Any]
    steps: tuple[int, ...]
    source: str | None
    """The text of the file, for `file.py:Class`."""
    revision: str
    knob: str
    control: bool
    packages: tuple[str, ...]
    """Whose versions its records hold, besides the harness's own."""
    all_metrics_at: tuple[int, ...] = ()
    """Steps that get every metric whether or not they are selected."""
    models_run_code: bool = False
    """Whether a saved model could run code, through a pickle or by naming an interpreter."""
    local_options: dict[str, Any] = field(default_factory=dict)
    """Paths on this machine. They stay out of records, and the revision stands for their content."""

    def build(self) -> Generator:
        generator = load_class(self.use, self.source)(**self.options | self.local_options)
        if generator.environment is None:
            return generator
        from tabfrontier.bench.plugins.environments.host import Hosted

        return Hosted(generator, self.use if self.source else installed()[self.use].value, self.source, self.options)

    def configuration(self) -> dict[str, Any]:
        extra = {"all_metrics_at": self.all_metrics_at} if self.all_metrics_at else {}
        return {"use": self.use, "options": self.options, "steps": self.steps, "revision": self.revision, **extra}


def installed() -> dict[str, EntryPoint]:
    return {point.name: point for point in sorted(entry_points(group=GROUP), key=lambda point: point.name)}


def is_family(generator: type[Generator]) -> bool:
    member = inspect.signature(generator).parameters.get(MEMBER)
    return member is not None and member.default is member.empty


def missing_requirements(requires: Mapping[str, str]) -> list[str]:
    return [requirement for module, requirement in requires.items() if find_spec(module) is None]


def install_command(requirements: Sequence[str]) -> str:
    return "pip install " + " ".join(f'"{requirement}"' for requirement in requirements)


def require_packages(requires: Mapping[str, str], who: str) -> None:
    if missing := missing_requirements(requires):
        raise MissingPackagesError(f"{who} needs an optional package. Run: {install_command(missing)}", missing)


def check_all(checks: Iterable[Callable[[], object]], who: str) -> None:
    """Missing packages are gathered, so that one command installs them all."""
    missing: dict[str, None] = {}
    for check in checks:
        try:
            check()
        except MissingPackagesError as error:
            missing |= dict.fromkeys(error.requirements)
    if missing:
        raise InputError(f"{who} needs optional packages. Run: {install_command(list(missing))}")


def resolve(
    name: str,
    options: Mapping[str, Any] | None = None,
    steps: Sequence[int] | None = None,
    label: str | None = None,
) -> GeneratorSpec:
    """Check that `name` can run with these options, before any work is started."""
    source = None
    if found := plugin_file(name, "Generator"):
        (use, source), label = found, label or name.rpartition(":")[2]
    elif name.endswith(".py"):
        raise InputError(f"Name the class too, as in {name}:MyGenerator.")
    else:
        family, _, member = name.partition(":")
        use = family if family in installed() else family.lower()
        if member:
            options, label = {**(options or {}), MEMBER: member}, label or f"{use}:{member}"
    generator_class = load_class(use, source)
    if is_family(generator_class) and MEMBER not in (options or {}):
        raise InputError(f"Say which one, as in {use}:NAME.")
    require_packages(generator_class.requires, f"Generator {name}")
    try:
        arguments = inspect.signature(generator_class).bind(**(options or {}))
        generator = generator_class(**(options or {}))
    except (TypeError, ValueError) as error:
        raise InputError(f"Generator {name} cannot be set up: {error}") from error
    # Defaults are spelled out, so that a changed default is a changed configuration.
    arguments.apply_defaults()
    defaults = {key: value for key, value in arguments.arguments.items() if _is_json(value)}
    keywords = {key: value for key, value in defaults.items() if _is_keyword(arguments.signature, key)}
    chosen = sorted({int(step) for step in (generator.steps if steps is None else steps)})
    least = 1 if min(generator.steps, default=0) > 0 else 0
    if not chosen or chosen[0] < least:
        raise InputError(f"Generator {name} needs one or more steps, each at least {least}.")
    return GeneratorSpec(
        label=safe_name(label or use),
        use=use,
        options=keywords | dict(options or {}),
        steps=tuple(chosen),
        source=source,
        revision=_revision(generator, use, source),
        knob=generator.knob,
        control=generator.control,
        packages=(*generator.requires, *_distribution(use, source)),
        models_run_code=generator.pickles or generator.environment is not None,
    )


def _is_keyword(signature: inspect.Signature, name: str) -> bool:
    parameter = signature.parameters[name]
    return parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)


def _is_json(value: Any) -> bool:
    try:
        json.dumps(value)
    except TypeError:
        return False
    return True


def _distribution(use: str, source: str | None) -> dict[str, str]:
    """The name and version of the package that registers this generator, if one does."""
    found = installed()[use].dist if source is None else None
    return {found.name: found.version} if found else {}


def _revision(generator: Generator, use: str, source: str | None) -> str:
    """Our adapters declare their changes. For anyone else's, any edit or upgrade counts as one."""
    distribution = _distribution(use, source)
    if "tabfrontier" in distribution:
        return generator.revision()
    source = source or f"{distribution}{inspect.getsource(sys.modules[type(generator).__module__])}"
    return f"{generator.revision()}-{text_hash(source)}"


def load_class(use: str, source: str | None = None) -> type[Generator]:
    if source is None and use not in installed():
        raise InputError(f"Unknown generator {use!r}. Choose from {', '.join(installed())}, or file.py:Class.")
    try:
        found = installed()[use].load() if source is None else import_class(use, source)
    except Exception as error:
        raise InputError(f"Generator {use} cannot be loaded: {type(error).__name__}: {error}") from error
    if not (isinstance(found, type) and issubclass(found, Generator)):
        raise InputError(f"{use} is not a subclass of tabfrontier.Generator.")
    return found
