"""`synth`: one generator, trained on all of a user's rows."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial

from tabfrontier.bench.metrics.near_rows import NearRows
from tabfrontier.bench.plugins.generator_spec import GeneratorSpec
from tabfrontier.bench.support.errors import GeneratorError
from tabfrontier.bench.support.progress import counting
from tabfrontier.bench.synthesis.checkpoints import train
from tabfrontier.bench.synthesis.handling import Handling
from tabfrontier.bench.synthesis.on_demand.conditions import Conditions
from tabfrontier.bench.synthesis.private.generator import PrivateGenerator
from tabfrontier.bench.synthesis.protection.guard import RowGuard
from tabfrontier.bench.synthesis.protection.labels import pool_rare_labels
from tabfrontier.bench.synthesis.protection.trial import LEAST_PEOPLE, part_by_chance
from tabfrontier.bench.synthesis.release.delivery import Delivery
from tabfrontier.bench.synthesis.release.releaser import Releaser
from tabfrontier.bench.synthesis.release.request import Request, Tell
from tabfrontier.bench.synthesis.saved_model import SavedModel
from tabfrontier.bench.tables.columns.description import describe_columns
from tabfrontier.bench.tables.columns.inference import Loaded
from tabfrontier.bench.tables.limits import MIN_ROWS_TO_TRAIN, require_rows


def synthesise(
    loaded: Loaded,
    spec: GeneratorSpec,
    step: int | None,
    rules: Sequence[str],
    no_rules: bool,
    request: Request,
    is_saved: bool,
    tell: Tell,
) -> tuple[SavedModel, Delivery]:
    require_rows(len(loaded.table), MIN_ROWS_TO_TRAIN, loaded.source.name)
    source, schema, table = real = loaded if spec.control else pool_rare_labels(loaded)
    handling = Handling.of_own_table(real, rules, no_rules).round(spec)
    if isinstance(wanted := request.conditions(schema, len(table), loaded.schema), Conditions):
        wanted.require_people(real)
    tell(describe_columns(real))

    generator = spec.build()
    if isinstance(generator, PrivateGenerator):
        tell(["No guarantee of differential privacy holds without --epsilon."])
    if step is None:
        step = spec.steps[-1] if generator.default_step is None else generator.default_step
    with counting(f"Training {spec.label}"):
        (checkpoint,) = train(generator, table, [step], request.seed, handling)
    tell(checkpoint.wrapping.notes)

    releaser = Releaser(checkpoint)
    if handling.protects:
        guard = RowGuard.fit(table, handling.public)
        # Such a model cannot know the real values, and `sample` must give these same rows.
        guard = replace(guard, fine=()) if is_saved and not checkpoint.holds_rows else guard
        trial = cache(partial(part_by_chance, spec, step, handling, table, request.seed))
        can_be_halved = table.person_of_row.max() + 1 >= LEAST_PEOPLE
        releaser = Releaser(checkpoint, guard, NearRows(table), trial if can_be_halved else None)
    release = request.draw(releaser, wanted, tell, table)
    if release.near_share and is_saved and not checkpoint.holds_rows:
        raise GeneratorError(
            "A saved model could not withhold its near-copies. Choose another generator or step, or save no model."
        )
    model = SavedModel(spec, checkpoint, schema, releaser.guard)
    if release.near_share:
        model = replace(model, real=table, by_chance=releaser.trial() if releaser.trial else 0.0)
    return model, request.delivery(schema, release.table, wanted, source.frame)
