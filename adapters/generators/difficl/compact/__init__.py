"""The shipped design: normal scores, closed-form estimates, and a small network that weighs them."""
