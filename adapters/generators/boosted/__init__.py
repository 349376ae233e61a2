"""A chain of conditional distributions, each a smooth base that boosted trees correct.

generator.py    the Generator
chain.py        the order of the columns, fitting them all, and drawing whole rows
rows.py         rows in the making, and the threads that draw them
filling.py      drawing the cells that a row lacks
conditional.py  one column given some others: the base, corrected at every halving
base.py         the smooth first guess at a distribution
regression.py   its mean: a ridge regression, a kernel regression and trees
balance.py      uniform numbers whose luck cancels between similar rows
columns.py      a column as pieces, halvings and scales
trees.py        boosted trees: fitted by LightGBM, kept and evaluated as arrays
"""

from tabfrontier.adapters.generators.boosted.generator import Boosted

__all__ = ["Boosted"]
