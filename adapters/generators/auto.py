"""The default generator."""

from tabfrontier.adapters.generators.boosted import Boosted


class Auto(Boosted):
    """The default: so far, the boosted chain on every table."""
