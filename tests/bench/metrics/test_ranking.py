"""The criterion that ranks generators, against known answers and against the tricks."""

import numpy as np
import pytest
from invented import curved, table

from tabfrontier.bench.metrics.learners import xgboost
from tabfrontier.bench.metrics.quality import combine
from tabfrontier.bench.metrics.resemblance import trend
from tabfrontier.bench.metrics.scorer import Scorer
from tabfrontier.bench.metrics.utility import Predictor
from tabfrontier.bench.plugins.generator_spec import resolve
from tabfrontier.bench.synthesis.checkpoints import train

REAL = {"xgboost_real": 0.9, "xgboost_chance": 0.5, "whole_table_skill_real": 2.0}


@pytest.mark.parametrize(
    ("xgboost", "skill", "detection", "real", "quality"),
    [
        (0.8, 1.0, 0.8, {}, (0.75 + 0.5 + 0.4) / 3),
        (1.0, 3.0, 0.4, {}, 1),
        (0.3, 0.0, 1.0, {}, 0),
        (0.8, 1.0, 0.8, {"xgboost_real": 0.51}, (0.5 + 0.4) / 2),
        (0.8, 1.0, 0.8, {"whole_table_skill_real": 0.01}, (0.75 + 0.4) / 2),
    ],
)
def test_quality_is_the_mean_of_the_capped_parts_that_are_defined(xgboost, skill, detection, real, quality):
    made = {"xgboost": xgboost, "whole_table_skill": skill, "strong_detection_auc": detection}
    assert combine(made, REAL | real)["quality"] == pytest.approx(quality)


def test_what_cannot_be_measured_is_a_gap():
    x = np.arange(40.0)
    assert np.isnan(trend(table(x), table(x)))
    rows = table(x, x > 5, categorical=[1], target=1)
    assert np.isnan(Predictor(xgboost, rows, 1, 0).score(rows.take(slice(10, None))))


def test_no_control_beats_an_honest_generator():
    scorer = Scorer(real := curved(500, 0), curved(500, 1), None, 0)

    def overall(name, step=0):
        rows = train(resolve(name).build(), real, [step], 0)[0].sample(1000, 0)
        return scorer.for_choosing(rows).validation["overall"]

    assert [overall(name) for name in ("copy", "smote", "near-copy")] == [0, 0, 0]
    assert overall("marginals") < overall("relabel") < overall("boosted", 100) - 0.1
