"""Whether whole numbers are keys or quantities."""

import re

import numpy as np
from scipy import special

from tabfrontier.bench.tables.columns import hints
from tabfrontier.bench.tables.columns.identifiers import FEW
from tabfrontier.bench.tables.columns.spelling import Counts
from tabfrontier.bench.tables.people import contacts
from tabfrontier.bench.tables.people.evidence import (
    PROBE,
    Finding,
    Holds,
    as_key,
    has_key_name,
    judge_checked,
    share,
    spread,
)
from tabfrontier.bench.tables.people.relations import Relations

_BARE = re.compile(r"[0-9][0-9\s]*(\.0)?|[0-9]{1,3}([.,'][0-9]{3}){4,}")
"""A currency or a thousands mark shows an amount, unless a spreadsheet has put marks into a card number."""


def judge_numbers(name: str, cells: Counts, relations: Relations) -> Finding | None:
    """For a column of whole numbers."""
    probe, numbers = spread(cells), np.unique(relations.values[name])
    numbers = numbers[numbers >= 0]
    if not len(numbers) or share(_BARE.fullmatch, probe) < 0.9:
        return None
    widths = np.floor(np.log10(np.maximum(numbers, 1))) + 1
    width, is_hinted = int(np.median(widths)), has_key_name(name, cells)
    if width >= 8 and (finding := judge_checked([re.sub(r"\.0$|\D", "", cell) for cell in probe])):
        return finding
    are_round = len(numbers) >= 5 and np.mean(numbers % 10 == 0) > 0.6
    are_years = 1800 <= numbers[0] <= numbers[-1] <= 2100
    signs_of_a_quantity = sum([are_round or are_years, hints.hints_quantity(name)])
    if signs_of_a_quantity > (1 if is_hinted else 0):
        return None

    many, is_unique = len(cells) >= FEW, len(cells) == sum(cells.values())
    is_dense = bool(np.ptp(numbers) < 1.1 * len(numbers))
    is_even = np.mean(widths == width) >= (0.85 if width >= 8 else 0.99)
    is_long = bool(is_even and ((width >= 6 and many) or (width >= 9 and len(cells) > 2)))
    is_named_key = is_hinted and (hints.hints_code(name) or hints.hints_person(name))
    is_counter = is_dense and is_unique and (is_hinted or (many and numbers[0] <= 1 and not _is_rank(name, relations)))
    if is_counter or (is_named_key and (is_dense or (not is_unique and relations.steady(name)))):
        return as_key(name, cells, is_sure=True)
    if not (is_hinted or is_long or (is_dense and is_unique and many)):
        return _judge_short_key(name, cells, relations) if is_dense or _fills_its_width(numbers) else None
    is_measured = _is_bell_shaped(numbers) or _are_unix_times(numbers, sum(cells.values()))
    if _is_explained(name, relations, is_hinted) or (is_measured and not is_hinted):
        # Phone numbers depend on the town.
        sample = numbers[:: len(numbers) // PROBE + 1].astype(int).tolist() if is_long and 9 <= width <= 12 else []
        return Finding(Holds.CONTACTS) if contacts.are_phone_numbers(sample) else None
    return as_key(name, cells, is_sure=is_named_key or (is_hinted and is_long))


def _is_explained(name: str, relations: Relations, is_hinted: bool) -> bool:
    """Whether the number depends on other columns, beyond how serial numbers rise with time and with each other."""
    return any(
        not _counts_rows(other, relations) and not (is_hinted and (other in relations.times or hints.hints_code(other)))
        for other in relations.depends_on(name)
    )


def _is_rank(name: str, relations: Relations) -> bool:
    """A counter runs in the order of the rows, or of their dates. A rank goes with what it ranks."""
    steps = np.diff(relations.values[name])
    is_in_order = max(np.mean(steps > 0), np.mean(steps < 0)) > 0.9
    return not is_in_order and _is_explained(name, relations, is_hinted=True)


def _counts_rows(name: str, relations: Relations) -> bool:
    values = relations.values.get(name)
    return values is not None and relations.distinct[name] == relations.rows == np.ptp(values) + 1


def _fills_its_width(numbers: np.ndarray) -> bool:
    """As numbers do that were drawn from 10000 to 99999."""
    low = 10.0 ** np.floor(np.log10(max(numbers[-1], 1)))
    evenly = np.linspace(low, 10 * low, len(numbers))
    return bool(low >= 1000 and low <= numbers[0] < 1.5 * low and np.abs(numbers - evenly).max() < 1.5 * low)


def _is_bell_shaped(numbers: np.ndarray) -> bool:
    """Amounts thin out towards their ends. Keys are spread evenly, or lie in clumps."""
    logs, evenly = np.log1p(numbers), (np.arange(len(numbers)) + 0.5) / len(numbers)
    from_bell = np.abs(special.ndtr((logs - logs.mean()) / logs.std()) - evenly).max()
    from_even = np.abs((numbers - numbers[0]) / np.ptp(numbers) - evenly).max()
    return bool(
        from_bell < 0.06 + len(numbers) ** -0.5 and from_even > max(1.5 * from_bell, 1.4 * len(numbers) ** -0.5)
    )


def _are_unix_times(numbers: np.ndarray, rows: float) -> bool:
    """Seconds or milliseconds from 2001 to 2033. They repeat less than a key, and are sparser than a counter."""
    seconds = numbers / 1_000 if numbers[0] >= 1e12 else numbers
    is_sparse = np.ptp(numbers) > 10 * len(numbers)
    return bool(1e9 <= seconds[0] <= seconds[-1] < 2e9 and is_sparse and len(numbers) > 0.9 * rows)


def _judge_short_key(name: str, cells: Counts, relations: Relations) -> Finding | None:
    """Numbers such as 1 to 300 are a key if they settle another column in no order: 7 is no more like 8 than 90."""
    if len(cells) <= FEW or sum(cells.values()) < 1.2 * len(cells):
        return None
    rows = np.unique(relations.values[name], return_index=True)[1]
    for other in relations.steady(name):
        along = relations.values.get(other, relations.codes[other])[rows]
        along = along[~np.isnan(along)]
        is_cycle = any(np.mean(along[lag:] == along[:-lag]) > 0.9 for lag in range(1, min(13, len(along))))
        if len(along) > FEW and not is_cycle and np.var(np.diff(along)) > np.var(along):
            return as_key(name, cells, is_sure=False)
    return None
