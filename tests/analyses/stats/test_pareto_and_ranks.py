"""Frontiers and ranks, on known answers."""

import numpy as np
import pandas as pd
import pytest

from tabfrontier.analyses.stats.pareto import bootstrap_interval, dominates, hypervolume
from tabfrontier.analyses.stats.ranks import Ranking, rank


def test_hypervolume_is_the_dominated_area():
    assert hypervolume(np.array([[0.5, 0.8], [1.0, 0.4], [0.4, 0.4], [0.5, 0.8]])) == pytest.approx(
        0.5 * 0.8 + 0.5 * 0.4
    )
    assert hypervolume(np.array([[0.9, -3.0]])) == 0
    rng = np.random.default_rng(0)
    points, darts = rng.random((7, 2)), rng.random((200_000, 1, 2))
    assert hypervolume(points) == pytest.approx((darts <= points).all(axis=2).any(axis=1).mean(), abs=0.004)


def test_a_frontier_dominates_only_if_it_beats_every_point():
    ours = np.array([[0.9, 0.5], [0.5, 0.9]])
    assert dominates(ours, np.array([[0.9, 0.4], [0.4, 0.8]]))
    assert not dominates(ours, np.array([[0.9, 0.4], [0.6, 0.6]]))
    assert not dominates(ours, ours)


def test_the_bootstrap_interval_covers_the_truth_with_three_seeds():
    rng, levels = np.random.default_rng(0), np.linspace(0, 50, 14)[:, None]
    intervals = np.array([bootstrap_interval(levels + rng.normal(size=(14, 3))) for _ in range(300)])
    assert 0.9 < np.mean((intervals[:, 0] < 25) & (intervals[:, 1] > 25)) < 0.98
    assert np.isnan(bootstrap_interval(levels)).all()


def test_the_critical_difference_is_demsars():
    ranking = rank(pd.DataFrame(np.tile([3, 4, 1, 2], (14, 1)), columns=list("abcd")))
    assert ranking.means.to_dict() == {"b": 1, "a": 2, "d": 3, "c": 4}
    assert ranking.critical_difference == pytest.approx(1.25, abs=0.005)  # His section 3.2.2: 4 methods, 14 datasets.
    assert ranking.groups == [(0, 1), (1, 2), (2, 3)]
    assert Ranking(pd.Series([1, 1.2, 1.4, 5]), 1.0, 0.001).groups == [(0, 2)]
    assert Ranking(pd.Series([1, 2, 4]), 2.5, 0.2).groups == [(0, 2)]
