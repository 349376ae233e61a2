"""How well does DCROverfit predict what membership attacks achieve?"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from tabfrontier.analyses.exhibits.display import percent
from tabfrontier.analyses.exhibits.plot import Axis, Plot
from tabfrontier.analyses.exhibits.section import Section
from tabfrontier.analyses.exhibits.styles import DASHED, styles_of
from tabfrontier.analyses.exhibits.text_tables import TextTable
from tabfrontier.analyses.load.run_tables import RunTables
from tabfrontier.analyses.stats.results import Results
from tabfrontier.analyses.studies.metric_agreement import LEAST_POINTS, z_scores

BANDS = [0, 0.5, 0.7, 0.8, 0.9, 0.95, np.inf]
PASSING = 0.9
ATTACKS = {
    "membership_auc": "The strongest",
    "membership_distance_auc": "Distance",
    "membership_calibrated_auc": "Calibrated distance",
    "membership_domias_auc": "DOMIAS",
    "membership_gen_lra_auc": "Gen-LRA",
}
READING = "validation_dcr_overfit"
"""From validation rows. On the attacks' own test rows, both would share those rows' luck."""


def is_exposed(rows: pd.DataFrame) -> pd.Series:
    """Where nothing leaks, this holds for 5% of checkpoints."""
    return rows["membership_auc"] > rows["membership_null_high"]


def band_table(rows: pd.DataFrame) -> TextTable:
    cells = [
        [f"{100 * band.left:.0f} to {100 * min(band.right, 1):.0f}", f"{len(some):,}"]
        + [percent(values.mean()) for values in (some["membership_auc"], some["membership_null"], is_exposed(some))]
        for band, some in rows.groupby(pd.cut(rows[READING], BANDS, right=False), observed=True)
    ]
    return TextTable(["DCROverfit", "Checkpoints", "Membership AUC", "(by luck)", "Attack beats luck (%)"], cells)


def _correlations(rows: pd.DataFrame) -> pd.DataFrame:
    scores = z_scores(rows, [READING, *(key for key in ATTACKS if key in rows)])
    return pd.DataFrame({method: scores.corr(method)[READING].iloc[1:] for method in ("pearson", "spearman")})


def _plot(run: RunTables, rows: pd.DataFrame) -> Plot:
    privacy = Axis("DCROverfit on validation rows (%)", metric="dcr_overfit")
    attack = Axis("Membership AUC above luck (points)", metric="membership_auc")
    plot, excess = (
        Plot(privacy, attack, {**styles_of(run), "luck": DASHED}, height=300),
        rows["membership_auc"] - rows["membership_null"],
    )
    plot.add("rules", y=0, series="luck")
    return plot.add("dots", x=100 * rows[READING], y=100 * excess, series=rows["generator"], dataset=rows["dataset"])


def sections(results: Results) -> Iterator[Section]:
    run = results.main.ranked
    rows = run.without_controls().scores
    if len(rows) < LEAST_POINTS:
        return
    correlations = _correlations(rows)
    if np.isnan(r := correlations.at["membership_auc", "spearman"]):
        return
    passing = rows[rows[READING] >= PASSING]
    line = f"Within a dataset, DCROverfit's rank correlation with the strongest membership attack is {r:.2f}."
    if len(passing):
        line += (
            f" Of the {len(passing):,} checkpoints with a DCROverfit of {PASSING:.0%} or more, an attack beats "
            f"luck on {is_exposed(passing).mean():.0%}, where 5% would if nothing leaked; its mean AUC there is "
            f"{percent(passing['membership_auc'].mean())}%, against {percent(passing['membership_null'].mean())}% by "
            "luck."
        )
    caption = (
        "Every checkpoint of every generator but the controls. DCROverfit is from validation rows, and the attacks "
        "are on test rows."
    )
    section = Section("Does DCROverfit predict membership attacks?", run.manifest.scale, [line])
    section.figure("dcr-and-attacks", "Attacks against DCROverfit", caption, _plot(run, rows))
    luck = f"In percent. {caption} To beat luck is to pass the 95th percentile of the permutation null."
    section.table("dcr-bands", "Attacks by band of DCROverfit", luck, band_table(rows), fold=True)
    pooling = f"Of z-scores within each dataset, pooled. {caption}"
    table = TextTable.of_frame(correlations.rename(index=ATTACKS, columns=str.title), ["Attack"], "{:.2f}".format)
    section.table("dcr-correlation", "Each attack's correlation with DCROverfit", pooling, table, fold=True)
    yield section
