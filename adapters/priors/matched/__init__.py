"""A prior whose dependence comes from a causal graph, and whose everything else is fitted to real tables."""
