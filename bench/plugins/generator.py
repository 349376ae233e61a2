"""The interface that every generator implements: train, checkpoint, sample."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from tabfrontier.bench.plugins.space import Space
from tabfrontier.bench.support import plain_data
from tabfrontier.bench.tables.training_data import TrainingData


@dataclass(frozen=True)
class Environment:
    """Another Python for a generator to run in: one made from `requirements` on first use, or an `interpreter`."""

    requirements: Sequence[str] = ()
    python: str | None = None
    """The version to make it with, such as "3.10"; by default, this interpreter's."""
    interpreter: str | None = None
    timeout_seconds: float = 86_400
    """For each call of `train` or `sample`."""
    without: Sequence[str] = ()
    """Packages to leave out although a requirement asks for them."""

    def __post_init__(self) -> None:
        if isinstance(self.requirements, str) or bool(self.requirements) == (self.interpreter is not None):
            raise ValueError("An Environment takes either a list of requirements or an interpreter.")
        if isinstance(self.without, str):
            raise ValueError("An Environment's `without` is a list of packages.")


OnCheckpoint = Callable[[int, Any], None]


class Generator(ABC):
    """A way to make rows. Options are keyword arguments of `__init__`; all that is learned is the state."""

    steps: Sequence[int] = (0,)
    """The default sweep: optimizer steps, or values of `knob`."""
    default_step: int | None = None
    """The step that `synth` uses; the last of `steps` if None."""
    knob: str = "step"
    separate_fits: bool = False
    """True if each checkpoint is fitted from nothing, and they share no work. Otherwise their times add up."""
    space: Space = {}
    """The options that `tabfrontier tune` searches. `group.name` is a key of the option `group`."""
    control: ClassVar[bool] = False
    """Controls test the metrics. They are shown apart and never recommended."""
    holds_rows: bool = False
    """Whether a state holds real rows, so that whoever saves one is told."""
    requires: ClassVar[dict[str, str]] = {}
    """Optional modules that this generator imports, each with the requirement that installs it."""
    environment: Environment | None = None
    """Set it if the generator's libraries cannot be installed beside ours."""
    pickles: ClassVar[bool] = False
    """Whether `load` or `sample` unpickles the state, so that a saved model can run code."""
    training_only: ClassVar[tuple[str, ...]] = ()
    """Options that a saved model is opened without, such as the path of a file that its state has a copy of."""
    repeatable: ClassVar[bool] = True
    """False if training draws noise that no seed may fix. `sample` still follows its seed."""

    trial_options: ClassVar[dict[str, Any]] = {}
    trial_steps: ClassVar[tuple[int, ...]] = ()
    """The options and steps for `tabfrontier check`, if the defaults are too slow or its few steps too few."""

    def prepare(self) -> None:  # noqa: B027
        """Import slow libraries here, to keep them out of the timings. Runs before each `train` and `sample`."""

    @abstractmethod
    def train(self, data: TrainingData, steps: Sequence[int], seed: int, checkpoint: OnCheckpoint) -> None:
        """Train once, and call `checkpoint(step, state)` at each of the ascending `steps`.

        The state is copied at once, so it may hold live weights. It must not depend on which other
        steps were asked for.
        """

    @abstractmethod
    def sample(self, state: Any, rows: int, seed: int) -> np.ndarray:
        """Draw (rows, columns) values, laid out like `TrainingData.values`, leaving `state` as it is."""

    def fill(self, state: Any, given: np.ndarray, seed: int) -> np.ndarray:
        """Optional: draw the NaN cells of `given`, given its others. Without it, rows are drawn until some match."""
        raise NotImplementedError

    @property
    def can_fill(self) -> bool:
        return type(self).fill is not Generator.fill

    def sample_counts(self) -> dict[str, float]:
        """Counts from the last call of `sample`, such as `rows_invalid`. Records keep them."""
        return {}

    def save(self, state: Any, folder: Path) -> None:
        """Override this and `load` unless the state is dicts and lists of arrays, numbers and text."""
        plain_data.save(state, folder / "state.npz")

    def load(self, folder: Path) -> Any:
        return plain_data.load(folder / "state.npz")

    def revision(self) -> str:
        """Part of every record's key. Change it whenever the same options would give other rows."""
        return "1"
