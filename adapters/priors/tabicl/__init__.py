"""TabICL's priors (Qu et al. 2025), drawn by the `tabicl` package."""
