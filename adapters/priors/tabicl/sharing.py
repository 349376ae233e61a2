"""Draws that many configurations share, each with exactly the distribution that the package gives it.

Table number n has the same luck under every configuration: the uniform numbers that pick its family, its classes and
whether it has categories, and the exponential ones that pick its trees' sizes. Options turn that luck into a few
discrete choices, and whatever depends only on those choices is computed once. The package's own classes do each step.
"""

import io
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from tabfrontier.adapters.priors.tabicl.options import Options, package_settings
from tabfrontier.adapters.priors.tabicl.package import ATTEMPTS, as_data, dataset
from tabfrontier.bench.priors.cache import fetch, open_cache
from tabfrontier.bench.priors.draws import Draw, Shape
from tabfrontier.bench.priors.features import Signature, signature
from tabfrontier.bench.support.errors import GeneratorError
from tabfrontier.bench.support.seeding import seeded

TRIES = 100
"""The package draws a whole model again, up to this often, until a split has every class on both sides."""
MOST_DEPTH, MOST_TREES = 4, 4
Trees = tuple[str, tuple[tuple[int, int], ...]] | None
"""The tree model, and each layer's depth and number of trees. None is the MLP family."""


_disk = cache(open_cache)


def _stored(key: tuple[Any, ...], compute: Callable[[], bytes]) -> bytes:
    return fetch(_disk("tabicl-draws"), repr(key).encode(), compute)


def _pack(values: Any) -> bytes:
    np.save(buffer := io.BytesIO(), values.numpy())
    return buffer.getvalue()


@dataclass(frozen=True)
class Slot:
    revision: str
    shape: Shape
    seed: tuple[int, ...]


class _Captured(Exception):
    pass


@cache
def _hyperparameters(slot: Slot) -> dict[str, Any]:
    """As the package samples them for one table. No searched option takes part."""

    def capture(parameters: dict[str, Any]) -> None:
        raise _Captured(parameters)

    source = dataset(*slot.shape, **package_settings(Options())).prior
    source.generate_dataset = capture
    try:
        with seeded(int(np.random.default_rng([*slot.seed, 0]).integers(2**31))):
            source.get_batch()
    except _Captured as captured:
        return captured.args[0]
    raise GeneratorError("This release of tabicl draws tables in another way.")


@cache
def _slot_luck(slot: Slot) -> list[float]:
    return np.random.default_rng([*slot.seed, 1]).random(3).tolist()


