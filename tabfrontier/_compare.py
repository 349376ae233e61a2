import tempfile
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from tabfrontier._arguments import make_selection
from tabfrontier._console import make_console, say
from tabfrontier._defaults import DEFAULT_GENERATORS, DEFAULT_SEEDS
from tabfrontier.analyses.load.run_tables import RunTables, read_run
from tabfrontier.analyses.render import report
from tabfrontier.analyses.stats.column_summaries import summarise_columns
from tabfrontier.analyses.stats.findings import analyse
from tabfrontier.analyses.stats.race import Race
from tabfrontier.analyses.stats.recommendation import Candidate
from tabfrontier.bench.metrics.distance import exact_copies
from tabfrontier.bench.metrics.selection import Selection
from tabfrontier.bench.plugins.generator_spec import GeneratorSpec, resolve
from tabfrontier.bench.runs.executors import Executor
from tabfrontier.bench.runs.plan import Plan
from tabfrontier.bench.runs.records.generators import MANIFEST, Comparison
from tabfrontier.bench.runs.releases import RELEASED_SEED, Releases
from tabfrontier.bench.runs.runner import Runner
from tabfrontier.bench.runs.store import Store, holding
from tabfrontier.bench.support.outputs import check_output
from tabfrontier.bench.synthesis.handling import Handling
from tabfrontier.bench.synthesis.protection.labels import pool_rare_labels
from tabfrontier.bench.synthesis.release.delivery import Delivery
from tabfrontier.bench.synthesis.release.releaser import Release
from tabfrontier.bench.tables.columns.description import describe_columns
from tabfrontier.bench.tables.columns.inference import Data, ReadOptions, load
from tabfrontier.bench.tables.datasets import Dataset
from tabfrontier.bench.tables.limits import check_output_size
from tabfrontier.bench.tables.rules.rule_set import RuleSet
from tabfrontier.bench.tables.table import Table

SYNTHETIC = "synthetic.csv"
LEAST_SCORED_ROWS, MOST_SCORED_ROWS = 1_000, 2_500
"""Within these limits, as many rows are scored as will be delivered."""
MOST_RULES_NAMED = 30


@dataclass(frozen=True)
class ComparisonResult:
    generator: str | None
    """None if no generator is safe; `step` and `synthetic` are then None too."""
    step: int | None
    verdict: str | None
    """Of the recommended checkpoint: `no-leak-found`, or `inconclusive` if there are too few rows to know."""
    reason: str
    synthetic: pd.DataFrame | None
    scores: pd.DataFrame
    failures: pd.DataFrame


