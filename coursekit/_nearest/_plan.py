"""Choose the method that finds candidates. The choice affects run time, not the result."""

import sys
from collections.abc import Callable

import numpy as np

from coursekit._nearest._product import ProductSearch
from coursekit._nearest._space import EuclideanSpace, Pairs, SearchCriteria, split_range
from coursekit._nearest._tree import TreeSearch
from coursekit._utils.parallel import map_in_threads, one_blas_thread
from coursekit._utils.progress import track_progress

# Minimum estimated run times at which each feature is worth its overhead.
_MIN_TREE_SECONDS, _MIN_THREADING_SECONDS = 0.001, 0.008
_MIN_SCIPY_IMPORT_SECONDS, _MIN_PROGRESS_BAR_SECONDS = 0.1, 0.5


class SearchPlan:
    """Applies the methods from the fastest to the most precise, each to unanswered queries.

    `select_pairs` reduces each batch's candidates to its results, which bounds memory use.
    """

    def __init__(
        self,
        space: EuclideanSpace,
        points: np.ndarray,
        criteria: SearchCriteria,
        select_pairs: Callable[[Pairs], Pairs],
    ) -> None:
        self.space, self.points, self.criteria = space, points, criteria
        self.select_pairs = select_pairs
        self.seconds_per_query = space.nanoseconds_per_pair * len(points) * 1e-9  # for the product
        self.results: list[Pairs] = []
        self.is_answered = np.zeros(len(space.queries), dtype=bool)

    def execute(self, queries: np.ndarray) -> Pairs:
        """Return the selected pairs of all queries, sorted by query."""
        if not len(self.points):
            return Pairs.concatenate([])
        with one_blas_thread:
            if tree := self._create_tree_if_faster(queries):
                ordered = tree.sort_by_leaf(queries) if self.criteria.exclude_self else queries
                self._run_batches(tree, ordered)
            self._search_by_product(self.space, queries, is_float32=True)
            self._search_per_cluster(queries[~self.is_answered[queries]])
            self._search_by_product(self.space, queries, is_float32=False)
        pairs, self.results = Pairs.concatenate(self.results), []  # frees the parts
        return pairs.sort_by_query()

    def _create_tree_if_faster(self, queries: np.ndarray) -> TreeSearch | None:
        """Build a tree and time it on a sample, if that is cheap relative to the product.

        The column count is a poor predictor: nine may be too many, or fifty may be correlated.
        """
        column_count = self.space.column_count
        build_seconds = 2e-8 * len(self.points) * column_count
        is_imported = column_count == 1 or "scipy.spatial" in sys.modules
        min_seconds = _MIN_TREE_SECONDS if is_imported else _MIN_SCIPY_IMPORT_SECONDS
        product_seconds = self.seconds_per_query * len(queries)
        if product_seconds < max(min_seconds, 8 * build_seconds) or column_count > 64:
            return None
        tree = self._create_tree() if self.seconds_per_query > 6e-7 else None
        if tree and (column_count <= 3 or tree.is_faster_than(self.seconds_per_query, queries)):
            return tree
        return None

    def _create_tree(self) -> TreeSearch | None:
        if self.space.max_tree_distance == 0:
            return None
        points, coordinates = self.space.get_tree_coordinates(self.points, query=False)
        if len(points) < self.criteria.k + 2:
            return None
        return TreeSearch(self.space, points, coordinates, self.criteria)

    def _search_by_product(
        self, space: EuclideanSpace, queries: np.ndarray, *, is_float32: bool
    ) -> None:
        queries = queries[~self.is_answered[queries]]
        if not len(queries):
            return
        try:
            search = ProductSearch(space, self.points, self.criteria, is_float32=is_float32)
            self._run_batches(search, queries)
        except OverflowError:
            if not is_float32:
                raise

    def _search_per_cluster(self, queries: np.ndarray) -> None:
        """Repeat the search with the origin inside each cluster of unanswered queries.

        A product cannot distinguish rows far from the origin, such as those with a code 999999.
        """
        failure_count = 0
        while len(queries) > 32 and failure_count < 3:
            space = self.space.centre_on_query(queries[0])
            before, after = (_compute_magnitudes(s, queries) for s in (self.space, space))
            is_near = after < 1e-3 * before
            if is_near.sum() > 32:
                self._search_by_product(space, queries[is_near], is_float32=True)
            else:
                failure_count += 1
            queries = queries[1:][~is_near[1:]]

    def _run_batches(self, method: TreeSearch | ProductSearch, queries: np.ndarray) -> None:
        def search_batch(batch: slice) -> tuple[Pairs, np.ndarray]:
            pairs, answered = method(queries[batch])
            return self.select_pairs(pairs) if len(pairs.query) else pairs, answered

        seconds = method.seconds_per_query * len(queries)
        use_threads = seconds > _MIN_THREADING_SECONDS
        batch_size = min(method.batch_size, 1 + len(queries) // (1 + use_threads))
        batches = split_range(len(queries), 1, batch_size)
        results = map_in_threads(search_batch, batches, use_threads)
        if seconds > _MIN_PROGRESS_BAR_SECONDS:
            results = track_progress(results, label="Neighbours", total=len(batches), unit="batch")
        for pairs, answered in results:
            self.results.append(pairs)
            self.is_answered[answered] = True


def _compute_magnitudes(space: EuclideanSpace, queries: np.ndarray) -> np.ndarray:
    batches = split_range(len(queries), space.factor_width)
    sizes = [space.compute_factors(queries[batch], query=True).size for batch in batches]
    return np.concatenate(sizes)
