"""Defaults that the Python functions and the command line share."""

DEFAULT_GENERATOR = "auto"
DEFAULT_GENERATORS = ("auto", "difficl", "cart", "copula", "copy", "marginals")
DEFAULT_SEEDS = 3
