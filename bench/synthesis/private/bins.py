"""Finds where a column's numbers lie from noisy counts alone, and cuts them into bins of about equal weight.

Numbers are counted in ticks, the column's smallest step. The tick t takes up the stretch from t to t + 1.
"""

from dataclasses import dataclass

import numpy as np

from tabfrontier.bench.synthesis.private.budget import Budget, Noisy

_POWERS = 10.0 ** np.arange(21)
MAGNITUDES = np.concatenate([1 - _POWERS[::-1], _POWERS])
"""Landmarks for a number of unknown size. Zero has a stretch of its own."""
LOCATE_SHARE, ZOOM_SHARE, SHAPE_SHARE = 0.12, 0.11, 0.06
"""Shares of one column's part of the budget."""
MOST_ZOOMS = 4
MOST_BINS, MOST_PARTS = 24, 48
"""The generator sees bins. The shape within them is measured in parts."""


@dataclass(frozen=True)
class Density:
    knots: np.ndarray
    below: np.ndarray
    """The share of rows below each knot. Between knots they are spread evenly."""

    @classmethod
    def of(cls, knots: np.ndarray, weights: np.ndarray) -> "Density":
        """With these weights between the knots, less the empty stretches at both ends."""
        first, last = np.flatnonzero(weights > 0)[[0, -1]]
        # A trace everywhere keeps the shares rising, so that they can be inverted.
        below = np.cumsum([0, *np.maximum(weights[first : last + 1], 1e-9 * weights.max())])
        return cls(knots[first : last + 2], below / below[-1])

    @property
    def width(self) -> float:
        return self.knots[-1] - self.knots[0]

    def share_below(self, ticks: np.ndarray) -> np.ndarray:
        return np.interp(ticks, self.knots, self.below)

    def tick_at(self, shares: np.ndarray) -> np.ndarray:
        return np.floor(np.interp(shares, self.below, self.knots))

    def edges(self, bins: int) -> np.ndarray:
        """Of about `bins` bins. A tick that holds many rows gets its own, as does each of a few ticks."""
        low, high = self.knots[[0, -1]]
        if high - low <= 2 * bins:
            return np.arange(low, high + 1)
        cuts, repeats = np.unique(self.tick_at(np.arange(1, bins) / bins), return_counts=True)
        return np.unique([low, *cuts, *(cuts[repeats > 1] + 1), high])

    def fitted_to(self, edges: np.ndarray, noisy: Noisy, rows: float) -> "Density":
        """Between `edges` only, with each count trusted as far as it can be told from the noise."""
        knots = np.union1d(self.knots.clip(edges[0], edges[-1]), edges)
        shares = np.maximum(np.diff(self.share_below(edges)), 1e-15)
        expected = shares / shares.sum() * max(rows, 1)
        doubt = np.maximum(expected / 2, noisy.counts - 2 * noisy.deviation) ** 2
        weights = expected + (noisy.counts - expected) * doubt / (doubt + noisy.deviation**2)
        scale = np.maximum(weights, 1e-3) / shares
        return Density.of(knots, np.diff(self.share_below(knots)) * scale[_bin_of(knots[:-1], edges)])


