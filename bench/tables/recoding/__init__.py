"""Changes of columns that are made before a generator learns, and undone on its rows.

A `Recoding` is a list of `Step`s. `keeping.py` fits the steps that keep rules, such as leaving out a total, and
`taming.py` those that tame awkward columns, such as hiding the code -999.
"""
