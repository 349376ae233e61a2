"""Predicts a masked column of few values from the rest of its row, and draws it again after diffusion.

One score cannot set a category's levels equally far apart, so diffusion blurs what tells them apart.
"""
