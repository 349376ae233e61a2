"""Training rows as the DataFrame that other libraries want, and their rows back."""

from typing import TYPE_CHECKING

import numpy as np

from tabfrontier.bench.tables.training_data import TrainingData

if TYPE_CHECKING:
    import pandas as pd


def as_frame(data: TrainingData) -> "pd.DataFrame":
    """Columns are c0, c1 and so on. A category is the text of its code, so that none is taken for a number."""
    import pandas as pd

    columns = zip(data.values.T, data.levels, strict=True)
    return pd.DataFrame(
        {
            f"c{index}": values.astype(int).astype(str) if levels else values
            for index, (values, levels) in enumerate(columns)
        }
    )


def as_values(frame: "pd.DataFrame") -> np.ndarray:
    return frame[[f"c{index}" for index in range(frame.shape[1])]].to_numpy().astype(float)
