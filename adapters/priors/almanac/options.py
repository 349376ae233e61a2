"""The fitted odds, and the options that lean them one way or the other."""

import json
from functools import cache
from pathlib import Path

import numpy as np
from pydantic import Field

from tabfrontier.adapters.priors.almanac.luck import Tilts
from tabfrontier.bench.plugins.space import Parameter
from tabfrontier.bench.support.settings_files import Settings

TILTS = Path(__file__).with_name("tilts.json")
"""Written by scripts/fit_almanac.py."""
LEANINGS = {
    "noise": {"noise: of the table": [-1, -0.3, 0.3, 1]},
    "causes": {"causes: number": [-1, -0.3, 0.3, 1], "causes: hidden": [-1, 0, 1]},
    "curves": {"curve: shape": [0, 1, 1, 1, 1, 1]},
    "interactions": {"joint: action": [0, 1, 1, 1]},
    "gaps": {"gaps: any": [0, 1]},
}
"""What one unit of each option adds to the log odds of some questions' answers."""
SPACE = {name: Parameter(-2.0, 2.0, points=3) for name in LEANINGS}
_LEANING = Field(default=0.0, ge=-10, le=10)


class Options(Settings):
    """Each is 0 as in real tables. A positive number gives more of it, and a negative one less."""

    noise: float = _LEANING
    causes: float = _LEANING
    curves: float = _LEANING
    interactions: float = _LEANING
    gaps: float = _LEANING


@cache
def tilts_with(**given: float) -> Tilts:
    tilts = json.loads(TILTS.read_text())["tilts"]
    for name, amount in Options.parse(given, "its options"):
        for question, direction in LEANINGS[name].items():
            tilts[question]["always"] = (tilts[question]["always"] + amount * np.array(direction)).tolist()
    return tilts
