"""The paper's denoiser (appendix A.2): a transformer that attends along columns and along rows in turn."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from tabfrontier.adapters.generators import edm

Memory = tuple[Tensor, Tensor]
"""The context's keys and values in one sample-wise sublayer, each (episodes * columns, heads, rows, head width)."""


def sinusoids(positions: Tensor, width: int) -> Tensor:
    frequencies = 10_000 ** -torch.linspace(0, 1, width // 2 + 1, device=positions.device)[:-1]
    angles = positions.float()[..., None] * frequencies
    return torch.cat([angles.sin(), angles.cos()], dim=-1)


class Sublayer(nn.Module):
    """h + FFN(Attention(LayerNorm(h))), with the paper's single residual connection."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.norm = nn.LayerNorm(width)
        self.query, self.key_value = nn.Linear(width, width), nn.Linear(width, 2 * width)
        self.merge = nn.Linear(width, width)
        self.feed_forward = nn.Sequential(nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width))

    def _by_head(self, tokens: Tensor) -> Tensor:
        return tokens.flatten(0, 1).unflatten(2, (self.heads, -1)).transpose(1, 2)

    def remember(self, tokens: Tensor) -> Memory:
        keys, values = self.key_value(self.norm(tokens)).chunk(2, dim=3)
        return self._by_head(keys), self._by_head(values)

    def forward(self, tokens: Tensor, memory: Memory | None = None) -> Tensor:
        """`tokens` are (episodes, batch, sequence, width). They attend to `memory`, or else to each other."""
        queries = self._by_head(self.query(self.norm(tokens)))
        # There is no mask, so CUDA can use its FlashAttention kernel.
        attended = functional.scaled_dot_product_attention(queries, *(memory or self.remember(tokens)))
        return tokens + self.feed_forward(self.merge(attended.transpose(1, 2).reshape(tokens.shape)))


class Layer(nn.Module):
    def __init__(self, width: int, heads: int, sample_attention: bool) -> None:
        super().__init__()
        self.feature_wise = nn.Sequential(Sublayer(width, heads), Sublayer(width, heads))
        self.sample_wise = Sublayer(width, heads) if sample_attention else None

    def forward(self, tokens: Tensor, memory: Memory | None = None) -> tuple[Tensor, Memory | None]:
        """`tokens` are (episodes, rows, columns, width). With no `memory` they are the context, and make it."""
        tokens = self.feature_wise(tokens)
        if self.sample_wise is None:
            return tokens, None
        by_column = tokens.transpose(1, 2)
        memory = memory or self.sample_wise.remember(by_column)
        return self.sample_wise(by_column, memory).transpose(1, 2), memory


class DualAxisDenoiser(nn.Module):
    """Context rows never see queries or the noise level, so their keys and values serve every step."""

    sigma_data = 0.5

    def __init__(self, latent_width: int, width: int, layers: int, heads: int, sample_attention: bool) -> None:
        super().__init__()
        self.width = width
        self.embed_context, self.embed_query = nn.Linear(latent_width, width), nn.Linear(latent_width, width)
        self.embed_noise = nn.Sequential(nn.Linear(width, width), nn.SiLU(), nn.Linear(width, width))
        self.layers = nn.ModuleList(Layer(width, heads, sample_attention) for _ in range(layers))
        self.norm, self.out = nn.LayerNorm(width), nn.Linear(width, latent_width)
        nn.init.zeros_(self.out.weight)
        nn.init.zeros_(self.out.bias)

    def prepare(self, latents: Tensor, levels: Tensor, generator: torch.Generator) -> Tensor:
        return latents

    def read(self, latents: Tensor) -> list[Memory | None]:
        """`latents` are the context rows, as (episodes, rows, columns, latent width)."""
        rows, columns = (sinusoids(torch.arange(n, device=latents.device), self.width // 2) for n in latents.shape[1:3])
        positions = torch.cat(torch.broadcast_tensors(rows[:, None], columns[None]), dim=2)
        tokens, memories = self.embed_context(latents / self.sigma_data) + positions, []
        for layer in self.layers:
            tokens, memory = layer(tokens)
            memories.append(memory)
        return memories

    def start(self, noise: Tensor, sigma: float, context: list[Memory | None]) -> Tensor:
        return sigma * noise

    def forward(self, latents: Tensor, sigma: Tensor, context: list[Memory | None]) -> Tensor:
        def network(scaled: Tensor, noise_level: Tensor) -> Tensor:
            columns = sinusoids(torch.arange(scaled.shape[2], device=scaled.device), self.width)
            # Levels span a few units, and the embedding's wavelengths suit hundreds.
            noise = self.embed_noise(sinusoids(100 * noise_level, self.width))
            tokens = self.embed_query(scaled) + columns + noise[:, :, None]
            for layer, memory in zip(self.layers, context, strict=True):
                tokens = layer(tokens, memory)[0]
            return self.out(self.norm(tokens))

        return edm.precondition(network, latents, sigma, self.sigma_data)
