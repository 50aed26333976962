"""The `auto` rule: a vote of short hypotheses that are grown for each query.

The meet of a query with an example has a condition on every column, so on a wide table it covers
that example alone. This rule looks for the few conditions that matter:

1. Start from the empty hypothesis, which covers all training rows.
2. Draw a few conditions, each of which separates two covered examples of different classes. Take
   the one that best separates the classes. Add it or its opposite, as the query satisfies.
3. Stop when one class is left, or fewer than `min_extent` rows. Vote with their class shares.

Cross-validation chooses `min_extent`: noisy data needs broad hypotheses, clean data narrow ones.
Its held-out votes also fit the blend with the votes of `similarity.py`, and its calibration.
"""

from functools import partial

import numpy as np

from coursekit._lazy.auto.blending import Blend, average_noisy_votes
from coursekit._lazy.auto.index import TrainingIndex
from coursekit._lazy.auto.layout import Layout, Queries
from coursekit._lazy.auto.precision import PrecisionEstimator
from coursekit._lazy.auto.similarity import MAX_EXAMPLES, SimilarityModel
from coursekit._lazy.chunks import map_chunks
from coursekit._lazy.encoding.schema import Schema
from coursekit._lazy.rows import Hypothesis, Rows
from coursekit._utils.parallel import map_in_threads

MIN_EXTENTS = (2, 5, 10, 20, 40, 80)
MIN_HYPOTHESES, MAX_HYPOTHESES = 150, 500
MAX_STEPS = 32
MAX_CANDIDATES = 32
FOLD_COUNT, HYPOTHESES_PER_FOLD = 10, 12
MAX_ROWS_PER_FOLD = 200
MIN_ROWS_FOR_BLENDING = 32  # fewer held-out votes are too noisy to fit a blend
MIN_EXAMPLES_PER_CLASS = 10
MIN_ROWS_FOR_THREADS = 200  # on fewer rows, starting threads costs as much as they save
MEETS_PER_COLUMN = 16  # of a custom pattern type


def list_min_extents(row_count: int) -> list[int]:
    """The stopping sizes to choose from, for `row_count` training rows."""
    return [size for size in MIN_EXTENTS if size <= max(row_count / 4, 2)]


