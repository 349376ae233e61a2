"""The structure features: what cannot change them, and tables whose structure is known."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import stats

from tabfrontier.bench.priors.discriminator import discriminate
from tabfrontier.bench.priors.feature_sets import Cloud
from tabfrontier.bench.priors.samples import sample_corpus
from tabfrontier.bench.priors.structure import row_pairs
from tabfrontier.bench.priors.structure.catalogue import STRUCTURE
from tabfrontier.bench.priors.structure.features import structure
from tabfrontier.bench.priors.structure.ranks import Ranks
from tabfrontier.bench.tables.table import Table

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def made(numbers=(), labels=()):
    values = np.column_stack([*numbers, *labels]).astype(float)
    kinds = [None] * len(numbers) + [tuple(map(str, range(int(np.nanmax(each)) + 1))) for each in labels]
    return Table(values, tuple(map(str, range(len(kinds)))), tuple(kinds))


def features(numbers=(), labels=()):
    return dict(zip(STRUCTURE, structure(made(numbers, labels))[0], strict=True))


def tangled(rows, columns, rng):
    hidden, group = rng.normal(size=rows), rng.integers(12, size=rows)
    numbers = [
        lambda: hidden + rng.normal(size=rows),
        lambda: np.round(hidden**2 + rng.normal(size=rows) * (1 + group / 6)),
        lambda: rng.normal(size=12)[group],
        lambda: np.where(hidden > 1, np.nan, hidden * rng.normal(size=rows)),
    ]
    labels = [group, group % 2, np.where(rng.random(rows) < 0.2, np.nan, np.digitize(hidden, [-1, 0, 0.5]))]
    return made([numbers[index % 4]() for index in range(columns - 3)], labels)


def disguised(table, rng):
    """Each column is bent, reversed or relabelled, and rows and columns are shuffled."""
    values = table.values.copy()
    for column, is_label in zip(values.T, table.categorical, strict=True):
        distinct, codes = np.unique(column[known := ~np.isnan(column)], return_inverse=True)
        bent = rng.lognormal(0, 2, len(distinct)).cumsum() * rng.choice([-1, 1])
        column[known] = (rng.permutation(len(distinct)) if is_label else bent)[codes]
    order = rng.permutation(values.shape[1])
    return replace(table, values=rng.permutation(values)[:, order], labels=tuple(table.labels[i] for i in order))


@pytest.mark.parametrize("shape", [(12, 4), (40, 7), (200, 7), (256, 5), (1500, 4), (1500, 7), (90, 40), (400, 30)])
def test_monotone_maps_relabelling_and_order_change_nothing(shape):
    rng = np.random.default_rng(shape)
    table = tangled(*shape, rng)
    for _ in range(2):
        np.testing.assert_allclose(structure(disguised(table, rng)), structure(table), atol=1.1e-4)


def test_independent_columns_look_alike_whatever_their_shapes():
    rng = np.random.default_rng(0)
    plain = [made(rng.normal(size=(7, 200))) for _ in range(8)]
    odd = [replace(each := tangled(200, 7, rng), values=rng.permuted(each.values, axis=0)) for _ in range(8)]
    nothing = 1.0 * (np.array(STRUCTURE) == "lone_columns")
    for tables in (plain, odd):
        assert np.median([structure(each)[0] for each in tables], axis=0) == pytest.approx(nothing, abs=0.15)


X, Y, Z, NOISE = np.random.default_rng(1).normal(size=(4, 256))
GROUP, OTHER = np.divmod(np.arange(256), 16)
MEANS = np.random.default_rng(2).normal(size=(2, 16))


@pytest.mark.parametrize(
    ("name", "least", "table"),
    [
        ("curve_most", 0.6, ([X, X**2 + NOISE / 4], [])),
        ("turning_pairs", 0.5, ([X, X**2 + NOISE / 4], [])),
        ("spread_most", 0.4, ([X, Y * np.exp(X)], [])),
        ("interaction_most", 0.5, ([X, Y, X * Y + NOISE / 4], [])),
        ("interaction_most", 0.5, ([X, np.where(GROUP % 3, X, -2 * X) + NOISE / 4], [GROUP % 3])),
        ("neighbour_on_labels", 0.6, ([], [GROUP % 4, OTHER % 4, (GROUP + OTHER) % 4])),
        ("revealed_most", 0.6, ([X, Y, X + Y + NOISE / 8], [])),
        ("combined_columns", 1, ([X, Y, X + Y], [])),
        ("opposed_triangles", 1, ([X - Y, Y - Z, Z - X], [])),
        ("clumping_most", 0.4, (MEANS[:, GROUP] + np.array([X, Y]) / 100, [])),
        ("looked_up_columns", 0.5, ([MEANS[0, GROUP // 2]], [GROUP])),
        ("one_to_one_columns", 1, ([MEANS[0, GROUP]], [GROUP])),
        ("crossed_columns", 1, ([OTHER], [GROUP])),
        ("labels_with_labels", 0.4, ([], [GROUP, GROUP // 4])),
        ("group_effect", 0.7, ([MEANS[0, GROUP] + NOISE / 4], [GROUP])),
        ("gaps_together", 0.99, (np.where(Z > 0, np.nan, [X, Y]), [])),
        ("gaps_foretold", 0.8, ([X, np.where(X > 0, np.nan, Y)], [])),
        ("repeated_rows", 0.95, (np.tile([X[:128], Y[:128]], 2), [])),
        ("repeated_cells", 0.3, ([*np.tile([X[:128], Y[:128]], 2), Z], [])),
    ],
)
def test_each_kind_of_structure_shows_and_a_gaussian_copula_has_none_of_it(name, least, table):
    assert features(*table)[name] >= least
    assert features([np.where(NOISE > 1, np.nan, X + Y), np.exp(X + Z)])[name] < 0.1


def test_a_chain_is_screened_by_its_middle_and_a_common_factor_is_not():
    assert features([X + Y / 2, X, X + Z / 2])["screened_pairs"] == pytest.approx(1 / 3, abs=1e-3)
    assert features([X + Y, X + Z, X + NOISE])["screened_pairs"] == 0


def test_monotone_dependence_is_the_correlation_of_normal_scores():
    scores = stats.norm.ppf((stats.rankdata([X, X + Y / 2], axis=1) - 0.5) / 256)
    assert features([X, np.exp(X + Y / 2)])["monotone_most"] == pytest.approx(np.corrcoef(scores)[0, 1], abs=0.005)


def test_association_equals_the_textbook_distance_correlation():
    def centred(apart):
        rows, sums = len(apart), apart.sum(axis=1)
        found = apart - (sums[:, None] + sums) / (rows - 2) + sums.sum() / (rows - 1) / (rows - 2)
        return found[~np.eye(rows, dtype=bool)]

    ranks, labels = stats.rankdata(X[:60] + GROUP[:60]), GROUP[:60]
    a, b = centred(np.abs(ranks[:, None] - ranks)), centred(1.0 * (labels[:, None] != labels))
    found = row_pairs.association(row_pairs.distances(Ranks.of(made([ranks], [labels]))))
    assert found[0, 1] == pytest.approx(a @ b / np.sqrt((a @ a) * (b @ b)))


CELLS = st.sampled_from([0, 0, 1, 2, 3, np.nan, 1e308])


@settings(max_examples=40)
@given(arrays(float, array_shapes(min_dims=2, max_dims=2, min_side=4, max_side=14), elements=CELLS, fill=st.nothing()))
def test_any_table_has_finite_features_or_none(values):
    assert np.isfinite(structure(made(np.tile(values.T[:2], 2), np.tile(values.T[2:] > 0, 2) * 2))).all()


def test_a_table_needs_two_columns_that_could_depend_on_each_other():
    assert len(structure(made([X, np.ones(256), np.full(256, np.nan)], [np.arange(256)]))) == 0
    assert len(structure(made([np.ones(300), np.ones(300)]))) == 0
    assert len(structure(made([X[:9], Y[:9]]))) == 0


def test_two_halves_of_real_tables_cannot_be_told_apart_and_two_corpora_can():
    rng = np.random.default_rng(0)
    web, curated = (
        Cloud(sample_corpus(name, name, 1000, 0, with_structure=True).signatures, "structure")
        for name in ("web", "curated")
    )
    halves = [discriminate(*np.split(web.draw(600, rng), 2), rng)[0] for _ in range(4)]
    assert np.mean(halves) == pytest.approx(0.5, abs=0.06)
    assert discriminate(web.draw(200, rng), curated.draw(200, rng), rng)[0] > 0.75
