"""The target head of `NAME+head`: a model, fitted to the training rows, that draws the target from the other columns.

target_head.py     the head round any generator's rows; start here
ensemble.py        how it is fitted, and how it draws
predictors.py      the ensemble's members
balanced_draws.py  draws whose errors cancel between similar rows
"""
