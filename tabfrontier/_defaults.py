"""Defaults that the Python functions and the command line share."""

DEFAULT_GENERATOR = "difficl"
DEFAULT_GENERATORS = ("difficl", "cart", "copula", "copy", "marginals")
DEFAULT_SEEDS = 3
