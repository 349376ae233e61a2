"""How large the predictor is, and how long it is trained."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field, PositiveFloat, PositiveInt

from tabfrontier.bench.support.settings_files import Settings

PROTOCOL = 1
"""Part of every key. Raise it with any change to episodes, the network, its training or the baselines."""
CHECKPOINTS = 4


class Preset(Settings):
    tables: int = Field(ge=10, le=100_000)
    """Each seed has its own. Many episodes are cut from each, since a draw can cost more than a step."""
    steps: int = Field(ge=2**CHECKPOINTS, le=10_000_000)
    batch: PositiveInt
    layers: int = Field(ge=2)
    width: int = Field(ge=12)
    heads: PositiveInt
    hidden: PositiveInt
    rate: PositiveFloat
    """AdamW's. Muon's is a fixed multiple of it."""

    @staticmethod
    def named(given: Any) -> Any:
        """From a name, or from a table with a `name` and what differs from that preset."""
        given = {"name": given} if isinstance(given, str) else given
        if not isinstance(given, dict) or "name" not in given:
            return given
        if given["name"] not in PRESETS:
            raise ValueError(f"there is no preset {given['name']!r}; choose from {', '.join(PRESETS)}")
        return PRESETS[given["name"]].model_dump() | {key: value for key, value in given.items() if key != "name"}

    @property
    def checkpoints(self) -> list[int]:
        """The steps of the learning curve, each twice the last."""
        return [self.steps >> halvings for halvings in reversed(range(CHECKPOINTS))]


NamedPreset = Annotated[Preset, BeforeValidator(Preset.named)]
PRESETS = {
    "small": Preset(tables=400, steps=1_200, batch=4, layers=3, width=16, heads=1, hidden=24, rate=6e-3),
    "medium": Preset(tables=2_000, steps=6_000, batch=8, layers=4, width=32, heads=1, hidden=48, rate=3e-3),
    # The sizes of nanoTabPFN (Pfefferle et al. 2025), with fewer distinct tables.
    "gpu": Preset(tables=10_000, steps=2_500, batch=32, layers=3, width=96, heads=4, hidden=192, rate=4e-3),
}
