"""What a prior teaches: a small in-context predictor is pretrained on its tables, and examined on real ones.

tables (`teachers`) -> `episodes` -> `training` of the `network` -> the `exam`, which the `baselines` also sit
"""
