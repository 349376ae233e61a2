"""Numbers or times of which one is never below the other, though their ranges overlap."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from tabfrontier.bench.tables.limits import ENOUGH_PEOPLE
from tabfrontier.bench.tables.rules.expressions import column
from tabfrontier.bench.tables.rules.kinds import Comparison
from tabfrontier.bench.tables.rules.search.evidence import PEOPLE_FOR_A_LIMIT, Evidence, needed, support_of_near_misses

PROBES = 64


class Order(NamedTuple):
    high: str
    low: str
    support: float


def find_orders(evidence: Evidence, implied: Collection[frozenset[str]]) -> Iterator[Comparison]:
    """`implied` holds the pairs of columns whose order, if they have one, other rules explain."""
    numbers = [name for name in evidence.names if name not in evidence.cells.labels]
    for of_times in (True, False):
        columns = {name: evidence.number(name) for name in numbers if (name in evidence.cells.times) == of_times}
        if len(columns) < 2 or (len(evidence.voters) < PEOPLE_FOR_A_LIMIT and not of_times):
            continue
        orders = _orders(evidence, columns)
        for high, low in _without_implied(orders, columns):
            if frozenset((high, low)) not in implied:
                # That two values are never equal says something only if they often come close.
                excess, unit = columns[high] - columns[low], max(evidence.unit(high), evidence.unit(low))
                is_strict = not (excess == 0).any() and evidence.people(excess < 1.5 * unit) >= 2 * ENOUGH_PEOPLE
                yield Comparison(
                    left=column(high),
                    relation=">" if is_strict else ">=",
                    right=column(low),
                    codes=evidence.codes_of(high, low),
                    of_times=of_times,
                )


def _orders(evidence: Evidence, columns: dict[str, np.ndarray]) -> list[Order]:
    names = list(columns)
    sample = np.array([values[evidence.sample] for values in columns.values()])
    lowest, highest = (np.array([end.reduce(values) for values in columns.values()]) for end in (np.fmin, np.fmax))
    least = needed(len(names) ** 2)
    ordered = {name: np.sort(values[evidence.voters]) for name, values in columns.items()}

    def sorted_values(*pair: str) -> list[np.ndarray]:
        """Of the people who have both. Gaps sort last."""
        if not any(np.isnan(ordered[name][-1]) for name in pair):
            return [ordered[name] for name in pair]
        rows = evidence.voters[~np.isnan(columns[pair[0]] + columns[pair[1]])[evidence.voters]]
        return [np.sort(columns[name][rows]) for name in pair]

    orders, near_misses = [], []
    for index, high in enumerate(names):
        lows = np.flatnonzero(highest > lowest[index])
        for rows in (PROBES, 8 * PROBES, sample.shape[1]):
            lows = lows[(sample[lows, :rows] > sample[index, :rows]).sum(axis=1) <= 1]
        # Most pairs that are left barely overlap, which a count of the rows in the overlap shows quickly.
        overlaps = (sample[lows] > lowest[index]).mean(axis=1) * (sample[index] < highest[lows, None]).mean(axis=1)
        lows = lows[overlaps * len(evidence.voters) >= least / 2]
        for low in (names[each] for each in lows if each != index):
            exceptions = np.count_nonzero(columns[low] > columns[high])
            if exceptions <= 1 and (support := _support(*sorted_values(high, low))) >= least:
                if exceptions:
                    near_misses.append(support)
                elif (columns[high] > columns[low]).any():
                    orders.append(Order(high, low, support))
    safe = support_of_near_misses(np.array(near_misses), len(evidence.voters))
    return [order for order in orders if order.support > safe]


def _support(high: np.ndarray, low: np.ndarray) -> float:
    """Minus the log of the share of all pairings of the two columns' sorted values that keep the order."""
    choices = np.searchsorted(low, high, side="right") - np.arange(len(high))
    return float(gammaln(len(high) + 1) - np.log(np.maximum(choices, 1)).sum())


def _without_implied(orders: list[Order], columns: dict[str, np.ndarray]) -> Iterator[tuple[str, str]]:
    """a >= c goes without saying if a >= b and b >= c, and b is there whenever both are."""
    present = {name: np.packbits(~np.isnan(values)) for name, values in columns.items()}
    below: dict[str, set[str]] = {name: set() for name in columns}
    above: dict[str, set[str]] = {name: set() for name in columns}
    for high, low, _ in orders:
        below[high].add(low)
        above[low].add(high)
    for high, low, _ in orders:
        if all((present[high] & present[low] & ~present[middle]).any() for middle in below[high] & above[low]):
            yield high, low
