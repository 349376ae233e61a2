"""Scores the checkpoints of a job in stages, so that the costly metrics go only to those that can still be chosen."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property

from tabfrontier.bench.metrics import suite
from tabfrontier.bench.metrics.near_copies import Exposure, pooled
from tabfrontier.bench.metrics.quality import combine, overall
from tabfrontier.bench.metrics.suite import Scores
from tabfrontier.bench.metrics.verdict import judge
from tabfrontier.bench.tables.rules.rule_set import RuleSet
from tabfrontier.bench.tables.table import Table


@dataclass
class Scored:
    """One sample, and what has been measured of it so far."""

    rows: Table
    validation: Scores = field(default_factory=dict)
    test: Scores = field(default_factory=dict)
    seconds: float = 0.0

    @contextmanager
    def timed(self) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.seconds += time.perf_counter() - started


@dataclass
class Scorer:
    """Test rows play no part in the validation scores, not even as the attacks' reference. Tuning gives it none."""

    train: Table
    validation: Table
    test: Table | None
    seed: int
    real_on_validation: Scores = field(default_factory=dict)
    """Measured when it is first needed, unless it is known from an earlier job."""

    @property
    def split_rows(self) -> tuple[int, ...]:
        return tuple(len(rows or ()) for rows in (self.train, self.validation, self.test))

    @cached_property
    def _rules(self) -> RuleSet:
        return RuleSet.find(self.train)

    def real_on_test(self) -> Scores:
        """All that the real training rows achieve. Every generator on this split is measured against it."""
        assert self.test is not None
        self.real_on_validation, on_test = suite.real_skills(self.train, [self.validation, self.test], self.seed)
        return on_test | suite.real_details(self.train, self.test, self.seed)

    def for_choosing(self, rows: Table) -> Scored:
        """XGBoost and privacy, and then quality unless the validation rows show a sign of a leak."""
        with (scored := Scored(rows)).timed():
            xgboost = suite.target_predictor("xgboost", rows, self.seed)
            scored.validation = {"xgboost": xgboost.score(self.validation)} | self._privacy(rows, self.validation)
            if self.test is not None:
                scored.test = {"xgboost": xgboost.score(self.test)} | self._privacy(rows, self.test, self.validation)
        if not (has_signs := judge(scored.validation).has_signs):
            self.add_quality(scored)
        scored.validation |= {"leak_signs": float(has_signs), "overall": overall(scored.validation, has_signs)}
        return scored

    def _privacy(self, rows: Table, holdout: Table, reference: Table | None = None) -> Scores:
        # The more people are held out, the fewer near-copies it takes to show a leak.
        held_out = holdout if reference is None else pooled(holdout, reference)
        averages = suite.privacy_averages(self.train, holdout, reference, rows, self.seed, reference is not None)
        return averages | Exposure(self.train, held_out, rows, self.seed).scores()

    def add_quality(self, scored: Scored) -> None:
        if "quality" in scored.validation:
            return
        if not self.real_on_validation:
            (self.real_on_validation,) = suite.real_skills(self.train, [self.validation], self.seed)
        with scored.timed():
            holdouts = [self.validation] if self.test is None else [self.validation, self.test]
            on_validation, *on_test = suite.quality_scores(self.train, holdouts, scored.rows, self.seed)
            scored.validation = combine(scored.validation | on_validation, self.real_on_validation)
            if self.test is not None:
                scored.test |= on_test[0] | suite.broken_rules(self._rules, self.test, scored.rows)

    def add_details(self, scored: Scored) -> None:
        assert self.test is not None
        self.add_quality(scored)
        with scored.timed():
            scored.test |= suite.detail_scores(self.train, self.test, scored.rows, self.seed)
