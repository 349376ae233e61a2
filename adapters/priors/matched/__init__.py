"""A prior whose dependence comes from a causal graph, and whose everything else is fitted to real tables.

Of several graphs it keeps the one whose correlations best fit a real table's. Those correlations are among the
paper's features, so it looks more real in them than it is. `almanac` selects no draw.
"""
