"""The layer that does most of the compact network's arithmetic."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from tabfrontier.bench.support.devices import has_fast_bfloat16

PADDED_TOKENS = 1024
"""Half precision compiles a kernel for each shape, and no two batches have the same one until they are padded."""


class Linear(nn.Linear):
    """It learns in half precision on processors where that is faster. A GPU would spend the gain on conversions.

    Sampling keeps to single precision, so that rows repeat.
    """

    def forward(self, inputs: Tensor) -> Tensor:
        if not (torch.is_grad_enabled() and inputs.is_cpu and has_fast_bfloat16()):
            return super().forward(inputs)
        tokens = inputs.flatten(0, -2).bfloat16()
        with torch.autocast("cpu", torch.bfloat16):
            outputs = super().forward(functional.pad(tokens, (0, 0, 0, -len(tokens) % PADDED_TOKENS)))
        return outputs[: len(tokens)].unflatten(0, inputs.shape[:-1])
