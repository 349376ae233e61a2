import numpy as np

from tabfrontier import Parameter, TrainingData, prior


@prior(space={"skew": Parameter(0.1, 1.5)})
def draw(rows, columns, rng, factors=2, skew=0.5):
    """A few hidden factors drive skewed numbers and one class."""
    hidden = rng.normal(size=(rows, factors))
    mixed = hidden @ rng.normal(size=(factors, columns)) + rng.normal(size=(rows, columns))
    values = np.exp(skew * mixed)
    values[:, -1] = mixed[:, -1] > 0
    return TrainingData(values, levels=(0,) * (columns - 1) + (2,), target=columns - 1)
