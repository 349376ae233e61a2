"""Hands a command's worker processes on to the next test, since a new one spends seconds on its imports."""

import os
from pathlib import Path

from tabfrontier.bench.runs.isolation import ONE_THREAD, Pool

MOST_SPARE = 2
SETTLE_IN = "import os; os.environ.clear(); os.environ.update({!r}); os.chdir({!r})"
spare = []


class WarmPool(Pool):
    """Its workers get the environment and the working folder that new ones would have."""

    def __init__(self, size):
        super().__init__(size)
        # With several GPUs, a worker is given its own when it starts.
        while spare and len(self._idle) < size and len(self._gpus) < 2:
            self._idle.append(child := spare.pop())
            child.call(exec, SETTLE_IN.format(os.environ | ONE_THREAD, str(Path.cwd())), 60, float("inf"))

    def close(self):
        while self._idle and len(spare) < MOST_SPARE:
            if (child := self._idle.pop(0)).is_alive:
                spare.append(child)
        super().close()
