"""Where PyTorch runs: on a GPU if it sees one."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch
from torch import Tensor
from torch.nn import functional

from tabfrontier.bench.support.seeding import seeded

FLASH_BLOCK = 128
"""With more keys, FlashAttention sums its gradients in an order that changes from run to run."""


def default_device() -> torch.device:
    return torch.device("cuda", torch.cuda.current_device()) if torch.cuda.is_available() else torch.device("cpu")


@cache
def has_fast_bfloat16() -> bool:
    """Other processors emulate it, far more slowly than they run single precision."""
    features = torch.cpu.get_capabilities()
    return bool(features.get("avx512_bf16") or features.get("amx_bf16"))


def flash_attention(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    """On (batch, heads, sequence, width). CUDA's FlashAttention kernels need half precision, and no mask."""
    if query.is_cuda and key.shape[2] > FLASH_BLOCK and query.requires_grad:
        return functional.scaled_dot_product_attention(query, key, value)
    dtype = torch.bfloat16 if query.is_cuda else query.dtype
    return functional.scaled_dot_product_attention(query.to(dtype), key.to(dtype), value.to(dtype)).to(query.dtype)


def precise_attention(query: Tensor, memory: Tensor) -> Tensor:
    """Unscaled, in single precision, with `memory` as keys and values. CUDA's fused kernel needs widths in eights."""
    width = query.shape[3]
    if query.is_cuda:
        query, memory = (functional.pad(part, (0, -width % 8)) for part in (query, memory))
    return functional.scaled_dot_product_attention(query, memory, memory, scale=1.0)[..., :width]


@contextmanager
def repeatable(seed: int) -> Iterator[None]:
    """Seeds every generator, and keeps to the GPU kernels whose gradients are the same on every run."""
    from torch.nn.attention import SDPBackend, sdpa_kernel

    kernels = [SDPBackend.FLASH_ATTENTION, SDPBackend.MATH]
    with seeded(seed), torch.backends.cudnn.flags(enabled=True, deterministic=True), sdpa_kernel(kernels):
        yield
