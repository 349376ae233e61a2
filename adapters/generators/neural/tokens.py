"""The column-token transformer of TabSyn and TabDiff.

Tokens are (TOKEN, columns, rows). With only four features a token, rows must come last for the arithmetic to
vectorise: `nn.TransformerEncoderLayer` computes the same, at under half the speed.
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from tabfrontier.adapters.generators.neural.segments import Segments
from tabfrontier.bench.support.devices import flash_attention

TOKEN = 4


def _uniform(columns: int, bound: float) -> nn.Parameter:
    return nn.Parameter(torch.empty(TOKEN, columns, 1).uniform_(-bound, bound))


class Tokenizer(nn.Module):
    """A number scales its column's vector, and a category picks one. Input: numbers, then one-hot blocks."""

    def __init__(self, numbers: int, levels: Sequence[int]) -> None:
        super().__init__()
        self.segments = Segments([1] * numbers + list(levels))
        self.weight, self.bias = _uniform(self.segments.width, 0.5), _uniform(self.segments.count, 0.5)

    def forward(self, cells: Tensor) -> Tensor:
        return (self.weight * self.segments.member).mT @ cells.T + self.bias


class Detokenizer(nn.Module):
    """Each token gives its column's number or logits."""

    def __init__(self, numbers: int, levels: Sequence[int]) -> None:
        super().__init__()
        self.numbers, self.segments = numbers, Segments([1] * numbers + list(levels))
        self.weight = _uniform(self.segments.width, math.sqrt(3 / (TOKEN + 2)))
        self.bias = nn.Parameter(torch.zeros(self.segments.width))

    def forward(self, tokens: Tensor) -> tuple[Tensor, ...]:
        weight = (self.weight * self.segments.member).mT.flatten(0, 1)
        return torch.addmm(self.bias, as_rows(tokens), weight).tensor_split([self.numbers], dim=1)


def as_rows(tokens: Tensor) -> Tensor:
    return tokens.flatten(0, 1).T


def as_tokens(rows: Tensor) -> Tensor:
    return rows.T.reshape(TOKEN, -1, len(rows)).contiguous()


class _Linear(nn.Linear):
    def forward(self, tokens: Tensor) -> Tensor:
        return torch.addmm(self.bias[:, None], self.weight, tokens.flatten(1)).unflatten(1, tokens.shape[1:])


class _Norm(nn.LayerNorm):
    def forward(self, tokens: Tensor) -> Tensor:
        centred = tokens - tokens.mean(0)
        standard = centred * ((centred * centred).mean(0) + self.eps).rsqrt()
        return torch.addcmul(self.bias[:, None, None], self.weight[:, None, None], standard)


class Layer(nn.Module):
    """Pre-norm, with one head. As in FT-Transformer, the first layer attends to its input unnormalised."""

    def __init__(self, feedforward: int, is_first: bool) -> None:
        super().__init__()
        self.norm, self.attend = nn.Identity() if is_first else _Norm(TOKEN), _Linear(TOKEN, 3 * TOKEN)
        nn.init.zeros_(self.attend.bias)
        self.mlp = nn.Sequential(_Norm(TOKEN), _Linear(TOKEN, feedforward), nn.ReLU(), _Linear(feedforward, TOKEN))

    def forward(self, tokens: Tensor) -> Tensor:
        stacked = self.attend(self.norm(tokens)).unflatten(0, (3, TOKEN))
        query, key, value = stacked.permute(0, 3, 2, 1).contiguous()[:, :, None]  # Each (rows, 1, columns, TOKEN).
        tokens = tokens + flash_attention(query, key, value)[:, 0].permute(2, 1, 0)
        return tokens + self.mlp(tokens)


def transformer(layers: int, feedforward: int) -> nn.Sequential:
    return nn.Sequential(*(Layer(feedforward, is_first=index == 0) for index in range(layers)))
