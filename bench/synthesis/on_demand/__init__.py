"""Rows in which the user has fixed some cells, with `--given` or `--given-file`."""
