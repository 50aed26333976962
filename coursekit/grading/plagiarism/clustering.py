"""Cluster similar submissions, and find those that contain a pasted text.

The thresholds count n-grams; a line of code adds about ten. They favour precision over recall:
a short exercise has few natural solutions, and a false accusation does harm.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from coursekit.grading.plagiarism.similarity import Answer, intersect_fingerprints

SIMILAR_FRACTION = 0.7  # of the shorter answer's n-grams
DUPLICATE_FRACTION = 0.85  # the same answer, except for small edits
MIN_EVIDENCE_NGRAMS = 25
LONG_ANSWER_NGRAMS = 80  # one duplicate answer of this size flags a pair
FLAG_THRESHOLD_NGRAMS = 2 * LONG_ANSWER_NGRAMS  # in all similar answers of a pair
PASTED_NGRAMS = 50  # of one original; there are few originals to match by chance
COMMON_ANSWER_FRACTION = 0.02  # of the class; a short answer this frequent is the natural one
_BATCH_SIZE = 256  # students compared with the class at a time, to bound memory


class AnswerLocation(NamedTuple):
    notebook: str
    question: str
    is_code: bool


class Fragment(NamedTuple):
    """The text of an answer cell, or of a cell or file that the student added."""

    location: AnswerLocation
    text: str
    is_added: bool


StudentAnswers = Mapping[AnswerLocation, Answer]


class SimilarPair(NamedTuple):
    """A student, the most similar classmate, and the weight of their shared n-grams."""

    first: str
    second: str
    evidence: float


def cluster_submissions(
    submissions: Mapping[str, StudentAnswers], class_size: int
) -> list[list[SimilarPair]]:
    """Groups of similar submissions, the smallest groups and strongest pairs first.

    Each student is paired only with the nearest classmate, so 300 copies give 299 pairs. The
    submissions after the first `class_size` are from earlier terms, and get no pair of their own.
    """
    students = list(submissions)
    if len(students) < 2:
        return []
    nearest, evidence = _find_nearest_submissions(list(submissions.values()), class_size)
    flagged = np.flatnonzero(evidence)
    edges = sparse.coo_array((evidence[flagged], (flagged, nearest[flagged])), (len(students),) * 2)
    _, labels = connected_components(edges, directed=False)
    pairs_by_label: dict[int, dict[tuple[int, int], SimilarPair]] = defaultdict(dict)
    for row in flagged[np.argsort(-evidence[flagged], kind="stable")]:
        first, second = sorted((row, nearest[row]))
        pair = SimilarPair(students[first], students[second], float(evidence[row]))
        pairs_by_label[labels[row]][first, second] = pair
    groups = [list(pairs.values()) for pairs in pairs_by_label.values()]
    return sorted(groups, key=lambda group: (len(group), -group[0].evidence))


def are_similar(first: Answer, second: Answer) -> bool:
    min_size = max(min(len(first.fingerprint), len(second.fingerprint)), 1)
    return len(intersect_fingerprints(first, second)) >= SIMILAR_FRACTION * min_size


def match_originals(
    submissions: Mapping[str, StudentAnswers], originals: Mapping[str, Answer]
) -> Iterator[tuple[str, dict[str, AnswerLocation]]]:
    """Each student who has enough of `originals`, with the location of each one by its name."""
    names = [
        name
        for name, original in originals.items()
        if len(original.fingerprint) * original.weight >= MIN_EVIDENCE_NGRAMS
    ]
    if not names:
        return
    sizes = np.array([len(originals[name].fingerprint) for name in names])
    weights = sizes * [originals[name].weight for name in names]
    row_keys = [(student, location) for student in submissions for location in submissions[student]]
    matrix = _build_incidence_matrix(
        [originals[name] for name in names]
        + [submissions[student][location] for student, location in row_keys]
    )
    overlaps = (matrix[len(names) :] @ matrix[: len(names)].T).tocoo()
    is_contained = overlaps.data >= DUPLICATE_FRACTION * sizes[overlaps.col]
    matches: dict[str, dict[int, AnswerLocation]] = defaultdict(dict)
    for row, column in zip(overlaps.row[is_contained], overlaps.col[is_contained], strict=True):
        student, location = row_keys[row]
        matches[student][column] = location
    for student, locations in matches.items():
        columns = sorted(locations)
        if weights[columns].max() >= PASTED_NGRAMS or weights[columns].sum() >= 2 * PASTED_NGRAMS:
            yield student, {names[column]: locations[column] for column in columns}


def _build_incidence_matrix(answers: list[Answer]) -> sparse.csr_array:
    """One row per answer and one column per n-gram, so that a product counts shared n-grams."""
    fingerprints = [answer.fingerprint for answer in answers]
    hashes, columns = np.unique(np.concatenate(fingerprints), return_inverse=True)
    row_offsets = np.cumsum([0, *map(len, fingerprints)])
    ones = np.ones(len(columns), dtype=np.float32)
    return sparse.csr_array((ones, columns, row_offsets), (len(answers), len(hashes)))


def _find_nearest_submissions(
    submissions: list[StudentAnswers], class_size: int
) -> tuple[np.ndarray, np.ndarray]:
    """For each submission, the most similar other and the evidence: 0 if below the threshold."""
    count = len(submissions)
    locations = sorted({location for answers in submissions for location in answers})
    indexes = [_QuestionIndex(location, submissions) for location in locations]
    code_sizes = np.zeros(count, dtype=np.float32)
    for index in indexes:
        code_sizes += index.sizes * index.is_code
    nearest, max_evidence = np.zeros(count, dtype=int), np.zeros(count)
    for start in range(0, class_size, _BATCH_SIZE):
        rows = np.arange(start, min(start + _BATCH_SIZE, class_size))
        code_overlap, evidence = np.zeros((2, len(rows), count), dtype=np.float32)
        for index in indexes:
            overlap, question_evidence = index.compare_rows(rows)
            code_overlap += overlap * index.is_code
            evidence += question_evidence
        # Code that is a duplicate throughout is flagged even when half the class has it.
        is_duplicate = code_overlap >= DUPLICATE_FRACTION * _compute_min_sizes(code_sizes, rows)
        evidence = np.maximum(evidence, code_overlap * is_duplicate)
        evidence[evidence < FLAG_THRESHOLD_NGRAMS] = 0
        evidence[np.arange(len(rows)), rows] = 0
        nearest[rows], max_evidence[rows] = evidence.argmax(axis=1), evidence.max(axis=1)
    return nearest, max_evidence


def _compute_min_sizes(sizes: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return np.minimum(sizes[rows, None], sizes)


class _QuestionIndex:
    """The n-grams of all answers at one location."""

    def __init__(self, location: AnswerLocation, submissions: list[StudentAnswers]) -> None:
        empty = Answer("", location.is_code, np.empty(0, dtype=np.uint64))
        self.matrix = _build_incidence_matrix([row.get(location, empty) for row in submissions])
        self.transposed = self.matrix.T.tocsr()
        self.is_code, self.weight = location.is_code, empty.weight
        self.sizes = (np.diff(self.matrix.indptr) * self.weight).astype(np.float32)

    def compare_rows(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The n-grams that `rows` share with each answer, and their weight as evidence."""
        overlap = (self.matrix[rows] @ self.transposed).toarray() * self.weight
        min_sizes = _compute_min_sizes(self.sizes, rows)
        is_similar = overlap >= np.maximum(SIMILAR_FRACTION * min_sizes, MIN_EVIDENCE_NGRAMS)
        max_frequency = max(5, COMMON_ANSWER_FRACTION * len(self.sizes))
        is_rare = is_similar.sum(axis=1, keepdims=True) <= max_frequency
        evidence = overlap * (is_similar & (is_rare | (overlap >= FLAG_THRESHOLD_NGRAMS)))
        is_long_copy = overlap >= np.maximum(DUPLICATE_FRACTION * min_sizes, LONG_ANSWER_NGRAMS)
        evidence[is_long_copy] *= FLAG_THRESHOLD_NGRAMS / LONG_ANSWER_NGRAMS
        return overlap, evidence
