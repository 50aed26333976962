"""Exact nearest-neighbour search, shared by the typology and VDBC.

Every search has two steps. A fast method with bounded rounding error (a k-d tree or a matrix
product) returns candidates that include the true neighbours. The candidates' distances are then
computed from the definition, so rounding never changes a neighbour.

All distances in this package are squared.
"""

from coursekit._nearest._duplicates import group_duplicates
from coursekit._nearest._product import map_distance_blocks
from coursekit._nearest._search import (
    find_k_nearest,
    find_nearest,
    find_within_radius,
    visit_within_radius,
)
from coursekit._nearest._space import (
    TIE_FACTOR,
    EuclideanSpace,
    Factors,
    Pairs,
    find_run_starts,
    split_range,
)

__all__ = [
    "TIE_FACTOR",
    "EuclideanSpace",
    "Factors",
    "Pairs",
    "find_k_nearest",
    "find_nearest",
    "find_run_starts",
    "find_within_radius",
    "group_duplicates",
    "map_distance_blocks",
    "split_range",
    "visit_within_radius",
]
