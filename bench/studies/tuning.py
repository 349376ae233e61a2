"""The study that tunes one generator on each split's validation rows, and scores it beside its default."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import Field, PositiveInt

from tabfrontier.bench.metrics.selection import Selection
from tabfrontier.bench.plugins.generator_spec import GeneratorSpec, load_class, resolve, split_wrappers
from tabfrontier.bench.plugins.registry import beside
from tabfrontier.bench.plugins.space import Options, Space, with_chosen
from tabfrontier.bench.runs.jobs import Job
from tabfrontier.bench.runs.plan import Plan
from tabfrontier.bench.runs.records.generators import Record
from tabfrontier.bench.runs.records.tuning import PROFILES, TUNING, Search, Trial, Tuning
from tabfrontier.bench.runs.runner import Runner
from tabfrontier.bench.runs.store import Store
from tabfrontier.bench.studies.study import Check, Listed, Study
from tabfrontier.bench.support.atomic import write_text
from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.support.packages import check_all, require_packages
from tabfrontier.bench.support.progress import counting, showing
from tabfrontier.bench.support.wording import counted
from tabfrontier.bench.tables.datasets import dataset_label, load_dataset
from tabfrontier.bench.tables.limits import MAX_ROWS, MIN_ROWS_TO_TRAIN

REQUIRES = {"optuna": "optuna>=4,<6", "tomlkit": "tomlkit"}
PROFILE_NOTE = "Tuned on the validation rows of seed 0. Other seeds test on some of those rows, which flatters it."


@dataclass(frozen=True)
class _TunedPlan(Plan):
    """Each dataset and seed has a tuned generator of its own, unless its search had no winner."""

    tuned: Mapping[tuple[str, int], GeneratorSpec] = field(default_factory=dict)

    def jobs(self) -> list[Job]:
        jobs = []
        for job in super().jobs():
            if job.generator in (None, self.generators[0][0]):
                jobs.append(job)
            elif spec := self.tuned.get((job.dataset.name, job.seed)):
                jobs.append(replace(job, generator=spec))
        return jobs


class TuningStudy(Study):
    generator: str
    scale: str = ""
    datasets: list[str] = Field(min_length=1)
    minutes: float = Field(gt=0, allow_inf_nan=False)
    """Of processor time, for each dataset and seed."""
    trials: PositiveInt = 1_000
    seeds: PositiveInt = 1
    """Each is tuned on its own, since one seed's validation rows are among another's test rows."""
    options: dict[str, Any] = {}
    steps: list[int] | None = None
    selection: Selection = Selection()
    sample_rows: int = Field(default=2_500, ge=MIN_ROWS_TO_TRAIN, le=MAX_ROWS)
    headline_only: bool = False
    """Skips the metrics that only the DiffICL paper's tables need."""
    storage: str | None = Field(default=None, exclude=True, repr=False)
    """Optuna's URL, which may hold a password."""

    def place_plugins(self, folder: Path) -> None:
        self.generator = beside(folder, self.generator)

    def checks(self) -> Iterator[Check]:
        yield partial(require_packages, REQUIRES, "Tuning")
        yield self._space

    def listing(self, store: Store, data_dir: Path | None) -> Iterator[Listed]:
        for seed in range(self.seeds):
            yield from (
                (f"{dataset_label(name)}\ttuning {self.generator}\tseed {seed}", None) for name in self.datasets
            )

    def _spec_with(self, chosen: Options) -> GeneratorSpec:
        spec = resolve(self.generator, with_chosen(self.options, chosen), self.steps)
        return replace(spec, headline_only=self.headline_only)

    def _space(self) -> Space:
        """Less the options that the user has set, and the parameters that those rule out."""
        default = self._spec_with({})
        declared = load_class(default.plugin)(**default.options).space  # A family's depends on its member.
        groups = {group: keys for group, keys in self.options.items() if isinstance(keys, dict)}
        fixed = self.options | {f"{group}.{key}": keys[key] for group, keys in groups.items() for key in keys}
        space = {
            name: replace(each, when={other: values for other, values in each.when.items() if other not in fixed})
            for name, each in declared.items()
            if name not in fixed and all(fixed[other] in each.when[other] for other in each.when.keys() & fixed.keys())
        }
        if not space:
            cause = "has no option left to search" if declared else "declares no space to search"
            raise InputError(f"Generator {self.generator} {cause}.")
        if None in [*fixed.values(), *(choice for each in space.values() for choice in each.choices)]:
            raise InputError("A profile cannot hold None, so neither an option nor a choice in the space may be None.")
        return space

    def _search(self, defaults: list[Job], space: Space, runner: Runner) -> list[Search]:
        from tabfrontier.bench.runs.trials import open_storage
        from tabfrontier.bench.runs.tuning import Tuner

        def tell(job: Job, tried: list[Trial]) -> None:
            last, spent = tried[-1], sum(trial.core_seconds for trial in tried)
            found = f"{last.merit(self.selection):.1%}" if last.best(self.selection) else "no checkpoint may be chosen"
            ending = f"FAILED. {last.failure}" if last.failure else found
            runner.console.print(f"[{spent:.0f}/{self.minutes * 60:g} s] {job.title}, trial {len(tried) - 1}: {ending}")

        storage, searches = open_storage(self.storage, runner.store.folder), {}
        tuners = [
            Tuner(job, space, self._spec_with, self.selection, self.minutes * 60, self.trials) for job in defaults
        ]
        with showing(runner.console), counting("Searches", len(tuners)) as count:
            for position, search in runner.executor.drive([tuner.stages(storage, tell) for tuner in tuners]):
                searches[position] = search
                count.done += 1
        return [searches[position] for position in sorted(searches)]

    def _winner(self, trial: Trial, label: str) -> GeneratorSpec:
        """A report selects among all of a record's checkpoints. If it would take one that leaks, those are left out."""
        spec = replace(self._spec_with(trial.chosen), label=label)
        picked = self.selection.pick([each.validation for each in trial.checkpoints])
        if picked is not None and trial.checkpoints[picked].leaks:
            return replace(spec, steps=tuple(each.step for each in trial.checkpoints if not each.leaks))
        return spec

    def _profile(self, dataset: str, entries: list[tuple[GeneratorSpec, Options]]) -> str:
        import tomlkit

        use = beside(Path.cwd(), self.generator)
        generators = {
            spec.label: {"use": use, "steps": list(spec.steps), "options": with_chosen(self.options, chosen)}
            | ({"headline_only": True} if self.headline_only else {})
            for spec, chosen in entries
        }
        settings = {"datasets": [dataset], "seeds": 1, "sample_rows": self.sample_rows, "generators": generators}
        return f"# {PROFILE_NOTE}\n{tomlkit.dumps(settings)}"

    def compute(self, runner: Runner, data_dir: Path | None) -> list[Record]:
        check_all(self.checks(), "Tuning")
        from tabfrontier.bench.runs.tuning import describe_space

        default, space, folder = self._spec_with({}), self._space(), runner.store.folder
        datasets = [load_dataset(name, data_dir) for name in self.datasets]
        plain = Plan("", datasets, [(default, self.seeds)], self.sample_rows)
        searches = self._search([job for job in plain.jobs() if job.generator], space, runner)
        Tuning(
            generator=default.configuration(),
            space=describe_space(space),
            selection=self.selection,
            minutes=self.minutes,
            scale=self.scale,
            searches=searches,
        ).save(folder / TUNING)

        bare, wrappers = split_wrappers(default.label)
        label = f"{bare}-tuned{''.join(wrappers)}"
        winners = {(each.dataset, each.seed): each.trials[each.winner] for each in searches if each.winner is not None}
        tuned = {where: self._winner(trial, label) for where, trial in winners.items()}
        for name, dataset in zip(self.datasets, datasets, strict=True):
            path, where = folder / PROFILES / f"{dataset.name}.toml", (dataset.name, 0)
            if where in tuned:
                write_text(path, self._profile(name, [(default, {}), (tuned[where], winners[where].chosen)]))
            else:
                path.unlink(missing_ok=True)

        least, most = (pick(len(each.trials) for each in searches) for pick in (min, max))
        trials = f"{least:,} to " * (least < most) + counted(most, "trial")
        budget = f"Tuned on validation rows for at most {self.minutes:g} core-minutes a dataset and seed: {trials}."
        return _TunedPlan(
            f"{default.label}, default and tuned",
            datasets,
            [(default, self.seeds), *[(replace(default, label=label), self.seeds)] * bool(tuned)],
            self.sample_rows,
            scale=f"{self.scale} {budget}".strip(),
            tuned=tuned,
        ).run(runner)
