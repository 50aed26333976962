"""Exercises 1 to 3: meet and cover. Each case tries one pattern `p` against several others."""

import json
import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from numpy.random import Generator

from coursekit.checks import Exercise, Mistake
from coursekit.checks.exercises import Inputs
from coursekit.checks.exercises.hw4 import Operation, declare_exercise, shuffle_items


def generate_pattern_input(
    rng: Generator,
    n: int,
    *,
    draw: Callable[[Generator, int], tuple[Any, list[Any]]],
    with_missing: bool,
) -> Inputs:
    """`with_missing` adds None to the others from size 4, and makes `p` None at size 5."""
    p, others = draw(rng, n)
    others = shuffle_items(rng, others)[: 2 * n] + [None] * (with_missing and n >= 4)
    return {"p": None if with_missing and n == 5 else p, "others": shuffle_items(rng, others)}


def generate_intervals(rng: Generator, n: int) -> tuple[Any, list[Any]]:
    """Size 4 has negative ends, and sizes from 6 have fractions."""
    ends = rng.choice(30, 6, replace=False) - (30 if n == 4 else 8)
    a, b, c, d, e, f = sorted((ends / 32 + 1 / 64 if n >= 6 else ends).tolist())
    return (b, e), [(c, d), (b, b), (c, e), (b, e), (a, c), (d, f), (a, f), (f, f), (a, a)]


def generate_categories(rng: Generator, n: int) -> tuple[Any, list[Any]]:
    names = [0, 1, 1000] if n % 3 == 0 else shuffle_items(rng, ["red", "blue", "green", "grey"])
    others = [names[0], *(names[i] for i in rng.integers(3, size=n)), names[1]]
    return names[0], json.loads(json.dumps(others))  # equal objects that are not identical


def generate_part_sets(rng: Generator, n: int) -> tuple[Any, list[Any]]:
    a, b, c, d = shuffle_items(rng, ["hot", "iced", "tea", "milk", "C-O", "C-C", "N"])[:4]
    return {a, b}, [{a, b}, {a, b, c}, {a}, {b, c}, {c}, {c, d}, {a, b, c, d}]


def vectorize_meet(meet: Operation) -> Operation:
    return lambda p, others: [None if p is None or q is None else meet(p, q) for q in others]


def vectorize_covers(covers: Operation) -> Operation:
    return lambda p, others: [p is None or (q is not None and bool(covers(p, q))) for q in others]


def declare_operation_exercise(
    name: str, draw: Any, reference: Operation, mistakes: list[Mistake], with_missing: bool = True
) -> Exercise:
    inputs = partial(generate_pattern_input, draw=draw, with_missing=with_missing)
    sizes = (2, 3, 3, 4, 5, 6, 7)
    return declare_exercise(
        name, inputs=inputs, reference=reference, sizes=sizes, mistakes=mistakes
    )


def create_unhandled_none_mistake(operation: Operation) -> Mistake:
    return Mistake(
        "does not expect None",
        lambda p, others: [operation(p, q) for q in others],
        "Either argument may be None. Deal with that before you look inside them.",
    )


def create_missing_meet_mistake(meet: Operation) -> Mistake:
    return Mistake(
        "the meet skips a missing value",
        lambda p, others: [q if p is None else p if q is None else meet(p, q) for q in others],
        'None stands for "anything", not for "nothing". The meet must cover both sides, so with '
        "None it is None.",
    )


def create_missing_cover_mistakes(covers: Operation) -> list[Mistake]:
    return [
        Mistake(
            "covers a missing value",
            lambda p, others: [p is None or q is None or covers(p, q) for q in others],
            'Only "anything" covers a missing value. No other pattern does.',
        ),
        Mistake(
            "anything misses a missing value",
            lambda p, others: [q is not None and (p is None or covers(p, q)) for q in others],
            '"Anything" covers every value, even a missing one. Look at p before q.',
        ),
    ]


def compute_hull(p: Any, q: Any) -> tuple[float, float]:
    return min(p[0], q[0]), max(p[1], q[1])


def contains_interval(p: Any, q: Any) -> bool:
    return p[0] <= q[0] and q[1] <= p[1]


INTERVAL_MEET = declare_operation_exercise(
    "hw4.interval_meet",
    generate_intervals,
    vectorize_meet(compute_hull),
    [
        Mistake(
            "the overlap",
            vectorize_meet(lambda p, q: (max(p[0], q[0]), min(p[1], q[1]))),
            "This is the overlap. The meet is more general than both, so it holds them both.",
        ),
        Mistake(
            "p comes first",
            vectorize_meet(lambda p, q: (p[0], q[1])),
            "This takes the low end from p and the high end from q. Either may supply either.",
        ),
        Mistake(
            "compares whole pairs",
            vectorize_meet(lambda p, q: (min(p, q)[0], max(p, q)[1])),
            "The interval that starts later need not end later. Compare each end by itself.",
        ),
    ],
    with_missing=False,
)

