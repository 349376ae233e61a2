"""A generator with its options and steps, checked before any work starts."""

import inspect
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from tabfrontier.bench.plugins.code import text_hash
from tabfrontier.bench.plugins.generator import Generator
from tabfrontier.bench.plugins.registry import FILE_MARK, GENERATORS, Plugin
from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.support.names import safe_name
from tabfrontier.bench.support.packages import require_packages

HEAD, RULES = "+head", "+rules"
MEMBER = "name"
"""The option that `family:NAME` sets."""


@dataclass(frozen=True)
class GeneratorSpec:
    """All that is needed to build a generator on a machine that shares no disk with this one."""

    label: str
    plugin: Plugin
    options: dict[str, Any]
    steps: tuple[int, ...]
    revision: str
    knob: str
    control: bool
    packages: tuple[str, ...]
    """Whose versions its records hold, besides the harness's own."""
    all_metrics_at: tuple[int, ...] = ()
    """Steps that get every metric whether or not they are selected."""
    keeps_rules: bool = False
    """As `NAME+rules` asks."""
    has_head: bool = False
    """As `NAME+head` asks."""
    headline_only: bool = False
    """Whether to measure only what choosing and ranking need, and skip the other learners and resemblance."""
    repeatable: bool = True
    models_run_code: bool = False
    """Whether a saved model could run code, through a pickle or by naming an interpreter."""
    local_options: dict[str, Any] = field(default_factory=dict)
    """Paths on this machine. They stay out of records, and the revision stands for their content."""

    @property
    def use(self) -> str:
        return self.plugin.use

    def build(self) -> Generator:
        generator = self.plugin.load()(**self.options | self.local_options)
        if generator.environment is None:
            return generator
        from tabfrontier.bench.plugins.environments.host import Hosted

        return Hosted(generator, self.plugin, self.options)

    def configuration(self) -> dict[str, Any]:
        optional = ("all_metrics_at", "headline_only", "keeps_rules", "has_head")
        extra = {key: value for key in optional if (value := getattr(self, key))}
        return {"use": self.use, "options": self.options, "steps": self.steps, "revision": self.revision, **extra}


def is_family(generator: type[Generator]) -> bool:
    member = inspect.signature(generator).parameters.get(MEMBER)
    return member is not None and member.default is member.empty


def split_wrappers(name: str) -> tuple[str, list[str]]:
    """`cart+rules+head` is `cart` with `+head` and `+rules`. Their order has no effect."""
    for wrapper in (HEAD, RULES):
        if name.lower().endswith(wrapper):
            bare, others = split_wrappers(name[: -len(wrapper)])
            return bare, sorted({wrapper, *others})
    return name, []


def resolve(
    name: str,
    options: Mapping[str, Any] | None = None,
    steps: Sequence[int] | None = None,
    label: str | None = None,
    is_trained: bool = False,
) -> GeneratorSpec:
    """Check that `name` can run with these options, before any work is started."""
    name, wrappers = split_wrappers(name)
    label, shown = split_wrappers(label) if label else (None, wrappers)
    family, _, member = (name, "", "") if FILE_MARK in name else name.partition(":")
    plugin = GENERATORS.find(family)
    use, generator_class = plugin.use, load_class(plugin)
    if is_trained:
        options = {key: value for key, value in (options or {}).items() if key not in generator_class.training_only}
    if member:
        options, label = {**(options or {}), MEMBER: member}, label or f"{use}:{member}"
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
    named = [key for key, each in arguments.signature.parameters.items() if each.default is not each.empty]
    keywords = {key: arguments.arguments[key] for key in named if _is_json(arguments.arguments[key])}
    chosen = sorted({int(step) for step in (generator.steps if steps is None else steps)})
    least = 1 if min(generator.steps, default=0) > 0 else 0
    if not chosen or chosen[0] < least:
        raise InputError(f"Generator {name} needs one or more steps, each at least {least}.")
    return GeneratorSpec(
        label=safe_name(label or use.rpartition(":")[2]) + "".join(shown),
        plugin=plugin,
        options=keywords | dict(options or {}),
        steps=tuple(chosen),
        revision=_revision(generator, plugin),
        knob=generator.knob,
        control=generator.control,
        packages=(*generator.requires, *(plugin.package or ())[:1]),
        keeps_rules=RULES in wrappers,
        has_head=HEAD in wrappers,
        repeatable=generator.repeatable,
        models_run_code=generator.pickles or generator.environment is not None,
    )


def _is_json(value: Any) -> bool:
    try:
        json.dumps(value)
    except TypeError:
        return False
    return True


def _revision(generator: Generator, plugin: Plugin) -> str:
    if (code := plugin.watched_code()) is None:
        return generator.revision()
    release = str(dict([plugin.package])) if plugin.package else ""
    return f"{generator.revision()}-{text_hash(release + code)}"


def load_class(plugin: Plugin) -> type[Generator]:
    if not (isinstance(found := plugin.load(), type) and issubclass(found, Generator)):
        raise InputError(f"{plugin.use} is not a subclass of tabfrontier.Generator.")
    return found
