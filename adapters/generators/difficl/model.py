"""A denoiser with its preset: building, storing and sampling it."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import load_file, save
from torch import Tensor

from tabfrontier.adapters.generators import edm
from tabfrontier.adapters.generators.difficl.compact import CompactDenoiser
from tabfrontier.adapters.generators.difficl.dual_axis import DualAxisDenoiser
from tabfrontier.adapters.generators.difficl.preset import Preset
from tabfrontier.adapters.generators.difficl.weights_file import METADATA_KEY, WeightsDescription, describe
from tabfrontier.bench.support.atomic import replacing
from tabfrontier.bench.support.devices import default_device
from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.support.seeding import seeded

Denoiser = CompactDenoiser | DualAxisDenoiser
CELLS_A_PASS = 16_000
"""Rows are denoised a few at a time, which bounds memory and keeps the work in the processor's cache."""


@dataclass(frozen=True)
class Model:
    preset: Preset
    network: Denoiser

    @classmethod
    def untrained(cls, preset: Preset, seed: int) -> "Model":
        settings = preset.network.model_dump(exclude={"kind"})
        with seeded(seed):
            is_compact = preset.network.kind == "compact"
            network = CompactDenoiser(**settings) if is_compact else DualAxisDenoiser(preset.encoder.width, **settings)
        return cls(preset, network.to(default_device()))

    @classmethod
    def from_arrays(cls, preset: Preset, arrays: Mapping[str, np.ndarray]) -> "Model":
        model = cls.untrained(preset, seed=0)
        try:
            model.network.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
        except RuntimeError as error:
            raise InputError("The weights do not fit the preset's network.") from error
        return model

    @classmethod
    def load(cls, path: Path, preset: Preset | None = None) -> "Model":
        return cls.from_arrays(preset or describe(path).preset, load_file(path))

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: tensor.cpu().contiguous().numpy() for name, tensor in self.network.state_dict().items()}

    def save(self, path: Path, step: int, encoder_digest: str | None) -> None:
        description = WeightsDescription(preset=self.preset, step=step, encoder_digest=encoder_digest)
        with replacing(path) as scratch:
            scratch.write_bytes(save(self.arrays(), {METADATA_KEY: description.model_dump_json()}))

    @property
    def device(self) -> torch.device:
        return next(self.network.parameters()).device

    def _precision(self) -> AbstractContextManager[None]:
        # The compact network inverts covariances, which half precision cannot do.
        is_mixed = self.device.type == "cuda" and self.preset.network.kind == "dual-axis"
        return torch.autocast(self.device.type, torch.bfloat16, enabled=is_mixed)

    def row_losses(
        self, context: Tensor, rows: Tensor, sigma: Tensor, noise: Tensor, generator: torch.Generator
    ) -> Tensor:
        with self._precision():
            denoise = partial(self.network, context=self.network.read(context, generator))
            return edm.row_losses(denoise, rows, sigma, noise, self.network.sigma_data)

    def sample_blocks(self, context: Tensor, rows: int, generator: torch.Generator) -> Iterator[Tensor]:
        """Latents of new rows, shaped like the context's: (rows, tokens, width)."""
        settings = self.preset.sampling
        for block in torch.arange(rows).split(settings.block_rows):
            shown = context[torch.randperm(len(context), generator=generator)[: settings.max_context_rows]]
            yield self._sample(shown.to(self.device), len(block), generator)

    @torch.inference_mode()
    def _sample(self, context: Tensor, rows: int, generator: torch.Generator) -> Tensor:
        settings, drawn = self.preset.sampling, []
        levels = edm.noise_levels(settings.steps, settings.sigma_min, settings.sigma_max)
        noise = torch.randn(rows, *context.shape[1:], generator=generator).to(self.device)
        with self._precision():
            read = self.network.read(context, generator)
            denoise = partial(self.network, context=read)
            for part in noise.chunk(-(-rows * context.shape[1] // CELLS_A_PASS)):
                noisy = self.network.start(part, levels[0], read)  # type: ignore[arg-type]
                if settings.solver == "heun":
                    drawn.append(edm.heun(denoise, noisy, levels))
                else:
                    drawn.append(edm.multistep(denoise, noisy, levels, settings.churn, generator))
        return torch.cat(drawn).cpu()
