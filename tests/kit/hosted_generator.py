"""A light generator for another interpreter. The tests fill in its environment."""

import os
import sys
import time

import numpy as np

from tabfrontier import Environment, Generator


class Shifted(Generator):
    knob = "shift"
    steps = (1, 2)

    def __init__(self, fault=None, **environment):
        self.fault, self.environment = fault, Environment(**environment)

    def train(self, data, steps, seed, checkpoint):
        import scipy

        print("Chatter on standard output must not disturb the exchange.")
        if self.fault == "raise":
            raise KeyError(f"no such column as {data.names[0]}")
        if self.fault:
            print("the kernel has stalled", file=sys.stderr, flush=True)
            time.sleep(60) if self.fault == "hang" else os._exit(7)
        for step in steps:
            state = {"centre": data.values.mean(axis=0) + step / 10, "levels": np.array(data.levels)}
            checkpoint(step, state | {"scipy": scipy.__version__})

    def sample(self, state, rows, seed):
        self.is_ours = state["scipy"] == "0.0.1"
        rng, levels = np.random.default_rng(seed), state["levels"]
        shape = (rows, len(levels))
        return np.where(
            levels > 0, rng.integers(np.maximum(levels, 1), size=shape), rng.normal(state["centre"], size=shape)
        )

    def sample_counts(self):
        return {"rows_from_the_old_scipy": float(getattr(self, "is_ours", 0))}