def compare(
    data: Data,
    target: str,
    out: Path | str | None = None,
    *,
    generators: Sequence[str] | None = None,
    seeds: int = DEFAULT_SEEDS,
    rows: int | None = None,
    rules: Sequence[str] = (),
    no_rules: bool = False,
    weight: float | None = None,
    privacy_floor: float | None = None,
    all_metrics: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    timeout: float | None = None,
    memory_gib: float | None = None,
    quiet: bool = False,
    **reading: Any,
) -> ComparisonResult:
    """Sweep generators on `data`, recommend a checkpoint, and draw `rows` rows from it (by default as many).

    Only the best checkpoint of each generator that can still win gets more seeds than the first, and only the
    recommended one gets every metric, unless `all_metrics` asks for everything. With `out`, the report, the scores
    and the rows are written there, and a second call resumes.
    `reading` takes the options that `synth` describes.
    """
    selection = make_selection(weight, privacy_floor) or Selection()
    names = [generators] if isinstance(generators, str) else generators or DEFAULT_GENERATORS
    specs = [(replace(spec, headline_only=spec.repeatable), seeds) for spec in map(resolve, names)]
    executor = Executor(timeout, memory_gib, jobs, scheduler)
    if out is not None:
        for name in (SYNTHETIC, report.SCORES, report.LEADERBOARD):
            check_output(Path(out) / name, (".csv",), data)
    loaded = pool_rare_labels(load(data, target, ReadOptions(**reading)))
    handling = Handling.of_own_table(loaded, rules, no_rules)
    check_output_size(rows, len(loaded.schema.columns))
    rows = rows or len(loaded.table)
    scored_rows = min(max(rows, LEAST_SCORED_ROWS), MOST_SCORED_ROWS)
    name = "table" if isinstance(data, pd.DataFrame) else Path(data).stem
    plan = Plan(
        f"Synthetic rows for {name}",
        [Dataset(name, loaded.table)],
        specs,
        scored_rows,
        all_metrics=all_metrics,
        handling=handling,
    )
    console = make_console(quiet)
    say(console, describe_columns(loaded))

    with (
        tempfile.TemporaryDirectory() if out is None else nullcontext(str(out)) as place,
        holding(folder := Path(place)),
        executor.opened() as workers,
    ):
        runner = Runner(Store(folder), workers, console)
        if (folder / MANIFEST).exists():
            (folder / SYNTHETIC).unlink(missing_ok=True)  # An earlier comparison's rows must not outlive it.
        comparison = Comparison(selection=selection, kinds=loaded.schema.kinds, notes=loaded.notes)
        releases = Releases(plan, rows, runner)
        if all_metrics:
            plan.run(runner, comparison)
        else:
            plan = _race(plan, runner, comparison, releases)
        findings = analyse(folder)
        recommendation = findings.recommendation
        assert recommendation
        choice, synthetic = recommendation.choice, None
        if choice:
            release = releases.finish(choice.checkpoint, choice.name)
            say(console, release.notes)
            synthetic = Delivery(loaded.schema, release.table, RELEASED_SEED, loaded.source.frame).frame(
                folder / SYNTHETIC
            )
            plan.manifest(_with_release(comparison, plan, choice, release)).save(folder / MANIFEST)
            findings = analyse(folder)
        if out is not None:
            report.render(findings, folder, folder)
    return ComparisonResult(
        generator=choice.generator if choice else None,
        step=choice.step if choice else None,
        verdict=choice.verdict.outcome if choice else None,
        reason="\n".join([recommendation.headline, *recommendation.reasons]),
        synthetic=synthetic,
        scores=findings.run.scores,
        failures=findings.run.failures,
    )


def _race(plan: Plan, runner: Runner, comparison: Comparison, releases: Releases) -> Plan:
    """Runs the first seed, and then the other seeds of the checkpoints that can still win. Returns all that was run."""

    def run(finalists: list[GeneratorSpec]) -> tuple[Plan, RunTables]:
        (narrowed := replace(plan, finalists=finalists)).run(runner, comparison)
        return narrowed, read_run(runner.store.folder, comparison.selection)

    specs, race = {spec.label: spec for spec, _ in plan.generators}, Race.start(run([])[1])
    if race.runners:  # The leader mostly wins, and its rows would otherwise be drawn while all other workers idle.
        releases.begin(race.runners[0].checkpoint)
    while True:
        entered = race.finalists.items()
        done, scores = run(
            [replace(specs[name], steps=(step,), headline_only=not whole) for (name, step), whole in entered]
        )
        if not race.goes_on(scores):
            return done


def _with_release(comparison: Comparison, plan: Plan, choice: Candidate, release: Release) -> Comparison:
    """What the report says of the delivered rows."""
    real, made = plan.datasets[0].table, release.table
    is_same = next(spec.repeatable for spec, _ in plan.generators if spec.label == choice.generator)
    how = f"as trained and scored with seed {RELEASED_SEED}" if is_same else "trained again with fresh noise"
    origin = f"{SYNTHETIC} comes from {choice.name}, {how}."
    rules = _rule_notes(RuleSet.find(real, plan.handling.declared_rules), made)
    return comparison.model_copy(
        update={
            "notes": [*comparison.notes, origin, *release.notes, *rules],
            "columns": summarise_columns(real, made),
            "released_rows": len(made),
            "equal_rows": round(len(made) * exact_copies(real, made)),
        }
    )


def _rule_notes(rules: RuleSet, delivered: Table) -> list[str]:
    """The most broken first. The generator kept only those that its half of the table showed."""
    shares = sorted(zip(rules.broken(delivered).mean(axis=0), rules.sentences, strict=True), key=lambda pair: -pair[0])
    notes = [f"Rule: {rule}. In {SYNTHETIC}, {share:.1%} of the rows break it." for share, rule in shares]
    more = len(notes) - MOST_RULES_NAMED
    return notes if more <= 0 else [*notes[:MOST_RULES_NAMED], f"`tabfrontier rules` lists {more:,} more."]
