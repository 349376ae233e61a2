"""Differential privacy from file to output, on a path that skips type inference, the fitted codec and the copy filter.

One rule holds throughout: a row is only ever looked at by itself, and rows are only ever counted by a `Budget` or
by a `PrivateGenerator`. Every decision, message and stored value follows from those noisy counts and from what is
public.
"""
