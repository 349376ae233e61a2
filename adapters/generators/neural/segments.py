"""One-hot blocks of different lengths laid side by side, worked on all at once."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn


class Segments(nn.Module):
    """Values are (rows, width), and there is one code or sum a segment: (rows, count).

    Sums are matrix products, whose gradients are repeatable on a GPU, unlike those of indexing.
    """

    owner: Tensor
    position: Tensor
    member: Tensor

    def __init__(self, sizes: Sequence[int]) -> None:
        super().__init__()
        self.count, self.width = len(sizes), sum(sizes)
        lengths = torch.tensor(sizes, dtype=torch.long)
        owner = torch.arange(self.count).repeat_interleave(lengths)
        position = torch.arange(self.width) - (lengths.cumsum(0) - lengths)[owner]
        self.register_buffer("owner", owner, persistent=False)
        self.register_buffer("position", position.float(), persistent=False)
        self.register_buffer("member", (owner[:, None] == torch.arange(self.count)).float(), persistent=False)

    def sum(self, values: Tensor) -> Tensor:
        return values @ self.member

    def spread(self, per_segment: Tensor) -> Tensor:
        return per_segment @ self.member.T

    def _max(self, values: Tensor) -> Tensor:
        # With rows last, each position is one contiguous run, which is several times as fast.
        runs = values.detach().T.contiguous()
        largest = runs.new_full((self.count, len(values)), -torch.inf)
        return largest.scatter_reduce_(0, self.owner[:, None].expand_as(runs), runs, "amax").T

    def _shifted(self, values: Tensor) -> Tensor:
        return values - self._max(values).T[self.owner].T

    def normalise(self, weights: Tensor) -> Tensor:
        return weights / self.spread(self.sum(weights))

    def softmax(self, logits: Tensor) -> Tensor:
        return self.normalise(self._shifted(logits).exp())

    def log_softmax(self, logits: Tensor) -> Tensor:
        shifted = self._shifted(logits)
        return shifted - self.spread(self.sum(shifted.exp()).log())

    def one_hot(self, codes: Tensor) -> Tensor:
        """A code that is out of range, such as -1, gives all zeros."""
        return (self.spread(codes) == self.position).float()

    def argmax(self, values: Tensor) -> Tensor:
        return self._max((self._shifted(values) == 0) * self.position)

    def draw(self, chances: Tensor) -> Tensor:
        """A code for each segment, by Gumbel's trick."""
        return self.argmax(chances.log() + gumbel_like(chances))


def gumbel_like(values: Tensor) -> Tensor:
    return -(-torch.rand_like(values).clamp_min(1e-12).log()).log()
