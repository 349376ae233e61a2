"""Which generator, stopped at which checkpoint, gives the most useful rows for the least leakage?"""

import lazy_loader

# The public names are in __init__.pyi. Each loads on first use, so that the command line starts at once.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