class Try:
    """One draw of a slot's model, before any option is known."""

    def __init__(self, slot: Slot, number: int) -> None:
        rng = np.random.default_rng([*slot.seed, 2, number])
        self.slot, self.key = slot, (slot, number)
        self.model_seed, self.target_seed, self.column_seed = rng.integers(2**31, size=3).tolist()
        self.category_luck = rng.random()
        # TreeSCM's first draw is whether it has two layers of trees or three.
        layers = 1 + np.random.RandomState(self.model_seed).randint(1, 3)
        self._size_luck = rng.exponential(size=(layers, 2)).tolist()
        self._known: dict[tuple[Any, ...], bytes] = {}

    def trees(self, options: Options) -> Trees:
        most_trees = 1 if options.tree_model == "decision_tree" else MOST_TREES
        return options.tree_model, tuple(
            (
                min(2 + int(depth / options.tree_depth_lambda), MOST_DEPTH),
                min(1 + int(count / options.tree_n_estimators_lambda), most_trees),
            )
            for depth, count in self._size_luck
        )

    def _once(self, compute: Callable[..., bytes], *choices: Any) -> bytes:
        if (key := (compute.__name__, *choices)) not in self._known:
            self._known[key] = _stored((self.key, key), lambda: compute(*choices))
        return self._known[key]

    def _run_model(self, trees: Trees) -> tuple[Any, Any]:
        import joblib
        import sklearn
        import torch
        from tabicl.prior._mlp_scm import MLPSCM
        from tabicl.prior._tree_scm import TreeLayer, TreeSCM

        parameters = _hyperparameters(self.slot)
        with (
            seeded(self.model_seed),
            torch.no_grad(),
            joblib.parallel_config("sequential"),
            sklearn.config_context(skip_parameter_validation=True),
        ):
            if trees is None:
                return MLPSCM(**parameters)()
            model = TreeSCM(**parameters)
            layers = [layer for layer in model.modules() if isinstance(layer, TreeLayer)]
            for layer, size in zip(layers, trees[1], strict=True):
                layer.model = TreeLayer(trees[0], *size, layer.out_dim, "cpu").model
            return model()

    def _outcome(self, trees: Trees) -> Any:
        """The target before it becomes classes. Most tries are refused on this alone."""
        import torch

        return torch.tensor(np.load(io.BytesIO(_stored((self.key, trees), lambda: _pack(self._run_model(trees)[1])))))

    def _classes(self, trees: Trees, classes: int, balanced: bool) -> tuple[Any, bool]:
        from tabicl.prior._dataset import Prior
        from tabicl.prior._reg2cls import Reg2Cls

        outcome, parameters = self._outcome(trees), _hyperparameters(self.slot)
        convert = Reg2Cls(parameters | {"num_classes": classes, "balanced": balanced})
        convert._num2cat = convert._process_features = lambda columns: columns
        with seeded(self.target_seed):
            stand_in, labels = convert(outcome[:, None], outcome)
            # The check reorders the rows that it is given, which no feature notices.
            return labels, Prior.cls_sanity_check(
                stand_in[None].clone(), labels[None].clone(), parameters["train_size"]
            )

    def _validity(self, *target: Any) -> bytes:
        return b"valid" * self._classes(*target)[1]

    def _columns(self, is_mlp: bool, has_categories: bool) -> bytes:
        from tabicl.prior._reg2cls import Reg2Cls

        convert = Reg2Cls(_hyperparameters(self.slot) | {"cat_prob": float(has_categories)})
        # The tree family's features are its causes, which are drawn before any tree is grown.
        features = self._run_model(None if is_mlp else ("decision_tree", ((2, 1),) * len(self._size_luck)))[0]
        with seeded(self.column_seed):
            features = convert._process_features(convert._num2cat(features)).float()
        return _pack(features[:, [len(column.unique()) > 1 for column in features.T]])

    def _signature(self, trees: Trees, classes: int, balanced: bool, has_categories: bool) -> bytes:
        family = (trees is None, has_categories)
        features = np.load(io.BytesIO(_stored((self.key, family), lambda: self._columns(*family))))
        if not features.size or not np.isfinite(features).all():
            return b""
        return signature(as_data(features, self._classes(trees, classes, balanced)[0].numpy()).as_table()).to_bytes()

    def is_valid(self, *target: Any) -> bool:
        return bool(self._once(self._validity, *target))

    def signature(self, *choices: Any) -> bytes:
        """Empty if no column varies."""
        return self._once(self._signature, *choices)


_try = cache(Try)


def _shared(draw: Draw, options: Options) -> Signature:
    for attempt in range(ATTEMPTS):
        slot = Slot(draw.prior.revision, draw.shape, (*draw.seed, attempt))
        family_luck, binary_luck, class_luck = _slot_luck(slot)
        classes = 2 if binary_luck < 0.5 else 2 + int(class_luck * (options.max_classes - 1))
        for number in range(TRIES):
            each = _try(slot, number)
            target = (
                None if family_luck < options.mlp_share else each.trees(options),
                classes,
                options.balanced and classes == 2,
            )
            is_taken = number == TRIES - 1 or each.is_valid(*target)
            if is_taken and (found := each.signature(*target, each.category_luck < options.cat_prob)):
                return Signature.from_bytes(found)
    raise GeneratorError(f"No valid table of shape {draw.shape} in {ATTEMPTS} attempts.")


def shared_draws(draws: Sequence[Draw]) -> list[Signature]:
    """The draws' options are an `essence`."""
    options = Options(**draws[0].prior.options)
    # Workers share a disk cache. In orders of their own, they seldom compute the same draw at the same time.
    order = random.Random().sample(range(len(draws)), len(draws))
    found = {position: _shared(draws[position], options) for position in order}
    return [found[position] for position in range(len(draws))]
