"""Where PyTorch runs: on a GPU if it sees one."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch

from tabfrontier.bench.support.seeding import seeded


def default_device() -> torch.device:
    return torch.device("cuda", torch.cuda.current_device()) if torch.cuda.is_available() else torch.device("cpu")


@cache
def has_fast_bfloat16() -> bool:
    """Other processors emulate it, far more slowly than they run single precision."""
    features = torch.cpu.get_capabilities()
    return bool(features.get("avx512_bf16") or features.get("amx_bf16"))


@contextmanager
def repeatable(seed: int) -> Iterator[None]:
    """Seeds every generator, and keeps to the GPU kernels whose gradients are the same on every run."""
    from torch.nn.attention import SDPBackend, sdpa_kernel

    kernels = [SDPBackend.MATH] if default_device().type == "cuda" else [SDPBackend.FLASH_ATTENTION, SDPBackend.MATH]
    with seeded(seed), torch.backends.cudnn.flags(enabled=True, deterministic=True), sdpa_kernel(kernels):
        yield
