"""VDBC, the Voronoi diagram based classifier of Silva and Zanchettin (2016), and its evaluation.

Examples
--------
>>> from coursekit import vdbc
>>> model = vdbc.VDBC().fit([[0], [1], [2], [8], [10]], ["a", "a", "a", "b", "b"])
>>> model.prototypes_.ravel()
array([0.5, 1.5, 9. ])
"""

import lazy_loader

# The names in __init__.pyi are imported on first use. Only VDBC needs scikit-learn, whose import
# takes longer than most cross-validations.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
