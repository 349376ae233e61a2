"""Generators that fail in each way, loaded as `faulty_generators.py:Class`."""

import os
import signal
import time
from pathlib import Path

import numpy as np

from tabfrontier.adapters.generators.controls import Marginals


class Raises(Marginals):
    def train(self, data, steps, seed, checkpoint):
        print("Chatter must not corrupt the reply.")
        raise ValueError(f"no convergence\n{data.values}")


class Crashes(Marginals):
    def train(self, data, steps, seed, checkpoint):
        os.kill(os.getpid(), signal.SIGSEGV)


class Hangs(Marginals):
    def train(self, data, steps, seed, checkpoint):
        time.sleep(600)


class EatsMemory(Marginals):
    def train(self, data, steps, seed, checkpoint):
        self.hoard = np.ones(2**27 + 2**26)
        time.sleep(600)


class ReturnsGaps(Marginals):
    def sample(self, state, rows, seed):
        return super().sample(state, rows, seed) * np.nan


class Waits(Marginals):
    """On seed 1, writes its process number to the file $GATE and waits, if that is set."""

    def train(self, data, steps, seed, checkpoint):
        if seed == 1 and "GATE" in os.environ:
            Path(os.environ["GATE"]).write_text(str(os.getpid()))
            time.sleep(600)
        super().train(data, steps, seed, checkpoint)
