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
_VARIED = ("origin", "form", "causes", "noise", "curve", "joint", "family")
LEANINGS: dict[str, dict[str, list[float]]] = {
    # A predictor learns little from a column that is a copy of another, or that depends on nothing.
    "richness": {
        "layout: kind": [0.5, 0.7, 0, -1.5, -1, -0.3, 0, 0],
        "origin: kind": [0, -0.7, -0.3, -0.5, 0, -1, -0.5, -1, -1, 0, -1],
        "family: difference": [-1.5, -1, 0, 0.5, 0.5],
        "causes: source": [-1.5, 0, 0.3],
        "causes: number": [-1.5, -0.5, 0.7, 1],
        "causes: hidden": [-1, 0, 0.7],
        "noise: of the table": [-1.5, 0, 0.7, 0],
        "noise: of a column": [-1, 0, 0.5, -0.3],
        **{f"variety: {topic}": [-2, -1, 1] for topic in _VARIED},
    },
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
    """At 0, each is as it was fitted to real tables. A positive number gives more of it, and a negative one less."""

    richness: float = Field(default=1.0, ge=-10, le=10)
    """Fewer copies and lone columns, more causes to a column, and more variety within a table."""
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
