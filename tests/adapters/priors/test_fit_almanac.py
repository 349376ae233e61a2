"""The script that fits the almanac's odds, on a question whose right answer is known."""

import runpy

import numpy as np
import pytest
from places import ROOT

from tabfrontier.adapters.priors.almanac.luck import Luck


def test_one_step_moves_the_odds_towards_real_tables_and_leaves_other_questions_alone():
    script, rng = runpy.run_path(str(ROOT / "scripts" / "fit_almanac.py")), np.random.default_rng(0)
    tables = [Luck(rng, {}, ("always",)) for _ in range(1_500)]
    drawn = np.array([[luck.happens("coin: seen", 0.5), luck.happens("coin: unseen", 0.5)] for luck in tables], float)
    real = (np.arange(1_500) % 4 > 0)[:, None].astype(float)
    rewards, auc = script["realness"](real, drawn[:, :1], len(drawn))
    steps = script["steps"]([script["surprises"](luck.decisions) for luck in tables], rewards)
    seen, unseen = (steps[name, "always", 1] - steps[name, "always", 0] for name in ("coin: seen", "coin: unseen"))
    assert auc == pytest.approx(0.625, abs=0.03)
    # Real odds are 3 to 1. The ridge holds the step back by the share that it has of all the information.
    information = 1.25**2 * len(tables) / 2
    assert seen == pytest.approx(script["STEP"] * np.log(3) * information / (information + script["RIDGE"]), rel=0.15)
    assert abs(unseen) < 0.05
