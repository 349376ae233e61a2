"""DiffICL: a diffusion model, pretrained on many tables, that reads a new one as its context."""

from tabfrontier.adapters.generators.difficl.generator import DiffICL

__all__ = ["DiffICL"]
