"""Uniform numbers whose luck cancels between similar rows, while each row's own stays exactly uniform."""

import numpy as np

GOLDEN = (5**0.5 - 1) / 2
ROWS_A_GROUP = 12


def uniforms(expected: np.ndarray, bins: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Rows are lined up by what is `expected` of them and by their `bins`, and then dealt an even sequence."""
    rows = len(expected)
    keys = [expected] * 3 + [column + rng.random(rows) for column in bins.T[:5]] + [expected] * 4
    group, place = np.zeros(rows, int), np.zeros(rows, int)
    for key in keys[: (rows // ROWS_A_GROUP).bit_length()]:
        sizes = np.bincount(group)
        place[np.lexsort((key, group))] = np.arange(rows) - np.repeat(sizes.cumsum() - sizes, sizes)
        # Every other group runs backwards, so that the line does not jump.
        group = 2 * group + ((2 * place >= sizes[group]) ^ (group % 2 == 1))
    # At random within a group, or two columns that line the rows up alike would share their luck.
    place[np.lexsort((rng.random(rows), group))] = np.arange(rows)
    return (rng.random() + GOLDEN * place) % 1
