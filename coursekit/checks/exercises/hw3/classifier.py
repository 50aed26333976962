"""Exercises 6 and 9: the baseline rule and the stream."""

import operator
from collections.abc import Callable
from functools import partial

from numpy.random import Generator

from coursekit.checks import Mistake
from coursekit.checks.exercises import Inputs
from coursekit.checks.exercises.hw3 import Pairs, declare_exercise

# 6. The baseline rule


def generate_baseline_input(rng: Generator, n: int, *, edge_cases: bool) -> Inputs:
    """Class sizes are powers of two, so that scores and their ties are exact."""
    min_size = int(rng.integers(1, 4)) if edge_cases else 1
    lengths = rng.permutation([2, 4] if n < 8 else [4, 8]).tolist()
    while True:
        positive, negative = (
            [(int(rng.integers(min_size + 1, 7)), int(rng.integers(6))) for _ in range(length)]
            for length in lengths
        )
        if edge_cases:
            positive[0], negative[0] = (min_size - 1, int(rng.integers(1, 6))), (min_size, 2)
            if rng.permutation(2)[0]:
                positive, negative = negative, positive
        first, second, _ = score_baseline(positive, negative, min_size)
        if first and second and (first == second) == (edge_cases and n % 2 == 1):
            return {"positive": positive, "negative": negative, "min_cardinality": min_size}


def score_baseline(
    positive: Pairs,
    negative: Pairs,
    min_cardinality: int,
    *,
    divisor: Callable[[Pairs, Pairs, list[int]], int] = lambda own, other, counted: len(own),
    wins: Callable[[float, float], bool] = operator.lt,
) -> tuple[float, float, bool]:
    scores = []
    for own, other in ((positive, negative), (negative, positive)):
        counted = [count for size, count in own if size >= min_cardinality]
        scores.append(sum(counted) / divisor(own, other, counted))
    return scores[0], scores[1], wins(*scores)


BASELINE = declare_exercise(
    "hw3.baseline",
    inputs=partial(generate_baseline_input, edge_cases=False),
    reference=score_baseline,
    sizes=(2, 3, 4, 5, 8, 9),
    mistakes=[
        Mistake(
            "the higher score wins",
            partial(score_baseline, wins=operator.gt),
            "Counterexamples speak against a class, so the lower score wins.",
        ),
        Mistake(
            "not divided by the class size",
            partial(score_baseline, divisor=lambda own, other, counted: 1),
            "These are sums. Divide each by the number of examples in its class.",
        ),
        Mistake(
            "divided by the other class",
            partial(score_baseline, divisor=lambda own, other, counted: len(other)),
            "Each sum is divided by the size of the other class here. Use its own.",
        ),
    ],
)

BASELINE_EDGES = declare_exercise(
    "hw3.baseline_edges",
    inputs=partial(generate_baseline_input, edge_cases=True),
    reference=score_baseline,
    sizes=(2, 3, 4, 5, 8, 9),
    mistakes=[
        Mistake(
            "ignores min_cardinality",
            lambda positive, negative, _: score_baseline(positive, negative, 0),
            "A hypothesis with fewer than `min_cardinality` attributes must add nothing.",
        ),
        Mistake(
            "needs more than min_cardinality",
            lambda positive, negative, min_size: score_baseline(positive, negative, min_size + 1),
            "A hypothesis with exactly `min_cardinality` attributes counts.",
        ),
        Mistake(
            "small hypotheses leave the divisor",
            partial(score_baseline, divisor=lambda own, other, counted: len(counted)),
            "A hypothesis that is too small adds nothing, but its example stays in the divisor.",
        ),
        Mistake(
            "ties go to the positive class",
            partial(score_baseline, wins=operator.le),
            "With equal scores the negative class wins.",
        ),
    ],
)

# 9. The streaming protocol


def generate_stream_input(rng: Generator, n: int, *, update: bool) -> Inputs:
    return {
        "rows": rng.permutation(list("abcdefghijkmnpqrstuvwxyz"))[:n].tolist(),
        "labels": [*(rng.random(n - 2) < 0.5).tolist(), False, True],
        "n_train": max(1, n // 3),
        "update": update,
    }


def run_stream(
    rows: list[str],
    labels: list[bool],
    n_train: int,
    update: bool,
    *,
    select_training: Callable[[int, int], slice] | None = None,
) -> list[str]:
    """The output of the notebook's `spy`. `select_training` gives row i's training rows."""
    tokens = [row + "-+"[label] for row, label in zip(rows, labels, strict=True)]
    select_training = select_training or (lambda i, n: slice(i if update else n))
    return [
        f"{' '.join(tokens[select_training(i, n_train)])} ? {rows[i]}"
        for i in range(n_train, len(rows))
    ]


STREAM_GROWING = declare_exercise(
    "hw3.stream_growing",
    inputs=partial(generate_stream_input, update=True),
    reference=run_stream,
    sizes=(3, 4, 6, 9),
    mistakes=[
        Mistake(
            "trains on the row itself",
            partial(run_stream, select_training=lambda i, n: slice(i + 1)),
            "The row is in its own training set, with its label. Predict first, then learn it.",
        ),
        Mistake(
            "never learns",
            partial(run_stream, select_training=lambda i, n: slice(n)),
            "The training set stays as it began. With `update`, each predicted row joins it.",
        ),
        Mistake(
            "sliding window",
            partial(run_stream, select_training=lambda i, n: slice(i - n, i)),
            "The oldest rows drop out here. The training set only grows.",
        ),
        Mistake(
            "learns its own predictions",
            lambda rows, labels, n, update: run_stream(
                rows, labels[:n] + [True] * (len(rows) - n), n, update
            ),
            "A new row joins the training set with its true label, not with your prediction.",
        ),
    ],
)

STREAM_FIXED = declare_exercise(
    "hw3.stream_fixed",
    inputs=partial(generate_stream_input, update=False),
    reference=run_stream,
    sizes=(3, 4, 6, 9),
    mistakes=[
        Mistake(
            "always learns",
            partial(run_stream, select_training=lambda i, n: slice(i)),
            "The training set grows although `update` is false.",
        ),
        Mistake(
            "one training row too many",
            partial(run_stream, select_training=lambda i, n: slice(n + 1)),
            "The first `n_train` rows end before row number `n_train`, which is to be predicted.",
        ),
        Mistake(
            "skips the first row",
            lambda *arguments: run_stream(*arguments)[1:],
            "The first prediction is missing. It is for row number `n_train`, counting from 0.",
        ),
    ],
)

EXERCISES = [BASELINE, BASELINE_EDGES, STREAM_GROWING, STREAM_FIXED]
