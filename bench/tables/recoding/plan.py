"""Which step makes each column. No column is made twice, or from itself by way of others."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from graphlib import TopologicalSorter

from tabfrontier.bench.tables.recoding.derived import Compute
from tabfrontier.bench.tables.recoding.mending import Mend
from tabfrontier.bench.tables.recoding.offsets import Offset
from tabfrontier.bench.tables.recoding.recoding import AnyStep
from tabfrontier.bench.tables.rules.kinds import Condition, Never


class Plan:
    def __init__(self, names: Iterable[str]) -> None:
        self._makers: dict[str, AnyStep] = {}
        self._mends: dict[str, list[tuple[Condition, Condition]]] = defaultdict(list)
        self._needs: dict[str, set[str]] = {name: set() for name in names}

    def claim(self, step: AnyStep) -> bool:
        """Adds the step, unless its columns are taken."""
        first, *rest = step.makes
        if not self._makers.keys().isdisjoint(step.makes) or not self._wait(first, set(step.reads) - set(rest)):
            return False
        for name in rest:
            self._wait(name, [first])
        self._makers |= dict.fromkeys(step.makes, step)
        return True

    def extend(self, step: Offset) -> bool:
        """A column may keep to working days, and lie above several others, all in one step."""
        earlier = self._makers.get(step.column)
        if not isinstance(earlier, Offset):
            return self.claim(step)
        if (earlier.anchors and earlier.form != step.form) or not self._wait(step.column, step.anchors):
            return False
        # With one anchor that is always there, the offset is too.
        beside = step.beside if earlier.beside or not earlier.anchors else None
        joint = {"anchors": earlier.anchors | step.anchors, "bounds": earlier.bounds | step.bounds}
        self._makers[step.column] = step.model_copy(update=joint | {"calendar": earlier.calendar, "beside": beside})
        return True

    def mend(self, rule: Never) -> None:
        """Has one of the rule's two columns give way to the other, if either can."""
        for when, never in ((rule.when, rule.never), (rule.never, rule.when)):
            if when and never and self._may_mend(never) and self._wait(never.column, [when.column]):
                self._mends[never.column].append((when, never))
                return

    def steps(self) -> Iterator[AnyStep]:
        """In the order in which `back` takes them."""
        for name in TopologicalSorter({name: sorted(needs) for name, needs in self._needs.items()}).static_order():
            if name in self._mends:
                yield Mend(column=name, pairs=tuple(self._mends[name]))
            if (maker := self._makers.get(name)) and name == maker.makes[0]:
                yield maker

    def _may_mend(self, condition: Condition) -> bool:
        """Mending comes before the column's own step, where only gaps mean what they will mean afterwards."""
        maker = self._makers.get(condition.column)
        if condition.below is not None or condition.above is not None:
            return maker is None
        if isinstance(maker, Offset):
            return set(condition.values) <= ({None, 0.0} if maker.form == "share" and not maker.beside else {None})
        return maker is None or (isinstance(maker, Compute) and maker.keeps_gaps and condition.values == (None,))

    def _wait(self, name: str, others: Iterable[str]) -> bool:
        """Makes the column come after the others, unless that closes a cycle."""
        others = set(others) - {name}
        seen, reached = set[str](), others - self._needs[name]
        while reached:
            if name in reached:
                return False
            seen |= reached
            reached = {need for each in reached for need in self._needs[each]} - seen
        self._needs[name] |= others
        return True
