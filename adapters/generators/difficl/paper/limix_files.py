"""Where the user keeps LimiX. Neither its code nor its weights ship with this package."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tabfrontier.adapters.generators.difficl.preset import Preset
from tabfrontier.bench.support.digest import file_digest
from tabfrontier.bench.support.errors import InputError


@dataclass(frozen=True)
class LimixFiles:
    source: Path
    checkpoint: Path

    @cached_property
    def digest(self) -> str:
        return file_digest(self.checkpoint)


def find_limix(preset: Preset, source: Path | str | None, checkpoint: Path | str | None) -> LimixFiles | None:
    if preset.encoder.kind != "limix":
        return None
    if source is None or checkpoint is None:
        raise InputError(
            "This preset encodes with LimiX. Name a clone of github.com/limix-ldm-ai/LimiX and its checkpoint: "
            "--limix-source and --limix-checkpoint for `pretrain`, the options limix_source and limix_checkpoint "
            "for the generator."
        )
    if not (Path(source) / "utils" / "loading.py").is_file():
        raise InputError(f"{source} is not LimiX's source folder: it has no utils/loading.py.")
    if not Path(checkpoint).is_file():
        raise InputError(f"The LimiX checkpoint {checkpoint} does not exist.")
    return LimixFiles(Path(source), Path(checkpoint))
