"""What the page's script needs to draw frontiers for any choice of dataset and generators."""

from typing import Any

from tabfrontier.analyses.exhibits.display import TITLES
from tabfrontier.analyses.exhibits.styles import styles_of
from tabfrontier.analyses.stats.findings import Findings

METRICS = ["xgboost", "dcr_overfit", "membership_auc", "whole_table", "detection_auc"]


def explorer_data(findings: Findings) -> dict[str, Any]:
    run, styles = findings.run, styles_of(findings.run)
    columns = ["dataset", "generator", "seed", "step", "selected", *METRICS, "xgboost_real"]
    rows = run.scores[columns].round(5).astype(object)
    generators = {
        name: {
            "colour": styles[name][0],
            "marker": styles[name][1],
            "control": run.is_control(name),
            "steps": {int(step): run.describe_step(name, step) for step in some["step"].unique()},
        }
        for name, some in run.scores.groupby("generator")
    }
    ranked = [name for board in findings.boards for name in board.means.index]
    order = sorted(dict.fromkeys([*ranked, *generators]), key=run.is_control)
    return {
        "datasets": list(run.manifest.datasets),
        "shared": findings.boards[-1].datasets if findings.boards else [],
        "generators": [[name, generators[name]] for name in order],
        "metrics": [[key, TITLES[key]] for key in METRICS],
        "columns": columns,
        "rows": rows.where(rows.notna(), None).to_numpy().tolist(),
    }
