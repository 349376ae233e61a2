"""A Gaussian mixture as a tabfrontier generator. Its checkpoints are EM steps."""

import numpy as np
from sklearn.mixture import GaussianMixture

from tabfrontier import Generator


class Mixture(Generator):
    """A Gaussian mixture over standardised columns."""

    steps = (1, 5, 20)

    def __init__(self, components=4):
        self.components = components

    def train(self, data, steps, seed, checkpoint):
        centre, spread = data.values.mean(axis=0), data.values.std(axis=0)
        model = GaussianMixture(self.components, max_iter=1, tol=1e99, warm_start=True, random_state=seed)
        for step in range(1, steps[-1] + 1):
            model.fit((data.values - centre) / spread)
            if step in steps:
                means, covariances = model.means_ * spread + centre, model.covariances_ * np.outer(spread, spread)
                checkpoint(step, (model.weights_, means, np.linalg.cholesky(covariances), np.array(data.levels)))

    def sample(self, state, rows, seed):
        weights, means, factors, levels = state
        rng = np.random.default_rng(seed)
        picks = rng.choice(len(weights), rows, p=weights)
        values = means[picks] + np.einsum("rij,rj->ri", factors[picks], rng.normal(size=(rows, len(levels))))
        return np.where(levels > 0, values.round().clip(0, levels - 1), values)
