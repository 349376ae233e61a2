"""Column types, and how each is spelled in a file.

`inference.py` turns a file's cells into a typed table and a `Schema`. The schema holds a `Spelling` for each column,
from `numbers.py`, `times.py`, `labels.py` or `identifiers.py`, and so can write rows like the input's.
"""
