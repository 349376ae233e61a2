"""Learns from other tables what shape a column of numbers has, given a few of its values.

Each distinct value owns the stretch that reaches halfway to its neighbours, in five pieces: two below it, the
value itself, and two above. The network says how likely a new row is to fall into each.
"""

from typing import NamedTuple

import numpy as np
import torch
from scipy.ndimage import median_filter
from scipy.special import ndtri, softmax
from torch import Tensor, nn

from tabfrontier.adapters.generators.smoothing import MOST_ROWS

PIECES, ITSELF = 5, 2
WINDOWS = 2 ** np.arange(8)
FEATURES = 4 * len(WINDOWS) + 17
IMPOSSIBLE = -1e4
LEAST_VALUES = 6
CHASM = 15
"""Chance all but never makes a gap this many times as wide as those around it."""


def has_shape(counts: np.ndarray) -> bool:
    """Whether a column whose distinct values occur this often can be expected to have others."""
    return bool(len(counts) >= LEAST_VALUES and counts.sum() <= MOST_ROWS and (counts == 1).mean() > 0.05)


def _edges(values: np.ndarray) -> np.ndarray:
    """(values, PIECES + 1). No piece reaches beyond the least or the greatest value."""
    gaps = np.diff(values, prepend=values[0], append=values[-1])[:, None]
    return values[:, None] + np.hstack([gaps[:-1] * [-0.5, -0.25, 0], gaps[1:] * [0, 0.25, 0.5]])


def _log_normal_density(points: np.ndarray, counts: np.ndarray) -> np.ndarray:
    centred = points - np.average(points, weights=counts)
    variance = np.average(centred**2, weights=counts) + 1e-300
    return -(centred**2 / variance + np.log(2 * np.pi * variance)) / 2


