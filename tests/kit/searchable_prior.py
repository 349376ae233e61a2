"""A stranger's prior with a conditional space. Real tables in the tests are its own, at kind="skewed", skew=1."""

import numpy as np

from tabfrontier import Parameter, TrainingData, prior

SPACE = {
    "kind": Parameter(choices=("plain", "skewed")),
    "skew": Parameter(0.0, 1.5, when={"kind": ("skewed",)}),
    "colour": Parameter(1, 3),
}


def without_colour(options):
    return {name: value for name, value in options.items() if name != "colour"}


@prior(space=SPACE, essence=without_colour)
def draw(rows, columns, rng, kind="plain", skew=0.0, colour=1):
    values = rng.normal(size=(rows, columns))
    return TrainingData(np.exp((skew + 1e-3) * values) if kind == "skewed" else values, (0,) * columns)
