"""The fast generators on all of Adult, the table on which recent papers report detection."""

from collections.abc import Iterator

from tabfrontier.analyses.exhibits.boards import Board, coverage
from tabfrontier.analyses.exhibits.section import Section
from tabfrontier.analyses.stats.results import ADULT, Results

KEY, OTHERS = "strong_detection_auc", (0.54, 0.58)


def sections(results: Results) -> Iterator[Section]:
    if (run := results.ranked(ADULT)) is None or not run.contenders:
        return
    board = Board(run, results.runs[ADULT].boards[0])
    detection = board.means.loc[run.contenders, KEY]
    line = (
        f"The rows of {detection.idxmin()} are the hardest to tell from real ones, with a strong detection of "
        f"{detection.min():.1%}. Others have published {OTHERS[0]:.0%} to {OTHERS[1]:.0%} for their generators on all "
        "of Adult. Those figures are theirs, and were not measured here."
    )
    section = Section("All of Adult", run.manifest.scale, [line])
    section.table(ADULT, "Each generator on Adult", coverage(run, board.board), board.table())
    yield section
