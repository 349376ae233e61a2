"""Which checkpoints of a comparison deserve more seeds than the first."""

import math
from dataclasses import dataclass, field

from tabfrontier.analyses.load.run_tables import RunTables
from tabfrontier.analyses.stats.recommendation import Candidate, candidates, recommend

Finalists = dict[tuple[str, int], bool]
"""For each generator and step, whether it gets every metric."""

REACH = 3.0
"""Over the root of the number of rows, this is about four times the seeds' spread in a difference of quality."""


def _has_lost(candidate: Candidate) -> bool:
    """More seeds may clear a mere sign of a leak."""
    verdict = candidate.verdict
    return candidate.objection is not None and not (verdict.outcome == "inconclusive" and verdict.has_signs)


def reach(run: RunTables) -> float:
    """How far behind on one seed a generator may be, and still win. The spread is known for quality alone."""
    (dataset,) = run.manifest.datasets.values()
    rows = min((dataset.rows - dataset.training_rows) / 2, run.manifest.sample_rows)
    return math.inf if run.selection.is_papers else REACH / math.sqrt(rows)


@dataclass
class Race:
    """Each generator within reach of the leader sends its best checkpoint on. If that is ruled out, its next goes."""

    runners: list[Candidate]
    """The checkpoints that the first seed did not rule out, the best first."""
    reach: float
    finalists: Finalists = field(default_factory=dict)

    @classmethod
    def start(cls, run: RunTables) -> "Race":
        first_seed = candidates(run.on_first_seeds(1))
        runners = [each for each in first_seed if not (_has_lost(each) or run.is_control(each.generator))]
        race = cls(sorted(runners, key=lambda each: -each.merit), reach(run))
        if runners:
            race._enter((leader := race.runners[0]).merit, settled=set())
            race.finalists[leader.checkpoint] = True
        return race

    def goes_on(self, run: RunTables) -> bool:
        """Takes in the finalists' scores. True if that has changed the finalists."""
        choice, before = recommend(run).choice, dict(self.finalists)
        winner = choice.checkpoint if choice else None
        settled = {each.generator for each in candidates(run) if each.objection is None}
        to_beat = next((each.merit for each in self.runners if each.checkpoint == winner), -math.inf)
        self._enter(to_beat, settled | set(run.failures["generator"]))
        if winner and self.finalists == before:
            self.finalists[winner] = True
        return self.finalists != before

    def _enter(self, to_beat: float, settled: set[str]) -> None:
        """Adds one untried checkpoint of each generator not yet settled. A second try must have been ahead."""
        tried = {generator for generator, _ in self.finalists}
        for each in self.runners:
            is_behind = each.merit < to_beat - (0 if each.generator in tried else self.reach)
            if not (is_behind or each.generator in settled or each.checkpoint in self.finalists):
                self.finalists[each.checkpoint] = False
                settled.add(each.generator)
