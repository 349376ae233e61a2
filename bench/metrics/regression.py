"""Would an analysis agree? The same regression on real and on synthetic rows, as synthpop compares them."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import qr
from scipy.special import expit

from tabfrontier.bench.metrics.features import Features
from tabfrontier.bench.tables.table import Table

MAX_ROWS, MAX_TERMS, ROWS_A_TERM = 20_000, 100, 5
NEWTON_STEPS = 25
RIDGE = 0.01
"""A prior with a standard deviation of 10, which keeps a fit finite where a class is separated or a term is absent."""


class Fit(NamedTuple):
    coefficients: np.ndarray
    errors: np.ndarray


def fit(design: np.ndarray, outcome: np.ndarray, logistic: bool, people: np.ndarray | None = None) -> Fit:
    """Least squares or logistic regression. With `people`, the errors allow for each person's repeated rows."""
    coefficients, prior = np.zeros(design.shape[1]), RIDGE * np.eye(design.shape[1])
    for _ in range(NEWTON_STEPS):
        mean = expit(design @ coefficients) if logistic else design @ coefficients
        weights = mean * (1 - mean) if logistic else np.ones(len(mean))
        covariance = np.linalg.inv(design.T * weights @ design + prior)
        step = covariance @ (design.T @ (outcome - mean) - RIDGE * coefficients)
        if np.abs(step).max() < 1e-6:
            break
        # A whole step can overshoot when classes are nearly separated.
        coefficients += step / max(1.0, np.abs(step).max() / 3) if logistic else step
    if people is not None:
        totals = np.zeros((people.max() + 1, design.shape[1]))
        np.add.at(totals, people, design * (outcome - mean)[:, None])
        covariance = covariance @ (totals.T @ totals + prior) @ covariance
    elif not logistic:
        covariance *= np.sum((outcome - mean) ** 2) / max(1, len(outcome) - len(coefficients))
    return Fit(coefficients, np.sqrt(np.diag(covariance)))


def interval_overlap(real: Fit, synthetic: np.ndarray) -> np.ndarray:
    """Karr et al.'s overlap of 95% intervals, floored at 0. As in synthpop, both have the real rows' width."""
    return np.maximum(0, 1 - np.abs(real.coefficients - synthetic) / (2 * 1.96 * np.maximum(real.errors, 1e-9)))


def _independent_terms(design: np.ndarray) -> np.ndarray:
    """Leaves out each term that those before it imply, such as a category's last indicator."""
    remainder = np.abs(np.diag(qr(design, mode="r")[0]))
    independent = np.flatnonzero(remainder > 1e-6 * np.sqrt(len(design)))
    return independent[: min(MAX_TERMS, len(design) // ROWS_A_TERM)]


def coefficient_overlap(train: Table, rows: Table, seed: int) -> float | None:
    """The mean overlap for the target on the other columns; for a category, its commonest class against the rest."""
    target, rng = train.target, np.random.default_rng(seed)
    assert target is not None
    train, rows = (each.take(~np.isnan(each.values[:, target])).at_most(MAX_ROWS, rng) for each in (train, rows))
    real, made = train.values[:, target], rows.values[:, target]
    if not len(real) or not real.std():
        return None
    if not len(made):
        return 0.0
    if train.is_classification:
        real, made = (values == np.bincount(real.astype(int)).argmax() for values in (real, made))
    else:
        real, made = ((values - real.mean()) / real.std() for values in (real, made))
    features = Features(train, leave_out=target)
    ours, theirs = (np.column_stack([np.ones(len(each)), features(each)[:, : 2 * MAX_TERMS]]) for each in (train, rows))
    if len(terms := _independent_terms(ours)) < 2:
        return None
    people = None if train.people is None else train.person_of_row
    real_fit = fit(ours[:, terms], real, train.is_classification, people)
    overlap = interval_overlap(real_fit, fit(theirs[:, terms], made, train.is_classification).coefficients)
    return float(overlap[1:].mean())