class AutoVoter:
    """The voter behind ``rule="auto"``."""

    rule = "auto"

    def __init__(self, schema: Schema, n_classes: int, *, seed: int) -> None:
        self.min_extent = 5
        self._schema = schema
        self._index = TrainingIndex(len(schema.number_columns), n_classes)
        self._objects: list[np.ndarray] = []
        self._blend: Blend | None = None
        self._held_out_rows = np.zeros(0, np.int64)
        self._held_out_probabilities = np.zeros((0, n_classes))
        rng = np.random.default_rng(seed)
        self._seeds = rng.integers(2**63, size=MAX_HYPOTHESES, dtype=np.uint64)

    @property
    def class_sizes(self) -> np.ndarray:
        return self._index.class_sizes

    @property
    def hypothesis_share(self) -> float:
        """The weight of the hypotheses in the blend."""
        return float(self._blend.weights[0]) if self._blend else 1.0

    def add_rows(self, rows: Rows, labels: np.ndarray) -> None:
        if rows.objects.size:
            self._objects.extend(rows.objects)
        # Tuning is repeated only on reaching a size with four significant bits. Those lie 6% to
        # 12% apart, so adding one row is cheap.
        row_count = self._index.n_rows + len(rows)
        spacing = 1 << max(row_count.bit_length() - 4, 0)
        needs_tuning = len(rows) > row_count % spacing or not self.class_sizes[labels].all()
        self._index.add_rows(rows, labels)
        if needs_tuning and not self._objects:  # their meets run in Python, too slowly for this
            self._tune_parameters()

    def compute_votes(self, queries: Rows) -> np.ndarray:
        """The probability of each class."""

        def vote_on_chunk(chunk: slice) -> np.ndarray:
            rows = queries[chunk]
            shares = self._run_vote(rows, self._compute_meets(rows.objects[0])[1])[0]
            if not self._blend:
                return shares
            scores = self._similarity.compute_scores(Queries(rows.numbers, rows.starts, rows.ids))
            return self._blend.compute_probabilities(shares, scores)

        # Large chunks share more work, but meets belong to one query.
        chunk_size = 1 if self._objects else 1024
        votes = np.concatenate(map_chunks(vote_on_chunk, len(queries), chunk_size, "Classifying"))
        votes *= self.class_sizes > 0
        return votes / votes.sum(axis=1, keepdims=True)

    def explain_query(
        self, query: Rows, top: int | None, class_weights: np.ndarray
    ) -> list[Hypothesis]:
        """The hypotheses of one query, or the `top` best generalisations of them for each class."""
        from coursekit._lazy.auto.explanation import HypothesisBuilder

        meet_columns, meets = self._compute_meets(query.objects[0])
        shares, conditions = self._run_vote(query, meets)
        builder = HypothesisBuilder(
            self._index.get_layout(meets),
            self._index.slots,
            query,
            np.array(self._schema.attribute_columns),
            self._objects,
            meet_columns,
            PrecisionEstimator(
                self._index.labels, self._held_out_rows, self._held_out_probabilities
            ),
            class_weights / (len(conditions) * (shares @ class_weights)),
        )
        return builder.build_hypotheses(conditions, top)

    def _run_vote(self, rows: Rows, meets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean class shares of each query's hypotheses, and a single query's conditions."""
        # On a small table hypotheses are cheap, and the vote has more variance.
        seeds = self._seeds[: max(160_000 // self._index.n_rows, MIN_HYPOTHESES)]
        layout = self._index.get_layout(meets)
        queries = Queries(rows.numbers, rows.starts, rows.ids)
        # The split depends on the training rows alone, so sums round identically in every batch.
        seed_groups = np.array_split(seeds, 8 if self._index.n_rows >= MIN_ROWS_FOR_THREADS else 1)
        grow_hypotheses = partial(self._grow_hypotheses, layout, queries, [self.min_extent])
        shares, conditions = zip(*map_in_threads(grow_hypotheses, seed_groups), strict=True)
        mean_shares = np.sum(shares, axis=0)[0] / len(seeds)
        return mean_shares, np.concatenate(conditions)

    def _grow_hypotheses(
        self, layout: Layout, queries: Queries, min_extents: list[int], seeds: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Summed class shares (stopping sizes by queries by classes), and a query's conditions."""
        from coursekit._lazy.auto.kernels import grow_hypotheses

        attribute_count = np.count_nonzero(layout.bitset_indices >= 0)
        feature_count = len(layout.numbers) + len(layout.meets) + attribute_count
        n_candidates = min(round(feature_count**0.5), MAX_CANDIDATES)
        conditions = np.zeros((len(seeds), MAX_STEPS + 1, 3))
        shares = np.zeros((len(min_extents), len(queries.numbers), len(self._index.class_sizes)))
        grow_hypotheses(
            layout, queries, seeds, n_candidates, np.array(min_extents), conditions, shares
        )
        return shares, conditions

    def _tune_parameters(self) -> None:
        """Choose the stopping size and the blend with the least error on held-out training rows."""
        index = self._index
        rows = np.random.default_rng(0).permutation(index.n_rows)[: FOLD_COUNT * MAX_ROWS_PER_FOLD]
        truth = index.labels[rows, None] == np.arange(len(self.class_sizes))
        candidates = list_min_extents(index.n_rows)
        first_votes, second_votes = self._compute_held_out_votes(rows, candidates)
        # So few hypotheses make a noisy vote. Multiplying the errors of two independent votes,
        # instead of squaring one, cancels that noise.
        errors = ((first_votes - truth) * (second_votes - truth)).sum(axis=(1, 2))
        best = errors.argmin()
        self.min_extent = candidates[best]
        shares = average_noisy_votes(first_votes[best], second_votes[best])
        self._blend, self._held_out_rows, self._held_out_probabilities = None, rows, shares
        # Kernels that see a sample of a large table would outvote a class that the sample misses.
        required_sizes = np.minimum(self.class_sizes / 2, MIN_EXAMPLES_PER_CLASS)
        has_all_classes = (truth[:MAX_EXAMPLES].sum(axis=0) >= required_sizes).all()
        if index.n_rows < MIN_ROWS_FOR_BLENDING or not has_all_classes:
            return

        example_slots, other_slots = np.split(index.slots[rows], [MAX_EXAMPLES])
        self._similarity = SimilarityModel(index.build_queries(example_slots), truth[:MAX_EXAMPLES])
        other_scores = self._similarity.compute_scores(index.build_queries(other_slots))
        scores = np.hstack([self._similarity.left_out_scores, other_scores])
        self._blend = Blend(shares, scores, truth, errors[best])
        self._held_out_probabilities = self._blend.compute_probabilities(shares, scores)

    def _compute_held_out_votes(self, rows: np.ndarray, min_extents: list[int]) -> np.ndarray:
        """Two independent cross-validated votes, each stopping sizes by `rows` by classes."""
        index, layout = self._index, self._index.get_layout()
        order = np.argsort(index.labels[rows], kind="stable")  # stratifies the folds
        seeds = self._seeds[: FOLD_COUNT * HYPOTHESES_PER_FOLD].reshape(FOLD_COUNT, 2, -1)
        votes = np.empty((2, len(min_extents), len(rows), len(self.class_sizes)))

        def vote_on_fold(fold: int) -> None:
            positions = order[fold::FOLD_COUNT]
            held_out = index.slots[rows[positions]]
            training_layout = layout._replace(filled=layout.filled & ~index.build_bitset(held_out))
            queries = index.build_queries(held_out)
            for vote, vote_seeds in zip(votes, seeds[fold], strict=True):
                shares, _ = self._grow_hypotheses(training_layout, queries, min_extents, vote_seeds)
                vote[:, positions] = shares / len(vote_seeds)

        folds = range(min(FOLD_COUNT, len(rows)))
        list(map_in_threads(vote_on_fold, folds, index.n_rows >= MIN_ROWS_FOR_THREADS))
        return votes

    def _compute_meets(self, query: np.ndarray) -> tuple[list[int], np.ndarray]:
        """The query's meets with some examples in the custom columns: column and extent of each."""
        columns, extents = [], []
        for column, pattern in enumerate(query):
            if pattern is None:
                continue
            known_rows = [i for i, row in enumerate(self._objects) if row[column] is not None]
            values = [self._objects[i][column] for i in known_rows]
            for example in values[:: len(values) // MEETS_PER_COLUMN + 1]:
                meet = pattern & example
                if not meet.is_anything:
                    covered = np.array([meet <= value for value in values], bool)
                    columns.append(column)
                    extents.append(self._index.build_bitset(self._index.slots[known_rows][covered]))
        return columns, np.array(extents, np.uint64, ndmin=2)[: len(extents)]
