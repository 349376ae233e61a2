"""Which checkpoints of a comparison deserve more seeds than the first."""

from dataclasses import dataclass, field

from tabfrontier.analyses.load.run_tables import RunTables
from tabfrontier.analyses.stats.recommendation import Candidate, candidates, recommend

Finalists = dict[tuple[str, int], bool]
"""For each generator and step, whether it gets every metric."""


def _has_lost(candidate: Candidate) -> bool:
    """More seeds may clear a mere sign of a leak."""
    verdict = candidate.verdict
    return candidate.objection is not None and not (verdict.outcome == "inconclusive" and verdict.has_signs)


@dataclass
class Race:
    """Each generator's best checkpoint goes on. If later seeds rule that one out, its next best takes over."""

    first_seed: list[Candidate]
    finalists: Finalists = field(default_factory=dict)

    @classmethod
    def start(cls, run: RunTables) -> "Race":
        race = cls(sorted(candidates(run.on_first_seeds(1)), key=lambda each: (_has_lost(each), -each.merits.mean())))
        for name in run.manifest.generators:
            if best := next((each for each in race.first_seed if each.generator == name), None):
                race.finalists[name, best.step] = False
        if leader := next((each for each in race.first_seed if not run.is_control(each.generator)), None):
            race.finalists[leader.generator, leader.step] = not _has_lost(leader)
        return race

    def goes_on(self, run: RunTables) -> bool:
        """Takes in the finalists' scores. True if that has changed the finalists."""
        choice, before = recommend(run).choice, dict(self.finalists)
        settled = {each.generator for each in candidates(run) if each.objection is None}
        settled |= set(run.failures["generator"])
        winner = (choice.generator, choice.step) if choice else None
        for each in self.first_seed:
            if _has_lost(each) or (entry := (each.generator, each.step)) == winner:
                break  # The rest were unsafe, or behind the winner, on the first seed already.
            if not (entry in before or each.generator in settled or run.is_control(each.generator)):
                self.finalists[entry] = False
                settled.add(each.generator)
        if winner and self.finalists == before:
            self.finalists[winner] = True
        return self.finalists != before
