"""Voting by a plain rule, and choosing that rule by leave-one-out."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from coursekit._lazy.chunks import map_chunks
from coursekit._lazy.counting.engines import Counts
from coursekit._lazy.plain.rules import (
    ClassTotals,
    compute_class_scores,
    convert_to_votes,
    find_accepted_hypotheses,
)
from coursekit._lazy.rows import Hypothesis, Rows, compute_meet

# In order of preference, since the first wins a tie.
CANDIDATES = (
    *(
        (rule, alpha)
        for alpha in (0.0, 0.001, 0.003, 0.01, 0.03, 0.1)
        for rule in ("standard", "standard-support")
    ),
    *(("ratio-support", alpha) for alpha in (1.0, 2.0, 4.0, 10.0, 30.0)),
    ("generators", None),
)
MAX_ROWS_WITHOUT_SAMPLING = 2500


@dataclass(eq=False)
class PlainVoter:
    """One of the four plain rules, on the counts of an engine."""

    engine: Any
    n_classes: int
    rule: str
    alpha: Any
    min_cardinality: int
    n_batches: int | None
    batch_size: int
    seed: int

    def __post_init__(self) -> None:
        self.row_batches: list[Rows] = []
        self.labels = np.empty(0, np.int64)
        self.original_indices = np.empty(0, np.int64)

    def add_rows(self, rows: Rows, labels: np.ndarray) -> None:
        """Append training rows, grouped by class, which speeds up counting and summing."""
        order = np.argsort(labels, kind="stable")
        self.row_batches.append(rows[order] if len(rows) > 1 else rows)
        self.engine.add_rows(self.row_batches[-1], labels[order])
        self.original_indices = np.concatenate([self.original_indices, len(self.labels) + order])
        self.labels = np.concatenate([self.labels, labels[order]])
        self.class_sizes = np.bincount(self.labels, minlength=self.n_classes)
        self.batches = None if self.n_batches is None else self._draw_batches(self.n_batches)
        sources = self.labels if self.batches is None else self.labels[self.batches[:, 0]]
        hypothesis_counts = np.bincount(sources, minlength=self.n_classes)
        self.class_totals = ClassTotals(sources, self.class_sizes, hypothesis_counts)

    def _draw_batches(self, n_batches: int) -> np.ndarray:
        """Random batches from each class, without replacement inside a batch (Floyd's method)."""
        rng, batches = np.random.default_rng(self.seed), []
        width = min(self.batch_size, self.class_sizes.max())
        for label in np.flatnonzero(self.class_sizes):
            members = np.flatnonzero(self.labels == label)
            drawn = np.empty((n_batches, 0), int)
            for last in range(max(0, len(members) - width), len(members)):
                sample = rng.integers(last + 1, size=(n_batches, 1))
                is_repeated = (drawn == sample).any(axis=1, keepdims=True)
                drawn = np.hstack([drawn, np.where(is_repeated, last, sample)])
            batches.append(members[drawn[:, np.arange(width) % drawn.shape[1]]])
        return np.concatenate(batches)

    @property
    def members(self) -> np.ndarray:
        """The examples that form each hypothesis."""
        return np.arange(len(self.labels))[:, None] if self.batches is None else self.batches

    def _score_counts(self, counts: Counts) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        is_voting = counts.cardinality >= self.min_cardinality
        is_voting &= find_accepted_hypotheses(self.rule, self.alpha, counts, self.class_totals)
        return *compute_class_scores(self.rule, counts, is_voting, self.class_totals), is_voting

    def _weight_scores(self, scores: np.ndarray, class_weights: np.ndarray) -> np.ndarray:
        return scores / class_weights if self.rule == "generators" else scores * class_weights

    def compute_scores(self, queries: Rows, class_weights: np.ndarray) -> np.ndarray:
        """The rule's score of each class, with a class of higher weight nearer to winning."""
        needs_support, chunk_size = self.rule.endswith("support"), self.engine.query_chunk_size

        def score_chunk(chunk: slice) -> np.ndarray:
            rows = queries[chunk]
            counts = self.engine.count_hypotheses(rows, self.batches, support=needs_support)
            return self._weight_scores(self._score_counts(counts)[0], class_weights)

        return np.concatenate(map_chunks(score_chunk, len(queries), chunk_size, "Classifying"))

    def compute_votes(self, queries: Rows) -> np.ndarray:
        votes = convert_to_votes(self.rule, self.compute_scores(queries, np.ones(self.n_classes)))
        return np.where(votes.any(axis=1, keepdims=True), votes, self.class_totals.present)

    def compute_counts(self, queries: Rows) -> Counts:
        """All counts, with the hypotheses in the order of the training rows."""
        order = np.argsort(self.original_indices) if self.batches is None else slice(None)

        def count_chunk(chunk: slice) -> np.ndarray:
            return np.array(self.engine.count_hypotheses(queries[chunk], self.batches))[:, :, order]

        chunks = map_chunks(count_chunk, len(queries), self.engine.query_chunk_size, "Counting")
        return Counts(*np.concatenate(chunks, axis=1))

    def explain_query(
        self, query: Rows, top: int | None, class_weights: np.ndarray
    ) -> list[Hypothesis]:
        """Each class's highest-weight hypotheses. Equal ones are merged into one."""
        counts = self.engine.count_hypotheses(query, self.batches)
        (scores,), (contributions,), (is_voting,) = self._score_counts(counts)
        (support,), (counterexamples,), _ = counts
        scores = self._weight_scores(scores, class_weights)
        labels, members = self.class_totals.labels, self.members
        totals = np.maximum(self.class_totals.sum_by_class(contributions[None])[0], 1)
        weights = contributions * scores[labels] / totals[labels]
        winner = scores.argmin() if self.rule == "generators" else None
        hypotheses: list[Hypothesis] = []
        for label in range(self.n_classes):
            # Equal hypotheses have equal counts, so they are adjacent in this order.
            indices = np.flatnonzero(is_voting & (labels == label))
            sort_key = -contributions[indices].astype(int)
            if label == winner:
                sort_key = -sort_key  # it won by having few counterexamples
            merged: dict[tuple, Hypothesis] = {}
            previous_counts = None
            order = np.lexsort((counterexamples[indices], -support[indices], sort_key))
            for index in indices[order]:
                pair = int(support[index]), int(counterexamples[index])
                may_repeat = pair == previous_counts and support[index] > 1
                if top is not None and len(merged) >= top and not may_repeat:
                    break
                previous_counts = pair
                intervals, attributes, objects = self._compute_conditions(query, members[index])
                key = (*intervals.items(), *attributes, *objects.items())
                hypothesis = merged.setdefault(
                    key, Hypothesis(label, *pair, 0.0, (), intervals, attributes, objects=objects)
                )
                examples = self.original_indices[members[index]].tolist()
                hypothesis.examples = sorted({*hypothesis.examples, *examples})
                hypothesis.weight += weights[index]
            hypotheses += list(merged.values())[:top]
        return hypotheses

    @property
    def rows(self) -> Rows:
        self.row_batches = [Rows.concatenate_batches(self.row_batches)]
        return self.row_batches[0]

    def _compute_conditions(self, query: Rows, members: np.ndarray) -> tuple[dict, list, dict]:
        """What the query shares with some examples: intervals, attributes and patterns."""
        rows = self.rows
        numbers = np.vstack([query.numbers, rows.numbers[members]])
        bounds = zip(numbers.min(axis=0).tolist(), numbers.max(axis=0).tolist(), strict=True)
        shared = set(query.ids.tolist()).intersection(*map(rows.get_attributes, members))
        patterns = map(compute_meet, np.vstack([query.objects, rows.objects[members]]).T)
        intervals = {j: pair for j, pair in enumerate(bounds) if not np.isnan(pair[0])}
        objects = {j: pattern for j, pattern in enumerate(patterns) if pattern is not None}
        return intervals, sorted(map(int, shared)), objects


class LeaveOneOutVoter(PlainVoter):
    """The plain rule and α with the best leave-one-out macro-F1 on the training rows.

    The choice is made again whenever the training set has doubled.
    """

    row_count_at_selection = 0

    def add_rows(self, rows: Rows, labels: np.ndarray) -> None:
        super().add_rows(rows, labels)
        if len(self.labels) >= 2 * self.row_count_at_selection:
            self.row_count_at_selection = len(self.labels)
            scores = self._compute_macro_f1()
            self.candidate_scores = dict(zip(CANDIDATES, scores.tolist(), strict=True))
            self.rule, self.alpha = CANDIDATES[scores.argmax()]

    def _compute_macro_f1(self) -> np.ndarray:
        present = np.flatnonzero(self.class_sizes)
        true_positives, predicted_counts = np.zeros((2, len(CANDIDATES), self.n_classes))
        for label in present.tolist():
            held_out = self._sample_held_out_rows(np.flatnonzero(self.labels == label))
            predicted = self._predict_left_out(held_out, label)
            counts = np.array([np.bincount(row, minlength=self.n_classes) for row in predicted])
            predicted_counts += counts * (self.class_sizes[label] / len(held_out))
            true_positives[:, label] = counts[:, label] * (self.class_sizes[label] / len(held_out))
        denominators = (predicted_counts + self.class_sizes)[:, present]
        return (2 * true_positives[:, present] / denominators).mean(axis=1)

    def _sample_held_out_rows(self, members: np.ndarray) -> np.ndarray:
        """The rows of a class to hold out: all, or evenly spaced ones if the table is large."""
        row_count = len(self.labels)
        fraction = max((MAX_ROWS_WITHOUT_SAMPLING / row_count) ** 3, 200 / row_count)
        sample_size = min(len(members), max(20, round(fraction * len(members))))
        return members[np.arange(sample_size) * len(members) // sample_size]

    def _predict_left_out(self, held_out: np.ndarray, label: int) -> np.ndarray:
        """Candidates by rows. A left-out row is counted with the rest, and then subtracted.

        That is exact, since a row lies inside every hypothesis that is formed from it.
        """
        rows, members, is_own_class = self.rows, self.members, self.class_totals.labels == label
        sizes = self.class_sizes - (np.arange(self.n_classes) == label)
        hypotheses = sizes if self.batches is None else self.class_totals.hypotheses
        class_totals = ClassTotals(self.class_totals.labels, sizes, hypotheses)

        def predict_chunk(chunk: slice) -> np.ndarray:
            support, counterexamples, cardinality = self.engine.count_hypotheses(
                rows[held_out[chunk]], self.batches
            )
            counts = Counts(support - is_own_class, counterexamples - ~is_own_class, cardinality)
            is_valid = cardinality >= self.min_cardinality
            is_valid &= (members != held_out[chunk, None, None]).all(axis=2)
            winners = []
            for rule, alpha in CANDIDATES:
                is_voting = is_valid & find_accepted_hypotheses(rule, alpha, counts, class_totals)
                scores, _ = compute_class_scores(rule, counts, is_voting, class_totals)
                winners.append(convert_to_votes(rule, scores).argmax(axis=1))
            return np.array(winners)

        chunk_size = self.engine.query_chunk_size
        return np.hstack(map_chunks(predict_chunk, len(held_out), chunk_size, "Choosing a rule"))
