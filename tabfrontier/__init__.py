"""Which generator, stopped at which checkpoint, gives the most useful rows for the least leakage?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tabfrontier.bench.support.errors import GeneratorError, InputError
    from tabfrontier.bench.plugins.generator import Environment, Generator, TrainingData
    from tabfrontier.bench.plugins.prior import prior
    from tabfrontier.bench.plugins.space import Parameter
    from tabfrontier._compare import ComparisonResult, compare
    from tabfrontier._score import score
    from tabfrontier._synth import sample, synth

__all__ = [
    "ComparisonResult",
    "Environment",
    "Generator",
    "GeneratorError",
    "InputError",
    "Parameter",
    "TrainingData",
    "compare",
    "prior",
    "sample",
    "score",
    "synth",
]

# Loaded on first use, so that the command line starts at once.
_HOMES = {
    "ComparisonResult": "tabfrontier._compare",
    "Environment": "bench.generator",
    "Generator": "bench.generator",
    "GeneratorError": "bench.errors",
    "InputError": "bench.errors",
    "Parameter": "bench.search.space",
    "TrainingData": "bench.generator",
    "compare": "tabfrontier._compare",
    "prior": "bench.priors.interface",
    "sample": "tabfrontier._synth",
    "score": "tabfrontier._score",
    "synth": "tabfrontier._synth",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
