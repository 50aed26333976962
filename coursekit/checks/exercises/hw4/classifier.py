"""Exercises 6 to 8: the classifier."""

import math
import operator
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from numpy.random import Generator

from coursekit.checks import Mistake
from coursekit.checks.exercises import Inputs
from coursekit.checks.exercises.hw4 import Operation, declare_exercise, shuffle_items

Row = list[Any]
# `is` and `in` would pass for `==` with single letters.
CLASS_NAMES = ("ripe", "unripe", "overripe")

# 6 and 7. Rows of a prefix and two divisors


def compute_toy_meet(p: Any, q: Any) -> Any:
    if p is None or q is None:
        return None
    if isinstance(p, str):
        return next((p[:n] for n in range(len(p), 0, -1) if q.startswith(p[:n])), None)
    return math.gcd(p, q) if math.gcd(p, q) > 1 else None


def generate_toy_row(rng: Generator) -> Row:
    word = str(rng.choice(["tea", "ten", "test", "tree", "sea"]))
    row = [word, *rng.choice([4, 6, 9, 10, 12, 15, 18], 2).tolist()]
    return [None if rng.random() < 0.15 else value for value in row]


def generate_hypothesis_input(rng: Generator, n: int) -> Inputs:
    """The hypothesis has cardinality n % 4. At size 7, two of its columns are equal."""
    while True:
        x, example = generate_toy_row(rng), generate_toy_row(rng)
        pattern, cardinality = build_hypothesis(x, example)
        if cardinality == n % 4 and x != example and (n != 7 or pattern[1] == pattern[2]):
            return {"x": x, "example": example}


def build_hypothesis(
    x: Row, example: Row, *, size: Callable[[Row], int] = lambda p: len(p) - p.count(None)
) -> tuple[Row, int]:
    pattern = list(map(compute_toy_meet, x, example))
    return pattern, size(pattern)


HYPOTHESIS = declare_exercise(
    "hw4.hypothesis",
    inputs=generate_hypothesis_input,
    reference=build_hypothesis,
    sizes=(1, 2, 3, 4, 5, 6, 6, 7),
    mistakes=[
        Mistake(
            "counts every column",
            partial(build_hypothesis, size=len),
            'A column whose meet is "anything" says nothing, and does not count.',
        ),
        Mistake(
            "counts the empty columns",
            partial(build_hypothesis, size=lambda pattern: pattern.count(None)),
            'This counts the columns that are "anything". Count the others.',
        ),
        Mistake(
            "drops the empty columns",
            lambda *rows: (
                [p for p in build_hypothesis(*rows)[0] if p],
                build_hypothesis(*rows)[1],
            ),
            "Keep None in the list, or the patterns no longer line up with their columns.",
        ),
        Mistake(
            "keeps only equal values",
            lambda x, example: build_hypothesis(
                x, [q if p == q else None for p, q in zip(x, example, strict=True)]
            ),
            "Different values can still have something in common. Ask the column's own meet.",
        ),
    ],
)


def generate_count_input(rng: Generator, n: int) -> Inputs:
    """A covered row in each class, and one that fails in a single column."""
    start, factor = str(rng.choice(["t", "te"])), int(rng.choice([2, 3]))
    last_values = [5 if n == 3 else None, 5]  # without None, np.array(rows) would hold strings
    rows = [[f"{start}a", factor * k, last_values[k % 2]] for k in rng.integers(1, 7, 3).tolist()]
    rows = [*rows[: 2 + (n > 3)], [start, [None, 5 * factor + 1][n % 2], 4]]
    rows += [generate_toy_row(rng) for _ in range(n - len(rows))]
    names = shuffle_items(rng, CLASS_NAMES)
    labels = names[: 2 + (n > 3)] + rng.choice(names, n - 2 - (n > 3)).tolist()
    if n == 6:  # the support exceeds the counterexamples
        rows[3:], labels[3:] = [list(rows[0]) for _ in range(3)], [names[0]] * 3
    order = rng.permutation(n)
    return {
        "pattern": [start, factor, 2 if n % 5 == 0 else None],
        "label": names[0],
        "rows": [rows[g] for g in order],
        "labels": [labels[g] for g in order],
    }


def count_covered_rows(
    pattern: Row,
    label: str,
    rows: list[Row],
    labels: list[str],
    *,
    quantifier: Callable[[Iterable[bool]], bool] = all,
    covers: Operation = lambda p, q: compute_toy_meet(p, q) == p,
    report: Operation = lambda support, counterexamples: (support, counterexamples),
) -> tuple[int, int]:
    pairs = zip(rows, labels, strict=True)
    covered = [name for row, name in pairs if quantifier(map(covers, pattern, row))]
    return report(covered.count(label), len(covered) - covered.count(label))