def describe(values: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Features of each sorted distinct value, and the logits of its pieces by a plain local density."""
    is_zero, whole = values == 0, values / max(np.diff(values).min(), np.ptp(values) * 1e-200)
    values = (values - values[0]) / (values[-1] - values[0])
    rows, place, total = counts.sum(), np.arange(len(values))[:, None], np.append(0, counts.cumsum())
    low, high = (place - WINDOWS).clip(0), (place + WINDOWS).clip(None, len(values) - 1)
    spacing = np.log((values[high] - values[low]) / (high - low) + 1e-15)
    usual, unit = spacing[:, 2:3], np.log(np.diff(values).min() + 1e-15)
    one_sided = [
        np.where(end == place, spacing, np.log(abs(values[end] - values[place]) / abs(end - place).clip(1) + 1e-15))
        for end in (low, high)
    ]
    crowding = np.log((total[high + 1] - total[low] - counts[:, None]) / (high - low))
    singles = np.append(0, (counts == 1).cumsum())
    score, shifted = ndtri((total[1:] - counts / 2) / rows), values + np.median(values) / 5 + 1e-9
    log_rows = np.log(rows) + usual[:, 0]
    own = [
        *(np.log(counts), counts == 1, counts == 2, is_zero, place[:, 0] == 0, place[:, 0] == len(values) - 1),
        *(np.abs(whole / every - np.round(whole / every)) < 1e-4 for every in (1, 5, 10)),
        *(np.log1p(each[:, 0].clip(unit) - unit) for each in one_sided),
        score,
        np.arcsinh(_log_normal_density(values, counts) + log_rows),
        np.arcsinh(_log_normal_density(np.log(shifted), counts) - np.log(shifted) + log_rows),
        np.log1p((usual[:, 0] - unit).clip(0)),
        np.full(len(values), np.log(min(rows, 2_000) / 200)),
        np.full(len(values), np.log(len(values) / rows)),
    ]
    windows = [*(np.arcsinh(each - usual) for each in one_sided), crowding, (singles[high + 1] - singles[low])]
    windows[-1] = windows[-1] / (high - low + 1)
    widths = np.diff(_edges(values), axis=1)
    logits = np.where(widths > 0, np.log(widths + 1e-300) - usual, IMPOSSIBLE)
    # A value that one row alone has is not handed out.
    logits[:, ITSELF] = np.where(counts > 1, np.log(counts), IMPOSSIBLE)
    return np.column_stack([*windows, *own]).astype(np.float32), logits.astype(np.float32)


def _without_bridges(chances: np.ndarray, values: np.ndarray, rows: int) -> np.ndarray:
    """The gap between two clusters gets no more than one row's share."""
    gaps, chances = np.diff(values), chances.reshape(-1, PIECES).copy()
    sides = chances[:-1, ITSELF + 1 :], chances[1:, :ITSELF]
    in_rows = rows * (sides[0] + sides[1]).sum(1)
    excess = np.where(gaps > CHASM * median_filter(gaps, 9, mode="mirror"), in_rows.clip(1), 1)
    for side in sides:
        side /= excess[:, None]
    return chances.ravel()


class Lesson(NamedTuple):
    """One column's description, and where its unseen values fell."""

    features: np.ndarray
    logits: np.ndarray
    shares: np.ndarray


def lesson(seen: np.ndarray, unseen: np.ndarray) -> Lesson | None:
    values, counts = np.unique(seen, return_counts=True)
    unseen = unseen[(unseen >= values[0]) & (unseen <= values[-1])]
    if not (has_shape(counts) and len(unseen)):
        return None
    features, logits = describe(values, counts)
    edges, owner = _edges(values), np.searchsorted((values[1:] + values[:-1]) / 2, unseen)
    piece = np.where(unseen == values[owner], ITSELF, (unseen[:, None] > edges[owner, 1:-1]).sum(1))
    shares = np.bincount(owner * PIECES + piece, minlength=logits.size).reshape(logits.shape) / len(unseen)
    # A repeat of a single row's value counts for the narrower piece beside it, which rounding brings back to it.
    single = np.flatnonzero(counts == 1)
    below, above = logits[single, ITSELF - 1], logits[single, ITSELF + 1]
    is_below = (above == IMPOSSIBLE) | ((below != IMPOSSIBLE) & (below < above))
    shares[single, np.where(is_below, ITSELF - 1, ITSELF + 1)] += shares[single, ITSELF]
    return Lesson(features, logits, np.where(logits == IMPOSSIBLE, 0, shares).astype(np.float32))


class ShapeReader(nn.Sequential):
    def __init__(self, width: int) -> None:
        out = nn.Linear(width, PIECES)
        hidden = (nn.Linear(FEATURES, width), nn.Linear(width, width), nn.Linear(width, width))
        super().__init__(*(layer for linear in hidden for layer in (linear, nn.SiLU())), out)
        nn.init.zeros_(out.weight)
        nn.init.zeros_(out.bias)

    def loss(self, features: Tensor, logits: Tensor, shares: Tensor) -> Tensor:
        """For padded lessons: how many nats a value the network loses to the plain density. Lower is better."""
        learned, plain = (each.flatten(1).log_softmax(1) for each in (logits + self(features), logits))
        return (shares.flatten(1) * (plain - learned)).sum(1).mean()

    @torch.no_grad()
    def quantiles(self, values: np.ndarray, counts: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """The values below which these `shares` of new rows are expected."""
        features, logits = describe(values, counts)
        moved = self(torch.from_numpy(features).to(next(self.parameters()).device)).cpu().numpy()
        chances = _without_bridges(softmax((logits + moved).astype(float)), values, counts.sum())
        # A value that many rows have keeps exactly its rows, because other columns may depend on it.
        observed = np.outer(counts, np.arange(PIECES) == ITSELF).ravel()
        is_kept = observed >= max(10, 0.1 * counts.sum())
        run = np.cumsum(is_kept | np.roll(is_kept, 1))
        chances *= (np.bincount(run, observed) / (np.bincount(run, chances) + 1e-300))[run] / counts.sum()
        edges, ends = _edges(values), chances.cumsum()
        piece = np.searchsorted(ends, shares * ends[-1])
        along = 1 - (ends[piece] - shares * ends[-1]) / (chances[piece] + 1e-300)
        return edges[:, :-1].ravel()[piece] + along.clip(0, 1) * np.diff(edges, axis=1).ravel()[piece]
