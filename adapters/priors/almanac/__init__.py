"""A prior that makes tables the way real ones come about.

`layouts` says what a row is. `origins` adds one column at a time: measured, looked up or worked out from others.
`effects` says how causes act, `forms` how a quantity is written down, and `gaps` why a cell stays empty.
Every decision goes through `luck`, whose odds were fitted to real tables. No draw is ever rejected or selected.
"""
