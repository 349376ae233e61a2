"""The almanac prior: its odds, the relations that its columns must keep, and its options."""

import numpy as np
import pandas as pd
import pytest

from tabfrontier.adapters.priors.almanac import layouts, origins
from tabfrontier.adapters.priors.almanac.luck import Luck
from tabfrontier.adapters.priors.almanac.options import SPACE, tilts_with
from tabfrontier.adapters.priors.almanac.priors import almanac, make_table
from tabfrontier.adapters.priors.almanac.sheet import Column
from tabfrontier.bench.plugins.prior_spec import resolve_prior
from tabfrontier.bench.priors.draws import plan_draws
from tabfrontier.bench.support.errors import InputError


def luck_of(seed, tilts=None, circumstances=("always",)):
    return Luck(np.random.default_rng(seed), tilts or {}, circumstances)


def test_tilts_multiply_the_odds_in_their_own_circumstances_and_habits_keep_the_share():
    tilts = {"coin: heads": {"always": [0, np.log(2)], "panel": [0, np.log(3)], "survey": [0, 9]}}
    tables = [luck_of(seed, tilts, ("always", "panel")) for seed in range(1_500)]
    heads = np.array([[luck.happens("coin: heads", 0.2) for _ in range(4)] for luck in tables])
    assert tables[0].decisions[0].chances == pytest.approx([0.4, 0.6])
    assert heads.mean(axis=0) == pytest.approx([0.6] * 4, abs=0.04)
    # In a Pólya urn of variety v, two answers are correlated by 1 / (1 + v).
    expected = (1 / 1.7 + 2 / 4 + 1 / 31) / 4
    assert np.corrcoef(heads.T)[np.triu_indices(4, 1)].mean() == pytest.approx(expected, abs=0.04)


@pytest.mark.parametrize("seed", range(10))
def test_a_panel_has_no_unit_twice_at_one_time_and_an_experiment_is_balanced(seed):
    unit, time = layouts.panel(luck_of(seed), 600).columns
    assert len(set(zip(unit.cells, time.cells, strict=True))) == 600
    factors = pd.DataFrame([each.cells for each in layouts.experiment(luck_of(seed), 120).columns]).T
    assert np.ptp(factors.value_counts()) <= 1


def sheet_with(seed, *columns):
    sheet = layouts.survey(luck_of(seed), 200)
    sheet.layout, sheet.hidden, sheet.columns = "survey", [sheet.vary()], list(columns)
    return sheet


@pytest.mark.parametrize("seed", range(10))
def test_derived_columns_keep_their_rules_in_every_row(seed):
    group, whole = Column(np.arange(200.0) % 5, is_text=True), Column(np.arange(200.0))
    fact = origins.looked_up(sheet_with(seed, group, whole))
    assert set(pd.Series(fact.cells).groupby(group.cells).nunique()) == {1}
    part = origins.part(sheet_with(seed, group, whole)).cells
    assert (part >= 0).all() and (part <= whole.cells).all() and part.any()
    family = [origins.indicator(sheet_with(seed, group, whole))]
    while family[-1].another:
        family.append(family[-1].another())
    assert len(family) == 5 and (sum(each.cells for each in family) == 1).all()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("shape", "count"), [((10, 2), 150), ((10, 30), 30), ((150, 8), 100), ((5_000, 60), 2)])
def test_any_shape_gives_a_valid_table_of_exactly_that_shape(shape, count):
    for seed in range(count):
        table = almanac(*shape, np.random.default_rng(seed))
        assert table.values.shape == shape and not np.isinf(table.values).any()
        for cells, levels in zip(table.values.T, table.levels, strict=True):
            assert not levels or set(cells[~np.isnan(cells)]) == set(range(levels))


def test_every_question_has_fitted_odds():
    tables = (make_table(60, 12, np.random.default_rng(seed), tilts_with()) for seed in range(50))
    assert {decision.question for _, luck in tables for decision in luck.decisions} <= set(tilts_with())


def drawn(count=40, **options):
    return [draw.table() for draw in plan_draws(resolve_prior("almanac", options), count, 0, [(100, 6)])]


def test_options_do_what_they_say():
    def dependence(tables):
        return np.nanmean([pd.DataFrame(each.values).corr("spearman").abs() for each in tables])

    assert dependence(drawn(noise=-10)) > dependence(drawn(noise=10)) + 0.04
    with_gaps = [sum(np.isnan(each.values).any() for each in drawn(gaps=amount)) for amount in (-10, 10)]
    assert with_gaps[0] < 8 and with_gaps[1] > 24
    digests = {tuple(each.digest() for each in drawn(6, **{name: 5})) for name in SPACE}
    assert len(digests) == len(SPACE)


@pytest.mark.parametrize("options", [{"noise": 99}, {"noise": "loud"}, {"noise": float("nan")}, {"depth": 1}])
def test_a_bad_option_is_refused_by_name(options):
    with pytest.raises(InputError, match=next(iter(options))):
        resolve_prior("almanac", options)
