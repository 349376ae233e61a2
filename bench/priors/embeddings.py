"""A table as TabICL itself sees it."""

from typing import Any

import numpy as np

from tabfrontier.bench.priors.classifiers import tabicl
from tabfrontier.bench.priors.draws import Draw
from tabfrontier.bench.priors.features import MOST_ROWS, at_most
from tabfrontier.bench.tables.table import Table

CONTEXT_SHARE = 0.75
TABICL_EMBEDDINGS = ("tabicl columns", "tabicl rows", "tabicl joined")
PREDICTOR_EMBEDDINGS = ("predictor cells", "predictor rows", "predictor joined")
EMBEDDINGS = (*TABICL_EMBEDDINGS, *PREDICTOR_EMBEDDINGS)


def embed(order: tuple[Table | Draw, str]) -> bytes:
    """The mean output of the column embedder and of the row encoder, after a first entry: the former's width."""
    source, weights = order
    table = source.table() if isinstance(source, Draw) else source
    target = len(table.names) - 1 if table.target is None else table.target
    values = np.random.default_rng(0).permutation(at_most(table.values[~np.isnan(table.values[:, target])], MOST_ROWS))
    inputs, classes, context = np.delete(values, target, axis=1), values[:, target], int(CONTEXT_SHARE * len(values))
    if table.labels[target] is None:
        classes = classes > np.median(classes)
    # Past the ten classes that it was trained for, TabICL would embed the table once for each group of them.
    classes = np.minimum(np.unique(classes, return_inverse=True)[1], 9)
    classifier = tabicl(weights, 0, n_estimators=1, norm_methods="none").fit(inputs[:context], classes[:context])
    model, seen = classifier.model_, {}

    def keep_columns(_: Any, __: Any, output: Any) -> None:
        # (tables, rows, class slots and columns, width). The row encoder overwrites it. Apple's GPUs have no float64.
        seen["columns"] = output[:, :, model.row_num_cls :].cpu().double().mean(dim=(0, 1, 2)).numpy()

    def keep_rows(_: Any, __: Any, output: Any) -> None:
        seen["rows"] = output.cpu().double().mean(dim=(0, 1)).numpy()

    with model.col_embedder.register_forward_hook(keep_columns), model.row_interactor.register_forward_hook(keep_rows):
        classifier.predict_proba(inputs[context:])
    return np.concatenate([[len(seen["columns"])], seen["columns"], seen["rows"]]).tobytes()


def representations_of(content: bytes) -> dict[str, np.ndarray]:
    width, joined = np.split(np.frombuffer(content), [1])
    return dict(
        zip(TABICL_EMBEDDINGS, (part[None] for part in (*np.split(joined, [int(width[0])]), joined)), strict=True)
    )
