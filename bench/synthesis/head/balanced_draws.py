"""Draws whose errors cancel between similar rows, while each row keeps its own exact distribution."""

import numpy as np
from sklearn.metrics.pairwise import euclidean_distances

HALVINGS = 3
STRATA = 2**HALVINGS
SWEEPS = 2


def stratified_uniforms(rows: int, rng: np.random.Generator) -> np.ndarray:
    """(rows, STRATA): one uniform number from each equal slice of [0, 1)."""
    return (np.arange(STRATA) + rng.random((rows, 1))) / STRATA


def _opposing_signs(similarity: np.ndarray, differences: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Signs that make `differences` sum to little over any group of similar rows."""
    signs = np.zeros(len(differences), np.float32)
    signed = np.zeros(differences.shape, np.float32)
    for row in np.tile(rng.permutation(np.flatnonzero(differences.any(axis=1))), SWEEPS):
        signs[row] = -1 if similarity[row] @ signed @ differences[row] > 0 else 1
        signed[row] = signs[row] * differences[row]
    # One fair coin for all rows gives each row even odds, whatever the search did.
    return np.where(signs == 0, rng.choice([-1, 1], len(signs)), signs * rng.choice([-1, 1]))


def choose(candidates: np.ndarray, points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each row, one of its (rows, STRATA, outputs) candidates, each with the same chance.

    The candidates are halved again and again, as in kernel thinning (arXiv 2105.05842).
    """
    distance = euclidean_distances(points.astype(np.float32))
    typical = float(np.median(distance[:50])) + 1e-6
    similarity = np.exp(np.maximum(distance * np.float32(-2.5 / typical), -30))
    np.fill_diagonal(similarity, 0)
    rows = np.arange(len(candidates))[:, None]
    kept = np.tile(np.arange(STRATA), (len(candidates), 1))
    for _ in range(HALVINGS):
        even, odd = kept[:, ::2], kept[:, 1::2]
        differences = (candidates[rows, even] - candidates[rows, odd]).mean(axis=1).astype(np.float32)
        kept = np.where(_opposing_signs(similarity, differences, rng)[:, None] > 0, even, odd)
    return kept[:, 0]
