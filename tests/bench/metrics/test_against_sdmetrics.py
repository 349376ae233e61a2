import numpy as np
import pandas as pd
import pytest
from invented import curved
from sdmetrics.reports import QualityReport
from sdmetrics.single_table import DCROverfittingProtection

from tabfrontier.bench.metrics.distance import dcr_overfit
from tabfrontier.bench.metrics.resemblance import shape, trend


def as_frame(table):
    frame = pd.DataFrame(table.values, columns=table.names)
    for name in frame.columns[table.categorical]:
        frame[name] = frame[name].map("level {}".format, na_action="ignore")
    return frame


def metadata(table):
    kinds = np.where(table.categorical, "categorical", "numerical")
    columns = {name: {"sdtype": str(kind)} for name, kind in zip(table.names, kinds, strict=True)}
    return {"tables": {"t": {"columns": columns}}}


@pytest.mark.parametrize("gap_share", [0, 0.15])
def test_shape_and_trend(gap_share):
    rng = np.random.default_rng(0)
    real, synthetic = curved(300, 0), curved(400, 1)
    synthetic.values[:, 0] = synthetic.values[:, 1] ** 3
    synthetic.values[:150, 5] = 1
    for table in (real, synthetic):
        table.values[rng.random(table.values.shape) < gap_share] = np.nan
    report = QualityReport()
    report.real_correlation_threshold = report.real_association_threshold = 0
    report.generate({"t": as_frame(real)}, {"t": as_frame(synthetic)}, metadata(real), verbose=False)
    theirs = report.get_properties().set_index("Property")["Score"]
    assert shape(real, synthetic) == pytest.approx(theirs["Column Shapes"], abs=1e-5)
    assert trend(real, synthetic) == pytest.approx(theirs["Column Pair Trends"], abs=1e-5)
    assert max(theirs) < 0.95


def test_dcr_overfit_at_equal_sizes_and_ranges():
    train, holdout, synthetic = curved(150, 0), curved(150, 1), curved(200, 2)
    synthetic.values[:80] = train.values[:80]
    # SDMetrics scales by each reference table's own range, so give both the same one.
    for table in (train, holdout):
        table.values[-2:, :5] = [[-20], [20]]
    frames = map(as_frame, (train, synthetic, holdout))
    theirs = DCROverfittingProtection.compute(*frames, metadata(train), "t")
    assert 0.3 < theirs < 0.8
    assert dcr_overfit(train, holdout, synthetic) == pytest.approx(theirs)
