"""The one folder for all that is cached."""

import os
from pathlib import Path

from platformdirs import user_cache_path

CACHE_VARIABLE = "TABFRONTIER_CACHE"


def cache_folder(name: str) -> Path:
    """For what can always be made again."""
    folder = Path(os.environ.get(CACHE_VARIABLE) or user_cache_path("tabfrontier")).absolute() / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder
