from typing import Any

from threadpoolctl import threadpool_limits

from tabfrontier._arguments import check_seed
from tabfrontier._console import make_console, show_columns
from tabfrontier.bench.support.progress import counting, showing
from tabfrontier.bench.tables.columns.inference import Data, ReadOptions, load_alike
from tabfrontier.bench.tables.datasets import check_target
from tabfrontier.bench.tables.limits import MIN_ROWS_TO_TRAIN, require_rows

MIN_ROWS_TO_SCORE = 4


def score(
    train: Data, holdout: Data, synthetic: Data, target: str, *, seed: int = 0, quiet: bool = False, **reading: Any
) -> dict[str, float]:
    """Every metric for `synthetic`, made by any tool from `train`. `holdout` is real rows that it never saw.

    Each table is a DataFrame or a path. `reading` takes the options that `synth` describes.
    """
    check_seed(seed)
    loaded, (held_out, made) = load_alike(train, [holdout, synthetic], target, ReadOptions(**reading))
    require_rows(len(loaded.table), MIN_ROWS_TO_TRAIN, "The training table")
    require_rows(len(held_out), MIN_ROWS_TO_SCORE, "The holdout table")
    require_rows(len(made), MIN_ROWS_TO_SCORE, "The synthetic table")
    check_target(loaded.table, "The training table")
    check_target(held_out, "The holdout table")
    show_columns(console := make_console(quiet), loaded)

    from tabfrontier.bench.metrics.suite import all_scores  # Slow to import, so bad input is refused first.

    with threadpool_limits(1), showing(console), counting("Scoring"):
        return all_scores(loaded.table, held_out, made, seed)
