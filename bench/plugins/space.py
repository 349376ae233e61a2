"""A conditional space of a prior's or a generator's options."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

Options = dict[str, Any]


@dataclass(frozen=True)
class Parameter:
    """A range from `low` to `high`, of whole numbers if both are; or else `choices`."""

    low: float = 0
    high: float = 0
    choices: Sequence[Any] = ()
    when: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    """It exists only if these earlier parameters have one of these values."""
    points: int = 4
    """Of a range, in the grid."""
    log: bool = False
    """Whether a range is searched by ratios, as suits a learning rate."""

    def __post_init__(self) -> None:
        if bool(self.choices) == (self.low < self.high):
            raise ValueError("A Parameter takes either low below high, or choices.")
        if self.log and not self.low > 0:
            raise ValueError("A Parameter with log takes a range above 0.")

    @property
    def is_whole(self) -> bool:
        return isinstance(self.low, int) and isinstance(self.high, int)

    def is_active(self, earlier: Options) -> bool:
        return all(name in earlier and earlier[name] in values for name, values in self.when.items())

    def axis(self, points: int | None = None) -> list[Any]:
        values = (np.geomspace if self.log else np.linspace)(self.low, self.high, points or self.points)
        return list(
            self.choices or dict.fromkeys((values.round().astype(int) if self.is_whole else values.round(9)).tolist())
        )


Space = Mapping[str, Parameter]


def choose(space: Space, pick: Callable[[str, Parameter], Any]) -> Options:
    options: Options = {}
    for name, parameter in space.items():
        if parameter.is_active(options):
            options[name] = pick(name, parameter)
    return options


def with_chosen(options: Options, chosen: Options) -> Options:
    """A chosen `group.name` becomes a key of the option `group`."""
    merged = dict(options)
    for path, value in chosen.items():
        group, dot, name = path.partition(".")
        merged[group] = {**(merged.get(group) or {}), name: value} if dot else value
    return merged


def grid(space: Space, resolution: Mapping[str, int], earlier: Options | None = None) -> Iterator[Options]:
    """Every configuration, each with only the parameters that exist in it."""
    if not space:
        yield earlier or {}
        return
    (name, parameter), *rest = space.items()
    settings = [{name: value} for value in parameter.axis(resolution.get(name))]
    for setting in settings if parameter.is_active(earlier or {}) else [{}]:
        yield from grid(dict(rest), resolution, (earlier or {}) | setting)
