"""The `structure` features. Independent columns have nearly the same ones, whatever their shapes.

No monotone map or relabelling of a column changes them, nor does the order of rows or columns.
"""

import numpy as np

from tabfrontier.bench.priors.structure import row_pairs
from tabfrontier.bench.priors.structure.catalogue import STRUCTURE
from tabfrontier.bench.priors.structure.ranks import Ranks
from tabfrontier.bench.priors.structure.scores import Groups, Scores, conditionals, gaps, lines
from tabfrontier.bench.tables.table import Table

LEAST_ROWS, DIGITS = 10, 4


def structure(table: Table) -> np.ndarray:
    """One row, as in `STRUCTURE`. There is none for a table without two columns that vary, or with too few rows."""
    if len(table) < LEAST_ROWS or len((ranks := Ranks.of(table)).centred) < 2:
        return np.empty((0, len(STRUCTURE)))
    apart, scores = row_pairs.distances(ranks), Scores.of(ranks)
    planes, groupings = scores.planes(), list(map(Groups, ranks.centred, ranks.is_ordered))
    found = {
        **row_pairs.dependence(ranks, apart),
        **row_pairs.lookups(ranks, apart),
        **row_pairs.clumps(ranks, apart, scores.correlations),
        **row_pairs.neighbours(ranks, apart, planes),
        **row_pairs.repeats(ranks),
        **lines(scores, planes),
        **conditionals(ranks, scores, groupings),
        **gaps(ranks, groupings),
    }
    return np.round([[found[name] for name in STRUCTURE]], DIGITS) + 0.0
