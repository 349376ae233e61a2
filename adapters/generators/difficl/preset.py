"""Presets: TOML files that fix a model's encoder, network, sampler and pretraining."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.support.settings_files import Settings, find_settings, settings_in

Share = Annotated[float, Field(ge=0, le=1)]


class Frozen(Settings):
    model_config = ConfigDict(frozen=True)


class DecoderSettings(Frozen):
    hidden: PositiveInt
    dropout: Share
    learning_rate: PositiveFloat
    steps: PositiveInt


class AnalyticEncoder(Frozen):
    kind: Literal["normal-scores"]
    width: Literal[1] = 1


class FrozenEncoder(Settings):
    kind: Literal["limix", "random"]
    width: PositiveInt
    decoder: DecoderSettings


class CompactNetwork(Frozen):
    kind: Literal["compact"]
    width: int = Field(ge=4)
    layers: PositiveInt
    neighbours: PositiveInt
    max_components: PositiveInt
    memory_rows: PositiveInt
    sample_attention: bool = True
    pair_width: NonNegativeInt = 0
    """Of the part that learns which dependences to believe. With 0, the context's covariance is taken as it is."""
    shape_width: NonNegativeInt = 0
    """Of the part that learns the shapes of columns. With 0, a fixed rule smooths their quantiles."""
    masked_width: NonNegativeInt = 0
    """Of the part that draws columns of few values again. With 0, diffusion's own draw stands."""

    @model_validator(mode="after")
    def _has_pairs(self) -> Self:
        if self.masked_width and not self.pair_width:
            raise ValueError("a masked_width needs a pair_width")
        return self


class DualAxisNetwork(Frozen):
    kind: Literal["dual-axis"]
    width: PositiveInt
    layers: PositiveInt
    heads: PositiveInt
    sample_attention: bool = True

    @model_validator(mode="after")
    def _divides(self) -> Self:
        if self.width % self.heads or self.width % 4:
            raise ValueError("the width must be a multiple of 4 and of the heads")
        return self


class Sampling(Frozen):
    solver: Literal["heun", "multistep"]
    steps: int = Field(ge=2)
    sigma_min: PositiveFloat
    sigma_max: PositiveFloat
    churn: float = Field(0.0, ge=0)
    context_percent: int = Field(ge=1, le=100)
    max_context_rows: int = Field(ge=2)
    block_rows: PositiveInt
    """The context is read afresh for each block of rows."""
    most_blocks: PositiveInt | None = None
    """Blocks grow where there would be more of them."""


class Training(Frozen):
    start_from: str | None = None
    """Weights of the same network to go on from, in place of random ones."""
    steps: PositiveInt
    episodes_a_step: PositiveInt
    """Batches, each of which has its own shape."""
    tables_a_batch: PositiveInt = 1
    passes: PositiveInt = 1
    """How many steps use each prepared batch, with fresh noise."""
    learning_rate: PositiveFloat
    warmup_share: Share
    log_sigma: tuple[float, PositiveFloat]
    context_ratio: tuple[Share, Share]
    small_share: Share = 0.0
    """Of batches whose contexts are cut to a few dozen or a few hundred rows."""
    query_rows: PositiveInt
    max_columns: PositiveInt
    permute: bool = True
    member_penalty: float = Field(0.0, ge=0)
    full_penalty_rows: PositiveInt = 1
    masked_penalty: float = Field(0.0, ge=0)
    """The same penalty for the masked column, at every size of context."""
    priors: list[str] = []
    prior_share: Share = 0.0
    held_out_share: float = Field(gt=0, lt=1)
    held_out_episodes: PositiveInt
    evaluate_every: PositiveInt
    choose_by: Literal["fid", "loss"]

    @property
    def most_tables(self) -> int:
        """How many tables the steps learn from, with repeats. Batches of large contexts hold fewer."""
        return self.steps * self.episodes_a_step * self.tables_a_batch

    def penalty_at(self, context_rows: int) -> float:
        """A small context cannot be used at all without favouring its rows a little, so it is penalised less."""
        return self.member_penalty * min(1, context_rows / self.full_penalty_rows)


NO_READERS = {"network.pair_width": 0, "network.shape_width": 0, "network.masked_width": 0}
"""Changes that leave the compact design's denoiser alone with its closed forms."""
ONE_TABLE_A_STEP = {"training.tables_a_batch": 1, "training.passes": 1}
"""Changes that make a step cheap enough for a processor."""


class Preset(Frozen):
    encoder: AnalyticEncoder | FrozenEncoder = Field(discriminator="kind")
    network: CompactNetwork | DualAxisNetwork = Field(discriminator="kind")
    sampling: Sampling
    training: Training

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.network.kind == "compact" and self.encoder.kind != "normal-scores":
            raise ValueError("the compact network needs the normal-scores encoder")
        if self.network.kind != "compact" and self.training.tables_a_batch > 1:
            raise ValueError("only the compact network takes more than one table a batch")
        return self

    def changed(self, changes: Mapping[str, Any]) -> "Preset":
        """With settings such as {"training.steps": 100} replaced."""
        content = self.model_dump()
        for key, value in changes.items():
            *sections, name = key.split(".")
            section = content
            for part in sections:
                if not isinstance(section := section.get(part), dict):  # type: ignore[assignment]
                    raise InputError(f"The preset has no setting {key!r}.")
            section[name] = value
        return Preset.parse(content, "The preset")


def builtin_presets() -> dict[str, Path]:
    return settings_in(Path(__file__).with_name("presets"))


def load_preset(name: str) -> Preset:
    return Preset.read(find_settings(name, builtin_presets(), "preset"))
