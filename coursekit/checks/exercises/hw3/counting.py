"""Exercises 5, 7 and 8: counting, with sets and with bits."""

import operator
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

from bitarray import bitarray
from numpy.random import Generator

from coursekit.checks import Mistake
from coursekit.checks.exercises import Inputs
from coursekit.checks.exercises.hw3 import (
    Context,
    Pairs,
    declare_exercise,
    generate_descriptions,
    sample_subset,
)


def generate_count_input(rng: Generator, n: int) -> Inputs:
    """From size 3 there are equal examples, and from size 4 an empty hypothesis."""
    width = min(3 + n // 2, 9)
    x = sample_subset(rng, width, width - 1 - n // 8)
    own, others = generate_descriptions(rng, n, width), generate_descriptions(rng, n + 1, width)
    first, second = rng.choice(sorted(x), 2, replace=False).tolist()
    own[:2] = {first, second} | (set(range(width)) - x), {first}
    others[:2] = {first, second}, {first}
    if n >= 3:
        own[2], others[2] = set(own[0]), set(others[0])
    if n >= 4:
        own[3] -= x
    return {"x": x, "own": own, "others": [others[g] for g in rng.permutation(n + 1)]}


def count_with_sets(
    x: set[int],
    own: Context,
    others: Context,
    *,
    meet: Callable[..., set[int]] = operator.and_,
    is_contained: Callable[..., Any] = operator.le,
) -> Pairs:
    hypotheses = (meet(x, example) for example in own)
    return [
        (len(hypothesis), sum(bool(is_contained(hypothesis, other)) for other in others))
        for hypothesis in hypotheses
    ]


COUNT_SIZES = (2, 2, 3, 4, 5, 8, 14)

COUNT_SETS = declare_exercise(
    "hw3.count_sets",
    inputs=generate_count_input,
    reference=count_with_sets,
    sizes=COUNT_SIZES,
    mistakes=[
        Mistake(
            "proper subset",
            partial(count_with_sets, is_contained=operator.lt),
            "An example that equals the hypothesis contains it too. For sets, `<` leaves that out.",
        ),
        Mistake(
            "contained in the hypothesis",
            partial(count_with_sets, is_contained=operator.ge),
            "This counts the examples that lie inside the hypothesis. Turn the test round.",
        ),
        Mistake(
            "any overlap counts",
            partial(count_with_sets, is_contained=operator.and_),
            "A counterexample has all the hypothesis's attributes, not just one of them.",
        ),
        Mistake(
            "the whole example as hypothesis",
            partial(count_with_sets, meet=lambda x, example: example),
            "The hypothesis is not the whole example, only the part that it shares with x.",
        ),
        Mistake(
            "counts in its own class",
            lambda x, own, _: count_with_sets(x, own, own),
            "This is the support. Counterexamples come from the other class.",
        ),
        Mistake(
            "skips empty hypotheses",
            lambda *arguments: [pair for pair in count_with_sets(*arguments) if pair[0]],
            "An example that shares nothing with x still gets its pair.",
        ),
    ],
)


def generate_columns_input(rng: Generator, n: int) -> Inputs:
    width = min(3 + n // 2, 9)
    examples = generate_descriptions(rng, n, width - n % 2)  # odd sizes lack the last attribute
    examples[0], examples[-1] = examples[0] | {0}, examples[-1] - {0}
    return {"examples": examples, "n_attributes": width}


def build_columns(examples: Context, n_attributes: int) -> list[bitarray]:
    return [bitarray(m in example for example in examples) for m in range(n_attributes)]


COLUMNS = declare_exercise(
    "hw3.columns",
    inputs=generate_columns_input,
    reference=build_columns,
    sizes=(2, 3, 4, 5, 9, 17),
    mistakes=[
        Mistake(
            "a bitarray for each example",
            lambda examples, n: [bitarray(m in example for m in range(n)) for example in examples],
            "These are rows. Make a bitarray for each attribute, with a bit for each example.",
        ),
        Mistake(
            "one bitarray many times",
            lambda examples, n: [bitarray(map(bool, examples))] * n,
            "All the columns are one object: `[a] * n` does not copy a. Make a new one for each.",
        ),
        Mistake(
            "drops unused attributes",
            lambda *arguments: [column for column in build_columns(*arguments) if column.any()],
            "An attribute that no example has still needs its bitarray, of zeros.",
        ),
        Mistake(
            "bits in reverse",
            lambda examples, n: build_columns(examples[::-1], n),
            "The bits run backwards. Unlike in an integer, bit 0 of a bitarray is on the left.",
        ),
    ],
)


def generate_bits_input(rng: Generator, n: int) -> Inputs:
    if n == 1:  # a single attribute
        return {
            "x": {0},
            "own": [{0}, set()],
            "columns": [bitarray(rng.permutation([0, 1, 1]).tolist())],
        }
    inputs = generate_count_input(rng, n)
    inputs["columns"] = build_columns(inputs.pop("others"), min(3 + n // 2, 9))
    return inputs


def count_with_bits(
    x: set[int],
    own: Context,
    columns: list[bitarray],
    *,
    combine: Callable[..., bitarray] = operator.and_,
    start: str = "1",
) -> Pairs:
    pairs, mask = [], bitarray(start * len(columns[0]))
    for example in own:
        covered = mask  # an in-place `combine` changes the mask for the next example
        for attribute in x & example:
            covered = combine(covered, columns[attribute])
        pairs.append((len(x & example), covered.count()))
    return pairs


def _count_into_first_column(x: set[int], own: Context, columns: list[bitarray]) -> Pairs:
    pairs = []
    for example in own:
        selected_columns = [columns[attribute] for attribute in sorted(x & example)]
        covered = reduce(operator.iand, selected_columns or [bitarray("1" * len(columns[0]))])
        pairs.append((len(selected_columns), covered.count()))
    return pairs


COUNT_BITS = declare_exercise(
    "hw3.count_bits",
    inputs=generate_bits_input,
    reference=count_with_bits,
    sizes=(*COUNT_SIZES, 1),  # last, as it shows few of the mistakes
    mistakes=[
        Mistake(
            "OR for AND",
            partial(count_with_bits, combine=operator.or_, start="0"),
            "This marks the examples with any of the attributes. They must have all of them.",
        ),
        Mistake(
            "starts from zeros",
            partial(count_with_bits, start="0"),
            "Every count is 0. `&` only clears bits, so start with all of them set.",
        ),
        Mistake(
            "reuses the mask",
            partial(count_with_bits, combine=operator.iand),
            "`&=` changes a bitarray in place, so each hypothesis starts from what the last one "
            "left. Start each from a copy.",
        ),
        Mistake(
            "overwrites a column",
            _count_into_first_column,
            "The mask starts as one of the columns itself, so `&=` changes that column for all "
            "later hypotheses. Start from a copy.",
        ),
        Mistake(
            "empty hypothesis covers nobody",
            lambda *arguments: [
                (size, size and count) for size, count in count_with_bits(*arguments)
            ],
            "An empty hypothesis is contained in every example, so all are its counterexamples.",
        ),
    ],
)

EXERCISES = [COUNT_SETS, COLUMNS, COUNT_BITS]
