"""What the user is told while work goes on. It goes to standard error, and never reads text as markup."""

import sys
from collections.abc import Iterable

from rich.console import Console


def make_console(quiet: bool = False, stderr: bool = True) -> Console:
    # The stream is fixed now, so that progress still shows while an adapter hushes its package.
    file = sys.stderr if stderr else sys.stdout
    return Console(file=file, quiet=quiet, markup=False, emoji=False, highlight=False, soft_wrap=True)


def say(console: Console, lines: Iterable[str]) -> None:
    for line in lines:
        # A control character in a column's name must not reach the terminal.
        console.print(
            "".join(letter if letter.isprintable() or letter == "\xa0" else ascii(letter)[1:-1] for letter in line)
        )
