"""Which cells of a column share a value. Everything here is laid out (episodes, columns, rows)."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

MAX_SLOTS = 8
ATOM_SHARE = 0.04


class Ties:
    def __init__(self, cells: Tensor) -> None:
        ordered, order = cells.sort(2)
        rank = functional.pad((ordered.diff(dim=2) != 0).cumsum(2), (1, 0))
        self.rows = cells.shape[2]
        self.position = torch.empty_like(rank).scatter_(2, order, rank)
        """Of each cell's value among the column's distinct ones."""
        self.counts = torch.zeros_like(rank).scatter_add_(2, rank, torch.ones_like(rank))
        """Of each distinct value, followed by zeros."""
        self.distinct = rank[..., -1:] + 1
        self.share = (self.counts * (self.counts - 1)).sum(2) / max(self.rows * (self.rows - 1), 1)
        """(episodes, columns): the chance that two rows agree."""

    def bins(self, most: int) -> Tensor:
        """Each distinct value if there are few, else runs of about equal share that never cut a tie."""
        runs = min(max(round(self.rows**0.5 / 3), 3), most)
        run = ((self.counts.cumsum(2) - self.counts.double() / 2) / self.rows * runs).long()
        return torch.where(self.distinct <= most, self.position, run.gather(2, self.position))


@dataclass(frozen=True)
class Slots:
    """The columns that have atoms, each cut into its atoms and the runs of other values between them."""

    columns: Tensor  # (tied,) those with atoms in any episode
    has_atoms: Tensor  # (episodes, 1, tied, 1)
    member: Tensor  # (slots, episodes, tied, rows), one-hot over slots


def find_slots(ties: Ties) -> Slots:
    heaviest = ties.counts.argsort(dim=2, descending=True, stable=True)[..., :MAX_SLOTS]
    is_heavy = ties.counts.gather(2, heaviest) >= max(ATOM_SHARE * ties.rows, 4)
    atom, slot, occurs = torch.zeros_like(ties.counts, dtype=torch.bool), torch.zeros_like(ties.counts), ties.counts > 0
    # Values become atoms, the most frequent first, for as long as the slots suffice.
    for value, is_atom in zip(heaviest.split(1, 2), is_heavy.split(1, 2), strict=True):
        atom.scatter_(2, value, is_atom)
        cut = functional.pad(((atom[..., 1:] | atom[..., :-1]) & occurs[..., 1:]).cumsum(2), (1, 0))
        slot = torch.where(cut[..., -1:] < MAX_SLOTS, cut, slot)
    is_discrete = (ties.distinct <= MAX_SLOTS) & (ties.share[..., None] > 0)
    has_atoms = is_discrete | is_heavy[..., :1]
    columns = has_atoms.any(0)[:, 0].nonzero()[:, 0]
    slot = torch.where(is_discrete, ties.position, slot.gather(2, ties.position))
    member = slot[:, columns] == torch.arange(int(slot.max()) + 1, device=slot.device)[:, None, None, None]
    return Slots(columns, has_atoms[:, None, columns], member.float())
