"""The DiffICL paper's Tables 1 and 2: utility and privacy at the selected checkpoint, and augmentation."""

from collections.abc import Iterator

import pandas as pd

from tabfrontier.analyses.exhibits import display
from tabfrontier.analyses.exhibits.display import AUGMENTED, RESEMBLANCE, TITLES, difference, listed, percent
from tabfrontier.analyses.exhibits.section import Section, Table
from tabfrontier.analyses.exhibits.text_tables import TextTable
from tabfrontier.analyses.load import papers
from tabfrontier.analyses.load.run_tables import RunTables
from tabfrontier.analyses.stats.leaderboard import is_clearly_positive, leaderboard, mean_of_all
from tabfrontier.analyses.stats.results import Results
from tabfrontier.bench.metrics.keys import LEARNER_KEYS

QUALITY = (*LEARNER_KEYS, "dcr_overfit")


def gains(run: RunTables) -> pd.DataFrame:
    """Augmented minus real on the same split, by generator and seed."""
    rows = run.selected.set_index(["generator", "seed"])
    changes = pd.DataFrame(
        {learner: rows[f"{learner}_augmented"] - rows[f"{learner}_real"] for learner in LEARNER_KEYS}
    )
    return changes.groupby(level=[0, 1]).agg(mean_of_all)


def _gain_table(run: RunTables) -> TextTable:
    per_seed = gains(run)
    rows = {
        name: [name, *(difference(per_seed.loc[name][key]) for key in LEARNER_KEYS)] for name in run.manifest.generators
    }
    return display.with_controls_apart(run, ["Generator", *(TITLES[key] for key in LEARNER_KEYS)], rows)


def _findings(results: Results) -> list[str]:
    run, means = results.main.ranked, results.main.boards[0].means
    if not run.contenders:
        return []
    best, *others = run.contenders
    first = means.loc[best]
    lines = [
        f"{best} has the best balance of utility and privacy: XGBoost {percent(first['xgboost'])} where real rows give "
        f"{percent(first['xgboost_real'])}, at DCROverfit {percent(first['dcr_overfit'])}."
    ]
    if others:
        merits = run.merits().groupby(["generator", "seed"]).mean()
        lead = (merits[best] - merits[others[0]]).dropna()
        is_clear = is_clearly_positive(lead)
        lines[0] += (
            f" Its lead over {others[0]}, {difference(lead)} points, is {'beyond' if is_clear else 'within'} the "
            "seeds' noise."
        )
    gain = gains(run)["xgboost"]
    helping = [name for name in run.contenders if is_clearly_positive(gain[name])]
    if gain.notna().all() and run.seeds > 1:
        lines.append(
            "Generators whose rows, added to the real ones, improve XGBoost beyond the seeds' noise: "
            f"{listed(helping)}."
        )
    if gamers := [
        name
        for name in means.index
        if run.is_control(name) and run.selection.merit(means.loc[name]) > run.selection.merit(first)
    ]:
        lines.append(f"The criterion can be gamed: the control {gamers[0]} beats every generator on it.")
    return lines


def sections(results: Results) -> Iterator[Section]:
    run, tables = results.main.run, []
    selected = f"Each generator is at the checkpoint with {run.selection} on validation rows."
    for board, suffix in zip(results.main.boards, ("", "-shared"), strict=False):
        title = "Leaderboard" + " on shared datasets" * (len(board.datasets) < len(run.manifest.datasets))
        caption = f"{display.coverage(run, board)} {selected}"
        tables.append(Table(f"leaderboard{suffix}", title, caption, display.board_table(run, board)))
    board, ranked = results.main.boards[0], results.main.ranked
    caption = display.coverage(run, board)
    views = {
        "quality": ("Trained on synthetic rows", QUALITY),
        "augmentation": ("Trained on real and synthetic rows together", AUGMENTED),
    }
    tables += [
        Table(name, title, caption, display.board_table(run, board, keys)) for name, (title, keys) in views.items()
    ]
    tables += [
        Table("augmentation-gain", "Augmented minus real, on the same splits", caption, _gain_table(ranked), True),
        Table("resemblance", "Resemblance", caption, display.board_table(run, board, RESEMBLANCE), True),
    ]
    if (nine := papers.datasets("great")) < set(board.datasets):
        fewer = leaderboard(run, list(board.means.index), sorted(nine))
        caption = f"Percent, on test rows, with 95% intervals over seeds. The datasets: {listed(fewer.datasets)}."
        tables += [
            Table(
                f"{name}-9",
                f"{title}, on the nine where the paper's GReaT ran",
                caption,
                display.board_table(run, fewer, keys),
                True,
            )
            for name, (title, keys) in views.items()
        ]
    yield Section("Quality and privacy", _findings(results), tables, run.manifest.scale)
