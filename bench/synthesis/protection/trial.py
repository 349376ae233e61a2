"""Tells a generator that copies people from one whose rows come as near to strangers."""

import numpy as np

from tabfrontier.bench.metrics.near_rows import TOLERATED, NearRows
from tabfrontier.bench.plugins.generator_spec import GeneratorSpec
from tabfrontier.bench.synthesis.checkpoints import train
from tabfrontier.bench.synthesis.handling import Handling
from tabfrontier.bench.tables.table import Table

LEAST_PEOPLE, MOST_PEOPLE = 40, 20_000
TRIAL_ROWS = 3_000
LEAST_EXCESS = 0.012


def part_by_chance(spec: GeneratorSpec, step: int, handling: Handling, table: Table, seed: int) -> float:
    """How many of a generator's near rows strangers get too, from 0 to 1, when it learns from half of the people.

    The table alone cannot tell. With one row for each shop and week, no real row has a twin, and any good row is near.
    """
    people = table.person_of_row
    count = people.max() + 1
    half, place = min(count, MOST_PEOPLE) // 2, np.random.default_rng([seed, 6]).permutation(count)[people]
    members, strangers = table.take(place < half), table.take((half <= place) & (place < 2 * half))
    (checkpoint,) = train(spec.build(), members, [step], seed, handling)
    rows, searches = checkpoint.sample(TRIAL_ROWS, seed), [NearRows(members), NearRows(strangers)]
    limit = np.mean([search.limit for search in searches])
    near_members, near_strangers = (float(np.mean(search.ratios(rows) < limit)) for search in searches)
    # One person more or less is no excess.
    by_chance = max(TOLERATED * near_strangers, near_strangers + max(LEAST_EXCESS, 1.5 / half))
    return 1.0 if near_members <= by_chance else near_strangers / near_members
