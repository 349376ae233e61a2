"""A denoiser with its preset: building, storing and sampling it."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.numpy import load_file, save
from torch import Tensor

from tabfrontier.adapters.generators import edm
from tabfrontier.adapters.generators.difficl.compact import normal_scores
from tabfrontier.adapters.generators.difficl.compact.conditioning import Condition
from tabfrontier.adapters.generators.difficl.compact.masked.predictor import MaskedPredictor
from tabfrontier.adapters.generators.difficl.compact.masked.redraw import redraw
from tabfrontier.adapters.generators.difficl.compact.network import CompactDenoiser
from tabfrontier.adapters.generators.difficl.compact.shapes import ShapeReader
from tabfrontier.adapters.generators.difficl.latents import Encoder
from tabfrontier.adapters.generators.difficl.paper.dual_axis import DualAxisDenoiser
from tabfrontier.adapters.generators.difficl.paper.encoders import LimixEncoder, RandomEncoder
from tabfrontier.adapters.generators.difficl.paper.limix_files import LimixFiles
from tabfrontier.adapters.generators.difficl.preset import Preset
from tabfrontier.adapters.generators.difficl.weights_file import METADATA_KEY, WeightsDescription, describe
from tabfrontier.bench.support.atomic import replacing
from tabfrontier.bench.support.devices import default_device
from tabfrontier.bench.support.errors import InputError, decoding
from tabfrontier.bench.support.progress import track
from tabfrontier.bench.support.seeding import seeded

Denoiser = CompactDenoiser | DualAxisDenoiser
CELLS_A_PASS = 16_000
"""Rows are denoised a few at a time, which bounds memory and keeps the work in the processor's cache."""


def torch_generator(rng: np.random.Generator) -> torch.Generator:
    return torch.Generator().manual_seed(int(rng.integers(2**62)))


def build_encoder(preset: Preset, limix: LimixFiles | None) -> Encoder:
    if preset.encoder.kind == "limix":
        assert limix is not None
        return LimixEncoder(limix, preset.encoder.width)
    return RandomEncoder(preset.encoder.width) if preset.encoder.kind == "random" else normal_scores.encode


@dataclass(frozen=True)
class Model:
    preset: Preset
    network: Denoiser

    @classmethod
    def untrained(cls, preset: Preset, seed: int) -> "Model":
        with seeded(seed):
            if preset.network.kind == "compact":
                return cls(preset, CompactDenoiser(preset.network).to(default_device()))
            settings = preset.network.model_dump(exclude={"kind"})
            return cls(preset, DualAxisDenoiser(preset.encoder.width, **settings).to(default_device()))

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
        with decoding(path):
            arrays = load_file(path)
        return cls.from_arrays(preset or describe(path).preset, arrays)

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: tensor.cpu().contiguous().numpy() for name, tensor in self.network.state_dict().items()}

    def save(self, path: Path, step: int, encoder_digest: str | None) -> None:
        description = WeightsDescription(preset=self.preset, step=step, encoder_digest=encoder_digest)
        with replacing(path) as scratch:
            scratch.write_bytes(save(self.arrays(), {METADATA_KEY: description.model_dump_json()}))

    @property
    def device(self) -> torch.device:
        return next(self.network.parameters()).device

    @property
    def parameter_count(self) -> int:
        return sum(each.numel() for each in self.network.parameters())

    @property
    def shapes(self) -> ShapeReader | None:
        return getattr(self.network, "shapes", None)

    @property
    def masked(self) -> MaskedPredictor | None:
        return getattr(self.network, "masked", None)

    def precision(self) -> AbstractContextManager[None]:
        # The compact network inverts covariances, which half precision cannot do.
        is_mixed = self.device.type == "cuda" and self.preset.network.kind == "dual-axis"
        return torch.autocast(self.device.type, torch.bfloat16, enabled=is_mixed)

    def sample_blocks(
        self, context: Tensor, levels: Tensor, rows: int, generator: torch.Generator, given: Tensor | None = None
    ) -> Iterator[Tensor]:
        """Latents of new rows, shaped like the context's: (rows, tokens, width). `given` has NaN for those to draw."""
        settings = self.preset.sampling
        size = max(settings.block_rows, -(-rows // (settings.most_blocks or rows)))
        for block in track(torch.arange(rows).split(size), "Sampling"):
            shown = context[torch.randperm(len(context), generator=generator)[: settings.max_context_rows]]
            with torch.inference_mode(), self.precision():
                noise = torch.randn(len(block), *context.shape[1:], generator=generator)
                prepared = self.network.prepare(shown[None].to(self.device), levels[None].to(self.device), generator)
                read = self.network.read(prepared)  # type: ignore[arg-type]
                drawn = self._draw(read, noise, None if given is None else given[block].to(self.device), generator)
            yield drawn.cpu()

    def _draw(self, context: Any, noise: Tensor, given: Tensor | None, generator: torch.Generator) -> Tensor:
        parts = torch.arange(len(noise)).chunk(-(-len(noise) * noise.shape[1] // CELLS_A_PASS))
        drawn = torch.cat(
            [self._solve(context, noise[part], None if given is None else given[part], generator) for part in parts]
        )
        return redraw(self.masked, context, drawn[..., 0], given, generator)[..., None] if self.masked else drawn

    def _solve(self, context: Any, noise: Tensor, given: Tensor | None, generator: torch.Generator) -> Tensor:
        def denoise(noisy: Tensor, sigma: Tensor) -> Tensor:
            return self.network(noisy[None], sigma[None, :1], context)[0]

        settings = self.preset.sampling
        levels = edm.noise_levels(settings.steps, settings.sigma_min, settings.sigma_max)
        noisy = self.network.start(noise[None].to(self.device), levels[0], context)[0]
        if given is not None:
            condition = Condition(context, given, denoise)
            return condition.solve(noisy, levels, generator)
        if settings.solver == "heun":
            return edm.heun(denoise, noisy, levels)
        return edm.multistep(denoise, noisy, levels, settings.churn, generator)
