"""Which checkpoints of a comparison deserve more seeds than the first."""

from dataclasses import dataclass, field

from tabfrontier.analyses.load.run_tables import RunTables
from tabfrontier.analyses.stats.recommendation import Candidate, candidates, recommend

Finalists = dict[tuple[str, int], bool]
"""For each generator and step, whether it gets every metric."""


@dataclass
class Race:
    """Each generator's best checkpoint goes on. If later seeds rule that one out, its next best takes over."""

    first_seed: list[Candidate]
    finalists: Finalists = field(default_factory=dict)

    @classmethod
    def start(cls, run: RunTables) -> "Race":
        race = cls(candidates(run.on_first_seeds(1)))
        for name in run.manifest.generators:
            if best := next((each for each in race.first_seed if each.generator == name), None):
                race.finalists[name, best.step] = False
        if leader := next((each for each in race.first_seed if not run.is_control(each.generator)), None):
            race.finalists[leader.generator, leader.step] = leader.objection is None
        return race

    def goes_on(self, run: RunTables) -> bool:
        """Takes in the finalists' scores. True if that has changed the finalists."""
        choice, before = recommend(run).choice, dict(self.finalists)
        settled = {each.generator for each in candidates(run) if each.objection is None}
        settled |= set(run.failures["generator"])
        for each in self.first_seed:
            if each.objection or (choice and (each.generator, each.step) == (choice.generator, choice.step)):
                break  # The rest were behind it, or unsafe, on the first seed already.
            if not (
                each.generator in settled or run.is_control(each.generator) or (each.generator, each.step) in before
            ):
                self.finalists[each.generator, each.step] = False
                settled.add(each.generator)
        if choice and self.finalists == before:
            self.finalists[choice.generator, choice.step] = True
        return self.finalists != before
