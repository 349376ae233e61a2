"""Keeps one person's values in. Most of it is done before a generator sees the rows, so no model holds them."""