@dataclass(frozen=True)
class Bins:
    tick: float
    edges: np.ndarray
    density: Density

    def __len__(self) -> int:
        return len(self.edges) - 1

    def codes(self, values: np.ndarray) -> np.ndarray:
        """A value beyond the ends counts in the nearest bin."""
        return _bin_of(ticks_of(values, self.tick), self.edges)

    def draw(self, codes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        shares = self.density.share_below(self.edges)
        ticks = self.density.tick_at(rng.uniform(shares[codes], shares[codes + 1]))
        return ticks.clip(self.edges[codes], self.edges[codes + 1] - 1) * self.tick

    def to_plain(self) -> tuple[float, np.ndarray, np.ndarray, np.ndarray]:
        return self.tick, self.edges, self.density.knots, self.density.below

    @classmethod
    def from_plain(cls, plain: tuple[float, np.ndarray, np.ndarray, np.ndarray]) -> "Bins":
        tick, edges, knots, below = plain
        return cls(tick, edges, Density(knots, below))


def ticks_of(values: np.ndarray, tick: float) -> np.ndarray:
    # Without the limit, a huge value would raise a warning about overflow.
    return np.round(np.clip(values, -1e100, 1e100) / tick)


def _bin_of(ticks: np.ndarray, edges: np.ndarray) -> np.ndarray:
    return np.searchsorted(edges[1:-1], ticks, side="right")


def find_bins(
    values: np.ndarray,
    tick: float,
    bounds: tuple[float, float] | None,
    rows: float,
    budget: Budget,
    part: float,
    landmarks: np.ndarray = MAGNITUDES,
) -> Bins | None:
    """None if there are no `bounds` and too few values to find any.

    `rows` is the noisy number of values, and `part` is this column's share of the budget.
    """
    ticks = ticks_of(values, tick)
    if bounds:
        low = np.ceil(round(bounds[0] / tick, 3))
        high = max(low, np.floor(round(bounds[1] / tick, 3)))
        landmarks = np.unique([low, *landmarks.clip(low, high + 1), high + 1])
    density = _locate(ticks, landmarks, rows, budget, LOCATE_SHARE * part)
    if density is None and bounds:
        density = Density.of(landmarks[[0, -1]], np.ones(1))
    if density is None:
        return None
    for _ in range(MOST_ZOOMS):
        wider, density = density, _zoom(density, ticks, rows, budget, ZOOM_SHARE * part)
        if density.width <= 2 or np.ptp(density.tick_at(np.array([0.1, 0.9]))) > wider.width / 4:
            break
    if (parts := int(rows / budget.deviation(SHAPE_SHARE * part) / 8)) >= 4:
        edges = density.edges(min(parts, MOST_PARTS))
        density = density.fitted_to(edges, _count(ticks, edges, budget, SHAPE_SHARE * part), rows)
    # A table of two columns has this many bins squared, and its cells should stand above the noise.
    bins = np.sqrt(max(rows, 0) / budget.deviation(part / 8))
    return Bins(tick, density.edges(int(np.clip(bins, 2, MOST_BINS))), density)


def _locate(ticks: np.ndarray, landmarks: np.ndarray, rows: float, budget: Budget, share: float) -> Density | None:
    """Keeps the stretches that surely hold rows, and their neighbours that probably do."""
    if len(landmarks) == 2:
        return Density.of(landmarks, np.ones(1))
    noisy = _count(ticks, landmarks, budget, share)
    is_near = np.convolve(noisy.are_sure, [1, 1, 1])[1:-1] > 0
    weights = noisy.counts * (is_near & noisy.exceed(2))
    return Density.of(landmarks, weights) if weights.sum() > max(rows / 2, 0) else None


def _zoom(density: Density, ticks: np.ndarray, rows: float, budget: Budget, share: float) -> Density:
    """Counts in parts of equal width, and keeps the run of them that stands out most from the noise."""
    if rows < 6 * budget.deviation(share):
        return density
    parts = int(np.clip(rows / budget.deviation(share) / 3, 3, MOST_PARTS))
    if density.width <= 2 * parts:
        parts = int(density.width)
    edges = np.unique(np.floor(np.linspace(density.knots[0], density.knots[-1], parts + 1)))
    counts, deviation = _count(ticks, edges, budget, share)
    gains = np.cumsum([0, *(counts - 1.25 * deviation - 2)])
    last = 1 + np.argmax(gains[1:] - np.minimum.accumulate(gains[:-1]))
    first = np.argmin(gains[:last])
    # A thin tail shows only in the sum of its parts.
    while counts[last:].sum() > 2 * deviation * np.sqrt(len(counts) - last) + 2:
        last += 1
    while counts[:first].sum() > 2 * deviation * np.sqrt(first) + 2:
        first -= 1
    return density.fitted_to(edges[first : last + 1], Noisy(counts[first:last], deviation), rows)


def _count(ticks: np.ndarray, edges: np.ndarray, budget: Budget, share: float) -> Noisy:
    return budget.histogram(_bin_of(ticks, edges), len(edges) - 1, share)
