"""What is handed to PyTorch's attention on a GPU meets the conditions of the kernels that the docs name."""

import pytest
import torch
from torch.nn import functional

from tabfrontier.bench.support.devices import FLASH_BLOCK, flash_attention, precise_attention


@pytest.fixture
def calls(monkeypatch):
    """Tensors pass for CUDA's, and each call of PyTorch's attention is kept."""
    made, attend = [], functional.scaled_dot_product_attention
    monkeypatch.setattr(torch.Tensor, "is_cuda", True, raising=False)
    monkeypatch.setattr(
        functional,
        "scaled_dot_product_attention",
        lambda *parts, **more: made.append((parts, more)) or attend(*parts, **more),
    )
    return made


def draw(*shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(0))


@pytest.mark.parametrize(("keys", "dtype"), [(FLASH_BLOCK, torch.bfloat16), (FLASH_BLOCK + 1, torch.float32)])
def test_flash_attention_has_half_precision_and_no_mask_wherever_its_gradients_repeat(calls, keys, dtype):
    query, key, value = draw(3, 2, 1, keys, 4).requires_grad_()
    found = flash_attention(query, key, value)
    ((parts, more),) = calls
    assert ([(part.dtype, part.ndim, part.stride(3)) for part in parts], more) == ([(dtype, 4, 1)] * 3, {})
    torch.testing.assert_close(found, (query @ key.mT / 2).softmax(3) @ value, atol=0.02, rtol=0)


def test_precise_attention_has_single_precision_and_widths_in_eights(calls):
    query, memory = draw(2, 2, 3, 9, 18)
    found = precise_attention(query, memory)
    assert [(part.dtype, part.shape[3]) for part in calls[0][0]] == [(torch.float32, 24)] * 3
    torch.testing.assert_close(found, (query @ memory.mT).softmax(3) @ memory)
