"""A column as a row of pieces, which are halved again and again, and the scales on which it may be linear.

A piece is an atom, which is a category or a number that many people share, or else the range between two edges.
No edge is anybody's value.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

from tabfrontier.bench.tables.limits import ENOUGH_PEOPLE

Column = dict[str, Any]

MOST_ATOMS = 2_000
BIN_HALVINGS = 7
SCORE, RAW, LOG = range(3)
FAR = 1e9


class Cells(NamedTuple):
    """Values of one column, as the models read them."""

    pieces: np.ndarray
    bins: np.ndarray
    scaled: np.ndarray
    """(rows, scales), starting with the normal score."""


def _scores(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Normal scores of the edges between pieces, and the mean score within each piece."""
    edges = ndtri(np.cumsum(counts)[:-1] / counts.sum())
    density = np.pad(np.exp(-(edges**2) / 2) / np.sqrt(2 * np.pi), 1)
    return edges, -np.diff(density) * counts.sum() / counts


def _halvings(counts: np.ndarray) -> Column:
    """Each inner edge halves the pieces from `low` to `high` by mass. `next` is the edge on either side, or 0."""
    below = np.append(0, np.cumsum(counts))
    low, high, depth = np.zeros((3, len(counts)), int)
    following = np.zeros((len(counts), 2), int)

    def halve(first: int, last: int, level: int) -> int:
        if last - first < 2:
            return 0
        edge = first + 1 + int(np.abs(below[first + 1 : last] - (below[first] + below[last]) / 2).argmin())
        low[edge], high[edge], depth[edge] = first, last, level
        following[edge] = halve(first, edge, level + 1), halve(edge, last, level + 1)
        return edge

    root = halve(0, len(counts), 0)
    bins = np.cumsum((depth < BIN_HALVINGS) | (len(counts) < 256)) - 1
    return {"root": root, "low": low, "high": high, "depth": depth, "next": following, "bins": bins.astype(np.uint8)}


def describe_category(codes: np.ndarray, levels: int, others: np.ndarray) -> Column:
    """Categories are lined up along the axis on which the means of `others` differ most."""
    codes = codes.astype(int)
    counts = np.bincount(codes, minlength=levels).clip(1)
    order = np.arange(levels)
    if levels > 2 and others.size:
        sums = np.column_stack([np.bincount(codes, other, levels) for other in others.T])
        axis = np.linalg.svd(sums / np.sqrt(counts)[:, None], full_matrices=False)[2][0]
        order = np.argsort(sums @ axis * np.sign(axis[np.abs(axis).argmax()]) / (counts + 1), kind="stable")
    counts = counts[order]
    return {"atoms": order.astype(float), "counts": counts, "scores": _scores(counts)[1], **_halvings(counts)}


def _piece_starts(people: np.ndarray, is_atom: np.ndarray) -> np.ndarray:
    """The first distinct value of each piece. Only a range between two atoms may have few people."""
    # Narrow ranges would have bumps where the training rows happen to be. Only the tails need them.
    outside = np.minimum(people.cumsum(), people[::-1].cumsum()[::-1])
    shares = people / np.maximum(np.minimum(outside / 2, 0.8 * people.sum() ** 0.5), ENOUGH_PEOPLE)
    starts: list[int] = []
    runs = np.flatnonzero(np.append(True, is_atom[1:] | is_atom[:-1])).tolist()
    for first, last in zip(runs, [*runs[1:], len(people)], strict=True):
        reached = np.cumsum(shares[first:last])
        start, before = 0, 0.0
        starts.append(first)
        while (start := int(np.searchsorted(reached, before + 1)) + 1) < len(reached):
            if reached[-1] - (before := reached[start - 1]) < 1:
                break
            starts.append(first + start)
    # The few people beyond the outermost atom join it.
    enough = np.add.reduceat(people, starts) >= ENOUGH_PEOPLE
    if len(starts) > 2 and not enough[-1]:
        starts.pop()
    if len(starts) > 2 and not enough[0]:
        starts.pop(1)
    return np.array(starts)


def _edges(below: np.ndarray, above: np.ndarray, atoms: np.ndarray, precision: float) -> np.ndarray:
    """Between the value `below` and the one `above`: close to an atom, or a round number near the middle."""
    unit = 10 ** np.floor(np.log10((above - below) / 2))
    middle = np.round((below / 2 + above / 2) / unit) * unit
    left, right = atoms[:-1], atoms[1:]
    cases = [np.isnan(left) & np.isnan(right), np.isnan(right), np.isnan(left)]
    return np.select(cases, [middle, left + precision / 2, right - precision / 2], left / 2 + right / 2)