INTERVAL_MEET_MISSING = declare_operation_exercise(
    "hw4.interval_meet_missing",
    generate_intervals,
    vectorize_meet(compute_hull),
    [
        create_unhandled_none_mistake(compute_hull),
        create_missing_meet_mistake(compute_hull),
        Mistake(
            "the whole line for anything",
            lambda p, others: [
                m or (-math.inf, math.inf) for m in vectorize_meet(compute_hull)(p, others)
            ],
            '"Anything" is None. The whole line is not the same, as it covers no missing value.',
        ),
    ],
)

INTERVAL_COVERS = declare_operation_exercise(
    "hw4.interval_covers",
    generate_intervals,
    vectorize_covers(contains_interval),
    [
        Mistake(
            "ends left out",
            vectorize_covers(lambda p, q: p[0] < q[0] and q[1] < p[1]),
            "An interval includes its ends.",
        ),
        Mistake(
            "any overlap",
            vectorize_covers(lambda p, q: p[0] <= q[1] and q[0] <= p[1]),
            "It is not enough that the two overlap. All of q must lie in p.",
        ),
        Mistake(
            "q covers p",
            vectorize_covers(lambda p, q: contains_interval(q, p)),
            "This asks whether q covers p. The first argument is the general one.",
        ),
        Mistake(
            "only the low end of q",
            vectorize_covers(lambda p, q: p[0] <= q[0] <= p[1]),
            "This looks only at the low end of q. Its high end must lie in p too.",
        ),
    ],
    with_missing=False,
)

INTERVAL_COVERS_MISSING = declare_operation_exercise(
    "hw4.interval_covers_missing",
    generate_intervals,
    vectorize_covers(contains_interval),
    [
        create_unhandled_none_mistake(contains_interval),
        *create_missing_cover_mistakes(contains_interval),
    ],
)

CATEGORY_MEET = declare_operation_exercise(
    "hw4.category_meet",
    generate_categories,
    vectorize_meet(lambda p, q: p if p == q else None),
    [
        Mistake(
            "returns whether they are equal",
            vectorize_meet(operator.eq),
            "The meet is a pattern, not a Boolean: the shared category, or None.",
        ),
        Mistake(
            "keeps both categories",
            vectorize_meet(lambda p, q: p if p == q else {p, q}),
            'A pattern is a single category. Two different ones meet in "anything".',
        ),
        Mistake(
            "0 taken for None",
            vectorize_meet(lambda p, q: p if p and p == q else None),
            "The category 0 is false to Python, but it is not missing. Test with `is None`.",
        ),
        create_missing_meet_mistake(lambda p, q: p if p == q else None),
    ],
)

CATEGORY_COVERS = declare_operation_exercise(
    "hw4.category_covers",
    generate_categories,
    vectorize_covers(operator.eq),
    [
        Mistake(
            "0 covers everything",
            lambda p, others: [not p or p == q for q in others],
            'The category 0 is false to Python, but it is not "anything". Test with `is None`.',
        ),
        Mistake(
            "only equality",
            lambda p, others: [p == q for q in others],
            'None is "anything", which covers every category, not only None.',
        ),
        *create_missing_cover_mistakes(operator.eq),
    ],
)

PARTS_MEET = declare_operation_exercise(
    "hw4.parts_meet",
    generate_part_sets,
    vectorize_meet(lambda p, q: p & q or None),
    [
        Mistake(
            "the union",
            vectorize_meet(operator.or_),
            "This is the union. Keep only the shared parts.",
        ),
        Mistake(
            "an empty set for anything",
            vectorize_meet(operator.and_),
            'With no shared part the meet is "anything", which is None and not an empty set.',
        ),
        create_unhandled_none_mistake(lambda p, q: p & q or None),
        create_missing_meet_mistake(lambda p, q: p & q or None),
    ],
)

PARTS_COVERS = declare_operation_exercise(
    "hw4.parts_covers",
    generate_part_sets,
    vectorize_covers(operator.le),
    [
        Mistake(
            "the larger set covers",
            vectorize_covers(operator.ge),
            "Fewer parts make a pattern more general, so it is the smaller set that covers.",
        ),
        Mistake(
            "one shared part is enough",
            vectorize_covers(operator.and_),
            "q must have every part of p, not just one.",
        ),
        Mistake(
            "proper subset",
            vectorize_covers(operator.lt),
            "A pattern covers itself. For sets, `<` leaves out the equal one.",
        ),
        create_unhandled_none_mistake(operator.le),
        *create_missing_cover_mistakes(operator.le),
    ],
)

EXERCISES = [
    INTERVAL_MEET,
    INTERVAL_MEET_MISSING,
    INTERVAL_COVERS,
    INTERVAL_COVERS_MISSING,
    CATEGORY_MEET,
    CATEGORY_COVERS,
    PARTS_MEET,
    PARTS_COVERS,
]
