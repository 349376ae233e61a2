"""From a checkpoint to rows that may leave.

A user's `Request` goes to a `Releaser`, which has a `Drawing` draw each block until all its rows pass the tests.
A `Delivery` then spells the rows like the input's.
"""
