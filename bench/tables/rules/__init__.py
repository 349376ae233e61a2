"""Exact rules between columns: found in training rows or declared, and checked on any rows."""
