"""A folder's main run, with whichever other studies lie in its subfolders."""

from dataclasses import dataclass, field
from pathlib import Path

from tabfrontier.analyses.load.prior_study import Study, holds_study, read_study
from tabfrontier.analyses.load.run_tables import RunTables
from tabfrontier.analyses.load.teaching import Teaching, read_teaching, teaching_folders
from tabfrontier.analyses.stats.findings import Findings, analyse
from tabfrontier.bench.runs.records.generators import MANIFEST
from tabfrontier.bench.runs.records.tuning import TUNING, Tuning
from tabfrontier.bench.studies.suite import PRIORS, SOURCES, TUNED
from tabfrontier.bench.support.stored import is_stored

ABLATIONS, SMALL_TABLES, TRAINING_SIZE, MATCHED = "ablations", "small-tables", "training-size", f"{PRIORS}/matched"
ADULT, GREAT, TVAE_RATE = "adult", "great", "tvae-rate"
OWN_PREDICTOR = f"{PRIORS}/predictor"


@dataclass(frozen=True)
class Results:
    main: Findings
    runs: dict[str, Findings]
    priors: dict[str, Study]
    tunings: dict[str, Tuning]
    """By the name of the run that scores each one's default and winners. "." is the main run."""
    teaching: dict[str, Teaching] = field(default_factory=dict)

    def ranked(self, name: str) -> RunTables | None:
        found = self.runs.get(name)
        return found.ranked if found and found.boards else None

    def listed_order(self, name: str) -> list[str]:
        """A study's ranked generators, as its profile lists them."""
        found = self.runs[name]
        return [each for each in found.run.manifest.generators if each in found.boards[0].means.index]


def prior_folders(folder: Path) -> list[str]:
    return [name for name in (".", PRIORS, MATCHED, OWN_PREDICTOR) if holds_study(folder / name)]


def holds_report(folder: Path) -> bool:
    return (folder / MANIFEST).is_file() or bool(prior_folders(folder) or teaching_folders(folder))


def read_results(main: Findings, folder: Path) -> Results:
    tuned = sorted(f"{TUNED}/{path.name}" for path in folder.glob(f"{TUNED}/*"))
    names = [
        name
        for name in (ABLATIONS, SMALL_TABLES, TRAINING_SIZE, ADULT, GREAT, TVAE_RATE, SOURCES, *tuned)
        if (folder / name / MANIFEST).is_file()
    ]
    runs = {name: analyse(folder / name, main.run.selection) for name in names}
    searched = [name for name in (".", *tuned) if all(is_stored(folder / name / each) for each in (TUNING, MANIFEST))]
    tunings = {name: Tuning.load(folder / name / TUNING) for name in searched}
    priors = {name: read_study(folder / name) for name in prior_folders(folder)}
    teaching = {name: read_teaching(folder / name) for name in teaching_folders(folder)}
    return Results(main, runs, priors, tunings, teaching)
