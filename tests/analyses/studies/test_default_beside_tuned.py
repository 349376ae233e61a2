import pytest
from made_up_runs import configure, judged, write_run

from tabfrontier.analyses.stats.findings import analyse
from tabfrontier.analyses.stats.results import read_results
from tabfrontier.analyses.studies import tuning
from tabfrontier.bench.metrics.selection import Selection
from tabfrontier.bench.runs.records.tuning import TUNING, Search, Trial, Tuning

TRIALS = [Trial(core_seconds=1), *(Trial(core_seconds=spent, chosen={"rate": 0.012345}) for spent in (1, 0))]
"""Two settings, since the last trial is a repeat."""


def leaderboard(qualities, datasets=6):
    """Its second seed, which no tuning has, is 0.1 lower."""
    return {
        (str(dataset), name, seed): [judged(1, quality - seed / 10)]
        for name, quality in qualities.items()
        for dataset in range(datasets)
        for seed in range(2)
    }


def shown(folder, tuned, searched="g", board=None, protocol=2):
    """The default has a quality of 0.5 on each dataset. None is a search without a winner, and text a failed job."""
    jobs = {(str(dataset), "g", 0): [judged(1, 0.5)] for dataset in range(len(tuned))}
    for dataset, quality in enumerate(tuned):
        if quality is not None:
            jobs[str(dataset), "g-tuned", 0] = [judged(1, quality)] if isinstance(quality, float) else quality
    own = write_run(folder / "tuning" / "g", jobs, protocol=2)
    configure(own, ["g"], {"use": "g"})
    searches = [
        Search(dataset=str(dataset), seed=0, trials=TRIALS, winner=None if quality is None else 1)
        for dataset, quality in enumerate(tuned)
    ]
    Tuning(generator={"use": searched}, space={}, selection=Selection(), minutes=5, searches=searches).save(
        own / TUNING
    )
    main = write_run(folder, board or {("a", "other", 0): [judged(1, 0.9)]}, protocol=protocol)
    configure(main, ["g-renamed"], {"use": "g", "headline_only": True})
    return list(tuning.sections(read_results(analyse(main), main)))


@pytest.mark.parametrize(
    ("tuned", "change", "finding"),
    [
        ([0.6, 0.6, 0.6, 0.6, 0.6, None], "+8.3 ± 4.3", "Tuning clearly helps g."),
        ([0.4, 0.4, 0.4, 0.4, 0.4, 0.5], "-8.3 ± 4.3", "Tuning clearly harms g."),
        ([0.7, 0.4, 0.7, 0.4, 0.7, 0.4], "+5.0 ± 17.2", "For g, the change may be chance."),
        ([0.9], "+40.0", "For g, there are too few splits for an interval."),
        ([0.9, 0.9, 0.9, 0.9, 0.9, "diverged"], "n/a", "For g, some jobs gave no scores, so there is no mean."),
    ],
)
def test_the_change_is_paired_over_every_dataset(tmp_path, tuned, change, finding):
    (section,) = shown(tmp_path, tuned)
    assert (section.exhibits[0].text.rows[0][4], section.findings) == (change, [finding])


def test_a_search_without_a_winner_counts_as_the_default(tmp_path):
    summary, searches = (table.text.rows for table in shown(tmp_path, [0.7, None])[0].exhibits)
    assert summary[0][:4] == ["g", "2", "50.0", "60.0"]
    assert [row[-3:] for row in searches] == [["70.0", "+20.0", "rate=0.0123"], ["50.0", "0.0", "no winner"]]


def test_a_winner_that_leaks_on_test_rows_scores_nothing(tmp_path):
    summary = shown(tmp_path, [0.7, [judged(1, 0.9, leaks_on_test=True)]])[0].exhibits[0].text
    row = dict(zip(summary.header, summary.rows[0], strict=True))
    assert (row["Tuned"], row["Default leaks ↓"], row["Tuned leaks ↓"]) == ("35.0", "0.0", "50.0")


@pytest.mark.parametrize("name", ["g", "g-renamed"])
def test_a_gain_over_a_weak_default_is_shown_beside_the_leaderboards_own_score(tmp_path, name):
    board = leaderboard({name: 0.75, "best": 0.8, "best+head": 0.9, "relabel": 0.95})
    (section,) = shown(tmp_path, [0.7] * 5 + [0.76], board=board)
    assert section.exhibits[1].text.rows == [["g", "71.0", "75.0", "-4.0 ± 2.6", "best, 80.0", "-9.0 ± 2.6"]]
    assert section.findings == [
        "Tuning clearly helps g.",
        "On these splits, the leader, best, scores 80.0 with no search. That is clearly above every tuned rival.",
    ]


def test_a_lead_that_tuning_closes_is_not_called_clear(tmp_path):
    (section,) = shown(tmp_path, [0.7, 0.85] * 3, board=leaderboard({"g": 0.5, "best": 0.8}))
    assert section.findings[1].endswith("scores 80.0 with no search. That is not clearly above tuned g.")


@pytest.mark.parametrize(
    ("generator", "datasets", "protocol"),
    [("other", 6, 2), ("g", 5, 2), ("g", 6, 1)],
    ids=["name", "split", "protocol"],
)
def test_a_leaderboard_that_is_not_like_for_like_is_left_out(tmp_path, generator, datasets, protocol):
    board = leaderboard({generator: 0.5, "best": 0.8}, datasets)
    (section,) = shown(tmp_path, [0.7] * 6, board=board, protocol=protocol)
    assert (len(section.exhibits), len(section.findings)) == (2, 1)


def test_a_search_that_another_run_left_behind_is_not_shown(tmp_path):
    assert shown(tmp_path, [0.7], searched="earlier") == []
