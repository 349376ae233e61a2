"""Generators with a space, loaded as `tunable.py:Class`."""

import numpy as np

from tabfrontier import Generator, Parameter


class Normals(Generator):
    """One normal for each class, whose centres `blur` moves together. Step 2 gives back the training rows."""

    steps = (1,)
    space = {"blur": Parameter(0.01, 1.0, log=True), "shape.widths": Parameter(choices=([1.0], [1.0, 1.1]))}

    def __init__(self, blur=1.0, shape=None):
        self.blur, self.widths = blur, (shape or {}).get("widths", [1.0])

    def train(self, data, steps, seed, checkpoint):
        for step in steps:
            checkpoint(step, (step, data))

    def sample(self, state, rows, seed):
        (step, data), rng = state, np.random.default_rng(seed)
        values, classes = data.values[rng.integers(len(data.values), size=rows)], data.values[:, data.target]
        if step == 2:
            return values
        for label in np.unique(classes):
            own, chosen = data.values[classes == label], values[:, data.target] == label
            centre = self.blur * data.values.mean(axis=0) + (1 - self.blur) * own.mean(axis=0)
            spread = data.values.std(axis=0) * np.mean(self.widths)
            drawn = rng.normal(centre, spread, (chosen.sum(), len(centre)))
            values[chosen] = np.where(data.categorical, values[chosen], drawn)
        return values

    def sample_counts(self):
        return {"rows_invalid": 3}


class Fussy(Normals):
    space = {"blur": Parameter(choices=(0.0, 0.5, 2.0))}

    def __init__(self, blur=1.0):
        if blur > 1:
            raise ValueError("too blurred")
        super().__init__(blur)

    def train(self, data, steps, seed, checkpoint):
        if self.blur == 0.5:
            raise ArithmeticError("diverged")
        super().train(data, steps, seed, checkpoint)


class Bounded(Normals):
    def __init__(self, blur=0.1, most=1.0):
        super().__init__(blur)
        self.space = {"blur": Parameter(0.01, most)}


class Grid(Normals):
    space = {
        "blur": Parameter(choices=(0.0, 0.3, 0.6, 0.9)),
        "shape.widths": Parameter(choices=([1.0], [2.0], [4.0], [8.0])),
    }
