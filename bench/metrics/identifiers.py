"""Real names, addresses and numbers in the synthetic rows, beyond what common names explain."""

from typing import NamedTuple

import numpy as np

from tabfrontier.bench.metrics.hits import TELLING, chance_among_pairs, chance_of
from tabfrontier.bench.tables.columns.alike import Alike
from tabfrontier.bench.tables.columns.cells import as_text
from tabfrontier.bench.tables.columns.inference import Loaded
from tabfrontier.bench.tables.columns.schema import match_column
from tabfrontier.bench.tables.limits import ENOUGH_PEOPLE
from tabfrontier.bench.tables.people.contacts import holds_contact
from tabfrontier.bench.tables.people.copied import Copied, copied_identifiers

MOST_CONTACTS_BY_CHANCE = 0.05


class CopiedIdentifiers(NamedTuple):
    beyond_chance: dict[str, Copied]
    shared: list[str]
    """Columns whose real values the synthetic rows hold, but those of held-out people about as often."""
    p: float

    def scores(self) -> dict[str, float]:
        count = sum(copied.values for copied in self.beyond_chance.values())
        return {"copied_identifiers": count, "copied_identifiers_p": self.p}


def find_copied_identifiers(tables: Alike) -> CopiedIdentifiers:
    found = copied_identifiers(tables.train, tables.synthetic)
    if not found:
        return CopiedIdentifiers({}, [], 1.0)
    held_out = copied_identifiers(tables.holdout, tables.synthetic)
    namesakes = copied_identifiers(tables.train, tables.holdout)
    p = {
        name: _p(tables, name, copied, _count(held_out, name), _count(namesakes, name))
        for name, copied in found.items()
    }
    beyond_chance = {name: copied for name, copied in found.items() if p[name] < 1}
    return CopiedIdentifiers(beyond_chance, [name for name in found if p[name] == 1], min(p.values()))


def _count(found: dict[str, Copied], name: str) -> int:
    return found[name].values if (name := match_column(name, found) or name) in found else 0


def _cells(loaded: Loaded, name: str) -> np.ndarray:
    columns = {str(each): each for each in loaded.source.frame}
    its_name = match_column(name, columns)
    return np.array([], object) if its_name is None else as_text(loaded.source.frame[columns[its_name]]).to_numpy()


def _p(tables: Alike, name: str, copied: Copied, held_out: int, namesakes: int) -> float:
    cells = _cells(tables.train, name)
    ours, theirs = len(set(cells)), max(1, len(set(_cells(tables.holdout, name))))
    are_contacts = np.mean([holds_contact(cell) for cell in cells[copied.real_rows[:100]]]) > 0.5
    if are_contacts and copied.values >= max(ENOUGH_PEOPLE, MOST_CONTACTS_BY_CHANCE * ours):
        return 0.0
    if are_contacts and held_out <= namesakes:
        # An address that both real tables hold is one address, and no sign that it could be guessed.
        held_out = namesakes = 0
    if not held_out:
        # Real values were compared with each other only across the two tables, which is this share of their pairs.
        compared = min(1.0, 2 * ours * theirs / (ours + theirs) ** 2)
        made = len(set(_cells(tables.synthetic, name))) or len(tables.synthetic.table)
        return chance_among_pairs(copied.values, namesakes / compared, ours, theirs, made)
    if copied.values / ours < TELLING * held_out / theirs:
        return 1.0
    return float(chance_of(copied.values, held_out, ours, theirs, 1))