def _count_people(position: np.ndarray, people: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which distinct values are atoms, and how many people each has."""
    positions, person = np.divmod(np.unique(position * (people.max() + 1) + people), people.max() + 1)
    sharing = np.bincount(positions)
    is_atom = sharing >= max(ENOUGH_PEOPLE, len(people) / MOST_ATOMS)
    # A person with several values counts as a part of one at each, so that a range of five has five people.
    return is_atom, np.where(is_atom, sharing, np.bincount(positions, 1 / np.bincount(person)[person]) + 1e-9)


def _scales(values: np.ndarray, counts: np.ndarray, edges: np.ndarray, middles: np.ndarray) -> Column:
    """Normal scores are linear between knots: the `edges`, and the `middles` of the pieces that have one."""
    edge_scores, scores = _scores(counts)
    knots, first = np.unique(np.append(middles[~np.isnan(middles)], edges), return_index=True)
    knot_scores = np.append(scores[~np.isnan(middles)], edge_scores)[first]
    if len(knots) < 2:
        knot_scores = np.array([-1.0, 1.0])
        knots = values.mean() + knot_scores * max(values.std(), 1e-12 * abs(values.mean()), 1e-100)
    # Or an outlier could be read from the mean.
    values = values.clip(knots[0], knots[-1])
    centre, spread = values.mean(), values.std() or np.ptp(knots)
    scales = {"scores": scores, "knots": knots, "knot_scores": knot_scores, "centre": centre, "spread": spread}
    if len(counts) > 3 and knots[0] >= 0 and np.mean(((values - centre) / spread) ** 3) > 0.5:
        logs = np.arcsinh(values / (unit := knots[knots > 0][0]))
        scales["log"] = (unit, logs.mean(), logs.std() or 1.0)
    return scales


def describe_number(values: np.ndarray, people: np.ndarray) -> Column:
    distinct, position, rows = np.unique(values, return_inverse=True, return_counts=True)
    is_atom, sharing = _count_people(position, people)
    starts = _piece_starts(sharing, is_atom)
    counts, atoms = np.add.reduceat(rows, starts), np.fmax.reduceat(np.where(is_atom, distinct, np.nan), starts)
    precision = 10 ** np.floor(np.log10(np.diff(distinct).min(initial=np.ptp(distinct) or 1)) + 1e-6)
    edges = _edges(distinct[starts[1:] - 1], distinct[starts[1:]], atoms, precision)
    # The mean of an outermost range says how long that tail is.
    is_tail = np.isnan(atoms) & (np.add.reduceat(sharing, starts) >= ENOUGH_PEOPLE)
    is_tail[1:-1] = False
    middles = np.where(is_tail, np.add.reduceat(distinct * rows, starts) / counts, atoms)
    column = {"atoms": atoms, "counts": counts, "edges": edges}
    return column | _scales(values, counts, edges, middles) | _halvings(counts)


def _along(points: np.ndarray, known: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Linear between the known points, and on beyond both ends."""
    slopes = (values[[1, -1]] - values[[0, -2]]) / (known[[1, -1]] - known[[0, -2]])
    beyond = slopes[0] * np.minimum(points - known[0], 0) + slopes[1] * np.maximum(points - known[-1], 0)
    return np.interp(points, known, values) + beyond


def is_category(column: Column) -> bool:
    return "edges" not in column


def scale_count(column: Column) -> int:
    return 1 if is_category(column) or len(column["counts"]) == 2 else 2 + ("log" in column)


def to_scale(column: Column, scale: int, values: np.ndarray) -> np.ndarray:
    if scale == SCORE:
        return _along(values, column["knots"], column["knot_scores"])
    if scale == RAW:
        return (values - column["centre"]) / column["spread"]
    unit, centre, spread = column["log"]
    return (np.arcsinh(values / unit) - centre) / spread


def from_scale(column: Column, scale: int, scaled: np.ndarray) -> np.ndarray:
    if scale == SCORE:
        return _along(scaled, column["knot_scores"], column["knots"])
    if scale == RAW:
        return scaled * column["spread"] + column["centre"]
    unit, centre, spread = column["log"]
    return unit * np.sinh((scaled * spread + centre).clip(-300, 300))


def scaled_edges(column: Column, scale: int) -> np.ndarray:
    """With one more far out at each end."""
    return np.concatenate([[-FAR], to_scale(column, scale, column["edges"]), [FAR]])


def read(column: Column, values: np.ndarray) -> Cells:
    if is_category(column):
        pieces = np.argsort(column["atoms"])[values.astype(int)]
        scaled = column["scores"][pieces, None]
    else:
        pieces = np.searchsorted(column["edges"], values)
        scaled = np.column_stack([to_scale(column, scale, values) for scale in range(scale_count(column))])
        scaled[:, SCORE] = scaled[:, SCORE].clip(-4.5, 4.5)
    return Cells(pieces.astype(np.int16), column["bins"][pieces], scaled.clip(-30, 30).astype(np.float32))


def scores(table: Sequence[Column], values: np.ndarray) -> np.ndarray:
    """The normal score of every cell of some rows."""
    return np.array([read(*pair).scaled[:, SCORE] for pair in zip(table, values.T, strict=True)], float).T
