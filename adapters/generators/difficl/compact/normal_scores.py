"""The analytic encoder: each column becomes standardised normal scores, and tied values stay one atom."""

import numpy as np
import torch
from scipy.special import ndtri

from tabfrontier.adapters.generators.difficl.compact.shapes import ShapeReader, has_shape
from tabfrontier.adapters.generators.difficl.latents import Latents
from tabfrontier.adapters.generators.smoothing import is_worth_smoothing, smooth_quantiles
from tabfrontier.bench.tables.training_data import TrainingData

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


def _scores(scale: Scale, column: np.ndarray, is_category: bool) -> np.ndarray:
    if not is_category:
        return np.interp(column, scale["values"], scale["scores"])
    matches = column[:, None] == scale["values"]
    # A category that the context lacks is taken for its rarest one.
    return scale["scores"][np.where(matches.any(1), matches.argmax(1), scale["counts"].argmin())]


def apply(scales: list[Scale], values: np.ndarray, categorical: np.ndarray) -> np.ndarray:
    """The latents of other rows than those that made the scales. A gap stays a gap."""
    latents = np.column_stack([_scores(*each) for each in zip(scales, values.T, categorical, strict=True)])
    return np.where(np.isnan(values), np.nan, latents).astype(np.float32)


def invert(scales: list[Scale], latents: np.ndarray) -> np.ndarray:
    """The values of the very rows that made the scales."""
    pairs = zip(scales, latents.T, strict=True)
    return np.column_stack([each["values"][np.searchsorted(each["scores"].astype(np.float32), z)] for each, z in pairs])


def encode(data: TrainingData, context_rows: int, seed: int) -> Latents:
    """The scales know the context alone, as they do when rows are generated."""
    scales, context = fit(data.values[:context_rows], data.categorical)
    query = apply(scales, data.values[context_rows:], data.categorical)
    return Latents(torch.from_numpy(context)[..., None], torch.from_numpy(query)[..., None], list(range(len(scales))))


def _edges(scale: Scale, latents: np.ndarray, is_free: bool) -> np.ndarray:
    """Where one value gives way to the next: halfway, unless free rows' shares would stray beyond sampling noise."""
    halfway = (scale["scores"][1:] + scale["scores"][:-1]) / 2
    if not is_free:
        return halfway
    shares, rows = np.cumsum(scale["counts"])[:-1] / scale["counts"].sum(), len(latents)
    slack = DRIFT_TOLERANCE * np.sqrt(shares * (1 - shares) * rows)
    ordered = np.concatenate([[-np.inf], np.sort(latents), [np.inf]])
    fewest, most = np.floor(shares * rows - slack).clip(0), np.ceil(shares * rows + slack).clip(None, rows)
    return np.maximum.accumulate(halfway.clip(ordered[fewest.astype(int)], ordered[most.astype(int) + 1]))


def _shares_below(
    counts: np.ndarray, position: np.ndarray, latents: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """The rows that land on a value are spread evenly, in their order, over its share of the column."""
    landed = np.bincount(position, minlength=len(counts))
    within = latents.argsort().argsort() - (landed.cumsum() - landed)[position] + rng.random(len(latents))
    return ((counts.cumsum() - counts)[position] + counts[position] * within / landed[position]) / counts.sum()


def _decode_by_rule(scale: Scale, latents: np.ndarray, edges: np.ndarray) -> np.ndarray:
    if not scale["exact"].all() and is_worth_smoothing(scale["counts"]):
        moved, is_atom = smooth_quantiles(scale["values"], scale["scores"], scale["counts"])
        scale = scale | {"values": moved, "exact": is_atom}
    values, position = scale["values"], np.searchsorted(edges, latents)
    if scale["exact"].all():
        return values[position]
    # A value that one row alone has is not handed out: it is spread halfway to its neighbours.
    ends = np.concatenate([[latents.min() - 0.1], edges, [latents.max() + 0.1]])
    along = (latents - ends[position]) / (ends[position + 1] - ends[position]).clip(1e-9)
    bounds = np.concatenate([values[:1], (values[1:] + values[:-1]) / 2, values[-1:]])
    spread = bounds[position] + along * (bounds[position + 1] - bounds[position])
    return np.where(scale["exact"][position], values[position], spread)


def decode(
    scales: list[Scale], latents: np.ndarray, shapes: ShapeReader | None, rng: np.random.Generator, is_free: bool = True
) -> np.ndarray:
    """Rows that were drawn under a condition are not free: their columns need not be distributed as the context's."""
    columns = []
    for scale, column in zip(scales, latents.T, strict=True):
        edges = _edges(scale, column, is_free)
        if shapes is None or scale["exact"].all() or not has_shape(scale["counts"]):
            columns.append(_decode_by_rule(scale, column, edges))
        else:
            shares = _shares_below(scale["counts"], np.searchsorted(edges, column), column, rng)
            columns.append(shapes.quantiles(scale["values"], scale["counts"], shares))
    return np.column_stack(columns)
