"""Writes the pages, and the files beside them."""
