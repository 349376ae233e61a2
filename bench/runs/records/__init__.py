"""The formats of what the store keeps, with one file for each kind of study."""

from typing import Any

from tabfrontier.bench.support.stored import Stored


class Outcome(Stored):
    """What any job leaves behind."""

    indent = None

    configuration: dict[str, Any]
    """All that the record's key is a hash of."""
    failure: str | None = None
    traceback: str | None = None
    seconds: float
    versions: dict[str, str]
