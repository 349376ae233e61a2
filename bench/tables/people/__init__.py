"""Which columns identify people, and which rows are about one person.

Start at `survey.py`. It asks the `evidence` files about each column, and then finds people by `keys.py` or, failing
that, by `repeated_records.py`.
"""
