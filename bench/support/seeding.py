"""Makes the work of libraries repeatable, whichever global generator they draw from."""

import random
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed the global generators that libraries draw from, and put the caller's state back afterwards."""
    with ExitStack() as restore:
        restore.callback(random.setstate, random.getstate())
        restore.callback(np.random.set_state, np.random.get_state())  # noqa: NPY002
        random.seed(seed)
        np.random.seed(seed)  # noqa: NPY002
        if torch := sys.modules.get("torch"):
            # With no list of devices it would start CUDA, which fails under a driver that is too old.
            in_use = [torch.cuda.current_device()] if torch.cuda.is_initialized() else []
            restore.enter_context(torch.random.fork_rng(in_use, device_type="cuda"))
            torch.manual_seed(seed)
        yield
