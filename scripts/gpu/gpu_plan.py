"""What is pretrained, and what is scored on which tables."""

from typing import Any, NamedTuple

NO_READERS = {"network.pair_width": 0, "network.shape_width": 0}
DESIGNS: dict[str, dict[str, Any]] = {
    "first-design": NO_READERS | {"training.small_share": 0, "training.full_penalty_rows": 1},
    "small-contexts": NO_READERS,
    "wider": NO_READERS | {"network.width": 96, "network.layers": 4},
    "dependence": {"network.shape_width": 0},
    "shapes": {"network.pair_width": 0},
}
SIZES: dict[str, dict[str, Any]] = {
    "narrow": {"network.width": 16, "network.layers": 2, "network.pair_width": 8, "network.shape_width": 24},
    "compact": {},
    "wide": {"network.width": 96, "network.layers": 4, "network.pair_width": 48, "network.shape_width": 192},
}
BUDGETS = (100, 400, 1_600, 6_400)
GRID = {f"{size}-{steps}": SIZES[size] | {"training.steps": steps} for steps in BUDGETS for size in SIZES}
PRETRAININGS = {"large": ("large", {})} | {
    name: ("compact", {"training.steps": BUDGETS[-1]} | changes) for name, changes in (GRID | DESIGNS).items()
}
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


def controls(seeds: int) -> dict[str, Entry]:
    return {
        "no-pretraining": headless(seeds, pretraining="none"),
        "own-table": headless(seeds, pretraining="own-table", settings={"training.steps": 100}),
        "compact-0.1": headless(seeds, weights="compact-0.1"),
    }


SMALL, HEADLINE = (50, 100, 200), ("membership_auc", "strong_detection_auc")
WITH_HEAD = {"target_head": True}
NEURAL_STEPS = (250, 500, 1_000)
STUDIES = {
    "held-out": Study(
        {name: headless(weights=name) for name in ("compact", "compact-0.1", *DESIGNS, *GRID)}
        | {"no-pretraining": headless(pretraining="none")},
        (100,),
        HEADLINE,
        on_held_out=True,
        sample_rows=500,
    ),
    "held-out-full-size": Study(
        {name: headless(weights=name) for name in ("compact", "compact-0.1")},
        (None,),
        (*HEADLINE, "whole_table"),
        on_held_out=True,
    ),
    "small-tables": Study({"difficl": headless(5)} | controls(5), SMALL, HEADLINE),
    "frontiers": Study(
        {
            "difficl": headless(5, (30, 60, 100)),
            **{name: Entry(name, {}, None, 5) for name in ("boosted", "cart", "arf")},
            "tabddpm": Entry("tabddpm", {"batch_size": 128}, NEURAL_STEPS, 5),
            "tvae": Entry("tvae", {"batch_size": 128, "learning_rate": 1e-3}, NEURAL_STEPS, 5),
        },
        SMALL,
        (),
    ),
    "full-size": Study(
        {
            "difficl": Entry("difficl", WITH_HEAD, seeds=5),
            "compact-0.1": Entry("difficl", WITH_HEAD | {"weights": "compact-0.1"}, seeds=5),
        },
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
