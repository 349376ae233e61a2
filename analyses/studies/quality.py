"""The DiffICL paper's Tables 1 and 2: utility and privacy at the selected checkpoint, and augmentation."""

from collections.abc import Iterator

import pandas as pd

from tabfrontier.analyses.exhibits import display
from tabfrontier.analyses.exhibits.display import AUGMENTED, RESEMBLANCE, TITLES, difference, listed, percent
from tabfrontier.analyses.exhibits.section import Section
from tabfrontier.analyses.exhibits.text_tables import TextTable
from tabfrontier.analyses.load import papers
from tabfrontier.analyses.load.run_tables import RunTables
from tabfrontier.analyses.stats.leaderboard import is_clearly_positive, leaderboard, seed_means
from tabfrontier.analyses.stats.results import Results
from tabfrontier.bench.metrics.keys import LEARNER_KEYS

VIEWS = {
    "quality": ("Trained on synthetic rows", (*LEARNER_KEYS, "dcr_overfit")),
    "augmentation": ("Trained on real and synthetic rows together", AUGMENTED),
}


def gains(run: RunTables) -> pd.DataFrame:
    """Augmented minus real on the same split, by generator and seed."""
    rows = run.selected
    changes = {learner: rows[f"{learner}_augmented"] - rows[f"{learner}_real"] for learner in LEARNER_KEYS}
    return seed_means(rows.assign(**changes), LEARNER_KEYS)


def _gain_table(run: RunTables) -> TextTable:
    per_seed = gains(run)
    rows = {name: [name, *per_seed.loc[name].apply(difference)] for name in run.manifest.generators}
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
        side = "beyond" if is_clearly_positive(lead) else "within"
        lines[0] += f" Its lead over {others[0]}, {difference(lead)} points, is {side} the seeds' noise."
    gain = gains(run)["xgboost"]
    helping = [name for name in run.contenders if is_clearly_positive(gain[name])]
    if gain.notna().all() and run.seeds > 1:
        lines.append(
            "Generators whose rows, added to the real ones, improve XGBoost beyond the seeds' noise: "
            f"{listed(helping)}."
        )
    merit = means.apply(run.selection.merit, axis=1)
    if gamers := [name for name in means.index if run.is_control(name) and merit[name] > merit[best]]:
        lines.append(f"The criterion can be gamed: the control {gamers[0]} beats every generator on it.")
    return lines


def sections(results: Results) -> Iterator[Section]:
    run = results.main.run
    section = Section("Quality and privacy", run.manifest.scale, _findings(results))
    selected = f"Each generator is at the checkpoint with {run.selection} on validation rows."
    for board, name in zip(results.main.boards, ("leaderboard", "leaderboard-shared"), strict=False):
        title = "Leaderboard" + " on shared datasets" * (len(board.datasets) < len(run.manifest.datasets))
        section.table(name, title, f"{display.coverage(run, board)} {selected}", display.board_table(run, board))

    board = results.main.boards[0]
    caption, gain = display.coverage(run, board), _gain_table(results.main.ranked)
    for name, (title, keys) in VIEWS.items():
        section.table(name, title, caption, display.board_table(run, board, keys))
    section.table("augmentation-gain", "Augmented minus real, on the same splits", caption, gain, fold=True)
    section.table("resemblance", "Resemblance", caption, display.board_table(run, board, RESEMBLANCE), fold=True)

    if (nine := papers.datasets("great")) < set(board.datasets):
        fewer = leaderboard(run, list(board.means.index), sorted(nine))
        caption = f"Percent, on test rows, with 95% intervals over seeds. The datasets: {listed(fewer.datasets)}."
        for name, (title, keys) in VIEWS.items():
            title += ", on the nine where the paper's GReaT ran"
            section.table(f"{name}-9", title, caption, display.board_table(run, fewer, keys), fold=True)
    yield section
