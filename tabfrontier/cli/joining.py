"""What `--against published` adds to run and report."""

from pathlib import Path
from typing import TYPE_CHECKING

from tabfrontier._console import make_console, say
from tabfrontier.bench.support.errors import InputError

if TYPE_CHECKING:
    from tabfrontier.bench.metrics.selection import Selection
    from tabfrontier.bench.studies.generators import GeneratorStudy


def as_published(study: "GeneratorStudy", published: Path, generators: list[str]) -> "GeneratorStudy":
    from tabfrontier.bench.runs.records.generators import MANIFEST, Manifest

    manifest = Manifest.load(published / MANIFEST)
    changes = {
        "title": "On the published study's datasets",
        # Only the profile's own generators are scaled down by it.
        "scale": study.scale if study.generators.keys() & set(generators) else "",
        "datasets": list(manifest.datasets),
        "seeds": len({job.seed for job in manifest.jobs}),
        "sample_rows": manifest.sample_rows,
    }
    return study.changed(changes, "The published study")


def require_comparable(study: "GeneratorStudy", data_dir: Path | None, published: Path, out: Path) -> None:
    """Before any training, so that none is wasted."""
    from tabfrontier.analyses.load.conditions import Conditions, require_like_published
    from tabfrontier.bench.support.outputs import is_same

    if is_same(out, published):
        raise InputError(f"{out} holds the published study. Choose another folder for the output.")
    require_like_published(Conditions.of_jobs(study.plan(data_dir).jobs()), Conditions.of_folder(published))


def show_standing(folder: Path, published: Path, selection: "Selection | None", out: Path) -> None:
    from tabfrontier.analyses.render.standing import render_standing

    say(make_console(stderr=False), render_standing(folder, published, selection, out))
