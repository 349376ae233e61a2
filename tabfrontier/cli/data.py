"""data fetch."""

from typing import Annotated

from typer import Argument

from tabfrontier._console import make_console, say
from tabfrontier.bench.support.errors import InputError
from tabfrontier.cli import options as shared


def fetch(
    names: Annotated[
        list[str] | None, Argument(metavar="[NAME]...", help="From `tabfrontier list`.", show_default="all")
    ] = None,
) -> None:
    """Download the datasets behind the published results, and check them by content."""
    from tabfrontier.bench.tables import fetching

    known, console = fetching.registry(), make_console(stderr=False)
    wanted = shared.names(names) or list(known)
    if unknown := [name for name in wanted if name not in known]:
        raise InputError(f"There is no dataset {unknown[0]!r} to fetch. Choose from {', '.join(known)}.")
    for name in wanted:
        state = "already here" if fetching.is_fetched(name) else "fetched"
        folder = fetching.fetch(name)
        say(console, [f"{name:22}{state:14}{known[name].credit}"])
    say(console, [f"Folder: {folder}"])
