import numpy as np
from sklearn.mixture import GaussianMixture

from tabfrontier import Generator, Parameter


class Mixture(Generator):
    """A Gaussian mixture over standardised columns."""

    knob = "components"
    steps = (2, 4, 8)
    separate_fits = True
    space = {"ridge": Parameter(1e-4, 1e-1, log=True)}

    def __init__(self, ridge=1e-3):
        self.ridge = ridge

    def train(self, data, steps, seed, checkpoint):
        centre, spread = data.values.mean(axis=0), data.values.std(axis=0)
        for components in steps:
            model = GaussianMixture(components, reg_covar=self.ridge, random_state=seed)
            model.fit((data.values - centre) / spread)
            means, factors = model.means_ * spread + centre, spread[:, None] * np.linalg.cholesky(model.covariances_)
            checkpoint(components, (model.weights_, means, factors, np.array(data.levels)))

    def sample(self, state, rows, seed):
        weights, means, factors, levels = state
        rng = np.random.default_rng(seed)
        picks = rng.choice(len(weights), rows, p=weights)
        values = means[picks] + np.einsum("rij,rj->ri", factors[picks], rng.normal(size=(rows, len(levels))))
        return np.where(levels > 0, values.round().clip(0, levels - 1), values)
