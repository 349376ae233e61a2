"""Mean 0 and variance 1, so that causes can be weighed against each other."""

import numpy as np


def standard(values: np.ndarray) -> np.ndarray:
    """Along the last axis. A constant becomes 0."""
    count = values.shape[-1]
    centred = values - values.sum(axis=-1, keepdims=True) / count
    return centred / (np.sqrt((centred**2).sum(axis=-1, keepdims=True) / count) + 1e-12)
