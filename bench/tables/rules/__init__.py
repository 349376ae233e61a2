"""Exact rules between columns: found in training rows or declared, and checked on any rows.

Start at `rule_set.py`. The kinds of rule are in `kinds.py`, `search/` finds them, and `parsing.py` reads a user's.
"""
