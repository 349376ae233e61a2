"""What is pretrained, and what is scored on which tables."""

from typing import Any, NamedTuple


def _size(width: int, layers: int, pairs: int, shapes: int, masked: int) -> dict[str, Any]:
    names = ("width", "layers", "pair_width", "shape_width", "masked_width")
    return {f"network.{name}": size for name, size in zip(names, (width, layers, pairs, shapes, masked), strict=True)}


SIZES = {"narrow": _size(16, 2, 8, 24, 16), "medium": _size(48, 3, 24, 96, 32), "wide": {}}
BUDGETS = (20, 80, 320, 1_280)
GRID = {f"{size}-{steps}": SIZES[size] | {"training.steps": steps} for steps in BUDGETS for size in SIZES}
WHOLE = "medium-320"
PARTS_LEFT_OUT = {
    "no-small-contexts": GRID[WHOLE] | {"training.small_share": 0},
    "no-shapes": GRID[WHOLE] | {"network.shape_width": 0},
    "no-masked-column": GRID[WHOLE] | {"network.masked_width": 0},
    "no-dependence": GRID[WHOLE] | {"network.masked_width": 0, "network.pair_width": 0},
}
"""The masked column reads the dependences, so it goes with them."""
FIRST_STAGE = {"wide-12000": {}}
"""The shipped `wide` went on from this run."""
PRETRAININGS = {name: ("wide", changes) for name, changes in (GRID | PARTS_LEFT_OUT | FIRST_STAGE).items()}
PRETRAININGS |= {"large": ("large", {})}
"""A preset, and changes to it."""


class Entry(NamedTuple):
    generator: str
    options: dict[str, Any] = {}
    steps: tuple[int, ...] | None = (100,)
    """None for the generator's own sweep."""
    seeds: int = 1


class Study(NamedTuple):
    entries: dict[str, Entry]
    training_rows: tuple[int | None, ...]
    measures: tuple[str, ...]
    """Besides XGBoost and DCROverfit."""
    on_held_out: bool = False
    """On held-out corpus tables, where choices may be made, and not on the datasets."""
    sample_rows: int = 1_000
    on_gpu: bool = False

    def narrowed(self, labels: list[str] | None, seeds: int) -> "Study":
        kept = {label: entry for label, entry in self.entries.items() if label in (labels or self.entries)}
        return self._replace(
            entries={label: each._replace(seeds=min(each.seeds, seeds)) for label, each in kept.items()}
        )

    def tiny(self) -> "Study":
        """The first entry alone, with one step and one seed."""
        label, entry = next(iter(self.entries.items()))
        entry = entry._replace(steps=(entry.steps or (1,))[:1], seeds=1)
        return self._replace(entries={label: entry}, training_rows=(50,), sample_rows=10)


def headless(seeds: int = 1, steps: tuple[int, ...] = (100,), **options: Any) -> Entry:
    return Entry("difficl", options, steps, seeds)


SHIPPED = ("compact", "wide")
OWN_TABLE = {"training.steps": 100, "training.episodes_a_step": 1, "training.learning_rate": 2e-3}
SMALL, HEADLINE = (50, 100, 200), ("membership_auc", "strong_detection_auc")
NEURAL_STEPS = (250, 500, 1_000, 2_000)
STUDIES = {
    "held-out": Study(
        {name: headless(weights=name) for name in (*PRETRAININGS, *SHIPPED)}
        | {"no-pretraining": headless(pretraining="none")},
        (100,),
        HEADLINE,
        on_held_out=True,
    ),
    "held-out-full-size": Study(
        {name: headless(weights=name) for name in SHIPPED},
        (None,),
        (*HEADLINE, "whole_table"),
        on_held_out=True,
    ),
    "small-tables": Study(
        {
            **{name: headless(5, weights=name) for name in SHIPPED},
            "no-pretraining": headless(5, pretraining="none"),
            "own-table": headless(5, weights="wide", pretraining="own-table", settings=OWN_TABLE),
        },
        SMALL,
        HEADLINE,
    ),
    "frontiers": Study(
        {
            "wide": headless(5, (30, 60, 100), weights="wide"),
            **{name: Entry(name, {}, None, 5) for name in ("boosted", "cart", "arf")},
            "tabddpm": Entry("tabddpm", {"batch_size": 128}, NEURAL_STEPS, 5),
            "tvae": Entry("tvae", {"batch_size": 128, "learning_rate": 1e-3}, NEURAL_STEPS, 5),
        },
        SMALL,
        (),
        sample_rows=2_500,
    ),
    "full-size": Study(
        {name: headless(5, weights=name) for name in SHIPPED},
        (None,),
        (*HEADLINE, "detection_auc", "whole_table", "xgboost_augmented"),
        sample_rows=2_500,
    ),
    "paper-size": Study(
        {name: Entry(name, {"size": "paper"}, None) for name in ("tabddpm", "tabsyn", "tabdiff", "ctabgan-plus")},
        (None,),
        HEADLINE,
        sample_rows=2_500,
        on_gpu=True,
    ),
}
