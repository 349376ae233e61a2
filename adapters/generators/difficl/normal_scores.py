"""The analytic encoder: each column becomes standardised normal scores, and tied values stay one atom."""

import numpy as np
from scipy.special import ndtri

from tabfrontier.adapters.generators.smoothing import is_worth_smoothing, smooth_quantiles

Scale = dict[str, np.ndarray]
"""A column's distinct `values` in the order of their `scores`, their `counts`, and which are `exact`."""

DRIFT_TOLERANCE = 1.0
"""In standard errors: how far a generated column's distribution may stray before its decoder corrects it."""


def _scale(column: np.ndarray, is_category: bool) -> tuple[Scale, np.ndarray]:
    values, position, counts = np.unique(column, return_inverse=True, return_counts=True)
    shares = counts / len(column)
    scores = ndtri(np.cumsum(shares) - shares / 2)
    scores -= shares @ scores
    scores /= max(np.sqrt(shares @ scores**2), 1e-9)
    return {"values": values, "scores": scores, "counts": counts, "exact": (counts > 1) | is_category}, scores[position]


def _category_order(codes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The codes that occur, along the axis on which the other columns' means differ most."""
    present, position, counts = np.unique(codes, return_inverse=True, return_counts=True)
    if len(present) < 3 or not others.shape[1]:
        return present
    sums = np.column_stack([np.bincount(position, column) for column in others.T])
    axis = np.linalg.svd(sums / np.sqrt(counts)[:, None], full_matrices=False)[2][0]
    axis *= np.sign(axis[np.abs(axis).argmax()])
    return present[np.argsort(sums @ axis / counts, kind="stable")]


def fit(values: np.ndarray, categorical: np.ndarray) -> tuple[list[Scale], np.ndarray]:
    """Each column's scale, and the rows' own latents as (rows, columns) float32."""
    scaled = [_scale(column, is_category) for column, is_category in zip(values.T, categorical, strict=True)]
    scales, latents = [scale for scale, _ in scaled], np.column_stack([scores for _, scores in scaled])
    # The second pass orders each category against the others' new orders.
    for column in np.tile(np.flatnonzero(categorical), 2):
        if len(scales[column]["values"]) < 3:
            continue
        codes = values[:, column].astype(int)
        order = _category_order(codes, np.delete(latents, column, axis=1))
        rank = np.zeros(codes.max() + 1)
        rank[order] = np.arange(len(order))
        scale, latents[:, column] = _scale(rank[codes], True)
        scales[column] = scale | {"values": order.astype(float)}
    return scales, latents.astype(np.float32)


def _edges(scale: Scale, latents: np.ndarray) -> np.ndarray:
    """Where one value gives way to the next: halfway, unless the shares would stray beyond sampling noise."""
    halfway = (scale["scores"][1:] + scale["scores"][:-1]) / 2
    shares, rows = np.cumsum(scale["counts"])[:-1] / scale["counts"].sum(), len(latents)
    slack = DRIFT_TOLERANCE * np.sqrt(shares * (1 - shares) * rows)
    ordered = np.concatenate([[-np.inf], np.sort(latents), [np.inf]])
    fewest, most = np.floor(shares * rows - slack).clip(0), np.ceil(shares * rows + slack).clip(None, rows)
    return np.maximum.accumulate(halfway.clip(ordered[fewest.astype(int)], ordered[most.astype(int) + 1]))


def _decode_column(scale: Scale, latents: np.ndarray) -> np.ndarray:
    if not scale["exact"].all() and is_worth_smoothing(scale["counts"]):
        moved, is_atom = smooth_quantiles(scale["values"], scale["scores"], scale["counts"])
        scale = scale | {"values": moved, "exact": is_atom}
    values, edges = scale["values"], _edges(scale, latents)
    position = np.searchsorted(edges, latents)
    if scale["exact"].all():
        return values[position]
    # A value that one row alone has is not handed out: it is spread halfway to its neighbours.
    ends = np.concatenate([[latents.min() - 0.1], edges, [latents.max() + 0.1]])
    along = (latents - ends[position]) / (ends[position + 1] - ends[position]).clip(1e-9)
    bounds = np.concatenate([values[:1], (values[1:] + values[:-1]) / 2, values[-1:]])
    spread = bounds[position] + along * (bounds[position + 1] - bounds[position])
    return np.where(scale["exact"][position], values[position], spread)


def decode(scales: list[Scale], latents: np.ndarray) -> np.ndarray:
    return np.column_stack([_decode_column(scale, column) for scale, column in zip(scales, latents.T, strict=True)])
