"""Read your own tables, and load the data sets of the course.

>>> from coursekit import datasets
>>> datasets.load("haberman").X.shape
(306, 3)
"""

import lazy_loader

# The names in __init__.pyi are imported on first use, so reading a roster does not import pandas.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
