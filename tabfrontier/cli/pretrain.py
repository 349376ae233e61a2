"""pretrain."""

from pathlib import Path
from typing import Annotated

from typer import Option

from tabfrontier._console import make_console, say
from tabfrontier.cli import options as shared


def pretrain(
    out: Annotated[Path, Option(help="The folder for the model and its record. A second run resumes.")],
    preset: Annotated[str, Option(help="A name from `tabfrontier list`, or a TOML file.")] = "compact",
    corpus: Annotated[
        list[Path] | None, Option(help="A zip of Parquet files or a folder of tables; may be repeated.")
    ] = None,
    prior: Annotated[list[str] | None, Option(metavar="A,B", help="In place of the preset's; or none.")] = None,
    steps: Annotated[int | None, Option(help="Optimizer steps, in place of the preset's.")] = None,
    changes: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="Change the preset, as in training.permute=false; may be repeated."),
    ] = None,
    seed: shared.Seed = 0,
    limix_source: Annotated[Path | None, Option(help="A clone of LimiX, for the paper preset.")] = None,
    limix_checkpoint: Annotated[Path | None, Option(help="LimiX's weights, for the paper preset.")] = None,
) -> None:
    """Pretrain DiffICL on corpora of real tables and on priors."""
    from tabfrontier._arguments import check_seed
    from tabfrontier.adapters.generators.difficl.paper.limix_files import find_limix
    from tabfrontier.adapters.generators.difficl.preset import load_preset

    check_seed(seed)
    settings = shared.key_values(changes, "--set")
    if steps is not None:
        settings["training.steps"] = steps
    if prior:
        settings["training.priors"] = [name for name in shared.names(prior) if name != "none"]
    chosen = load_preset(preset).changed(settings)
    limix = find_limix(chosen, limix_source, limix_checkpoint)

    # Slow to import, so bad input is refused first.
    from tabfrontier.adapters.generators.difficl.pretraining import run
    from tabfrontier.adapters.generators.difficl.pretraining.corpora import prepare_corpora

    corpora = prepare_corpora(corpus or [], chosen.training.held_out_share)
    record = run.pretrain(chosen, corpora, out, seed, limix, make_console())
    if record.history and record.history[-1].step == chosen.training.steps:
        summary = f"Kept step {record.best.step:,}, the best by held-out {chosen.training.choose_by}."
        say(make_console(stderr=False), [summary, f"Use it with: --generator difficl --option weights={out}"])