COUNT = declare_exercise(
    "hw4.count",
    inputs=generate_count_input,
    reference=count_covered_rows,
    sizes=(3, 4, 4, 6, 7, 10, 13, 20, 24),
    mistakes=[
        Mistake(
            "one column is enough",
            partial(count_covered_rows, quantifier=any),
            "A row counts here if one column covers it. Every column must.",
        ),
        Mistake(
            "the row covers the pattern",
            partial(count_covered_rows, covers=lambda p, q: compute_toy_meet(p, q) == q),
            "The cover functions take the pattern first and the row's value second.",
        ),
        Mistake(
            "skips missing values",
            partial(
                count_covered_rows, covers=lambda p, q: q is None or compute_toy_meet(p, q) == p
            ),
            'A missing value is let through here. Only "anything" covers it, as `covers` knows.',
        ),
        Mistake(
            "support of all classes",
            partial(count_covered_rows, report=lambda own, others: (own + others, others)),
            "The support holds only the covered rows of the class `label`.",
        ),
        Mistake(
            "uncovered rows as counterexamples",
            lambda *arguments: (
                count_covered_rows(*arguments)[0],
                len(arguments[2]) - sum(count_covered_rows(*arguments)),
            ),
            "A counterexample is a row that the pattern does cover, but of another class.",
        ),
    ],
)

# 8. The standard rule


def generate_scores_input(rng: Generator, n: int, *, with_alpha: bool) -> Inputs:
    """α is a power of two, so that α·m is exact. Some counts equal it."""
    names = shuffle_items(rng, CLASS_NAMES)[: 2 + (n > 6)]
    labels = [*names, *rng.choice(names, n - len(names), p=[0.7, 0.3, 0][: len(names)]).tolist()]
    alpha = (0.5 if n < 12 else 0.25) if with_alpha and n != 7 else 0
    hypotheses = []
    for label in labels:
        m = n - labels.count(label)
        counterexamples = min(m, max(0, int(alpha * m) + int(rng.integers(-1, 2))))
        is_empty = with_alpha and rng.random() < 0.25
        hypotheses.append((label, 0 if is_empty else int(rng.integers(1, 4)), counterexamples))
    if n == 7:  # an empty hypothesis that α = 0 alone would accept
        hypotheses[0] = (labels[0], 0, 0)
    if n == 4:  # a class without a vote
        hypotheses = [(c, s, n - labels.count(c) if c == names[1] else a) for c, s, a in hypotheses]
    return {"hypotheses": shuffle_items(rng, hypotheses), "alpha": alpha}


def compute_scores(
    hypotheses: list[tuple[str, int, int]],
    alpha: float,
    *,
    min_cardinality: int = 1,
    accepts: Callable[..., bool] = lambda count, alpha, n, m: count <= alpha * m,
    divisor: Callable[[int, int], int] = lambda n, m: n,
) -> dict[str, float]:
    """`accepts` takes a counterexample count. A class has n rows, and the others have m."""
    scores = {}
    for name in sorted({label for label, _, _ in hypotheses}):
        own = [(size, count) for label, size, count in hypotheses if label == name]
        n, m = len(own), len(hypotheses) - len(own)
        votes = sum(size >= min_cardinality and accepts(count, alpha, n, m) for size, count in own)
        scores[name] = votes / divisor(n, m)
    return scores


SCORES = declare_exercise(
    "hw4.scores",
    inputs=partial(generate_scores_input, with_alpha=False),
    reference=compute_scores,
    sizes=(3, 4, 5, 6, 8, 11, 16),
    mistakes=[
        Mistake(
            "counts the votes",
            partial(compute_scores, divisor=lambda n, m: 1),
            "These are numbers of votes, which favour the larger class. Divide by its size.",
        ),
        Mistake(
            "divides by all rows",
            partial(compute_scores, divisor=operator.add),
            "The votes are divided by all the rows here. Divide by those of the class.",
        ),
        Mistake(
            "leaves out a class without votes",
            lambda *arguments: {
                name: score for name, score in compute_scores(*arguments).items() if score
            },
            "A class with no votes still needs its key, with the score 0.",
        ),
    ],
)

SCORES_ALPHA = declare_exercise(
    "hw4.scores_alpha",
    inputs=partial(generate_scores_input, with_alpha=True),
    reference=compute_scores,
    sizes=(3, 4, 5, 6, 6, 7, 8, 11, 16, 22),
    mistakes=[
        Mistake(
            "α as a number of rows",
            partial(compute_scores, accepts=lambda count, alpha, n, m: count <= alpha),
            "α is a share. The number of counterexamples allowed is α times m.",
        ),
        Mistake(
            "α times its own class",
            partial(compute_scores, accepts=lambda count, alpha, n, m: count <= alpha * n),
            "Counterexamples come from the other classes, so α multiplies m, not n.",
        ),
        Mistake(
            "fewer than α·m",
            partial(compute_scores, accepts=lambda count, alpha, n, m: count < alpha * m),
            "A hypothesis with exactly α·m counterexamples votes.",
        ),
        Mistake(
            "empty hypotheses vote",
            partial(compute_scores, min_cardinality=0),
            "A hypothesis of cardinality 0 says nothing, and must not vote.",
        ),
    ],
)

EXERCISES = [HYPOTHESIS, COUNT, SCORES, SCORES_ALPHA]
