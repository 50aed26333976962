"""Exercises 3 and 4: derivation and closure."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from numpy.random import Generator

from coursekit.checks import Mistake
from coursekit.checks.exercises import Inputs
from coursekit.checks.exercises.hw3 import (
    Context,
    declare_exercise,
    generate_descriptions,
    sample_subset,
)


def generate_closure_input(rng: Generator, n: int) -> Inputs:
    """No object has the last attribute. Size 4 asks for no attributes, and size 5 for that one.

    At size 3 the first object decides. At size 6, one has the given attributes and no others.
    """
    width = min(4 + n // 3, 9)
    attributes = set() if n == 4 else sample_subset(rng, width - 1, 2)
    context = generate_descriptions(rng, n, width - 1)
    shared = {int(rng.choice(sorted(set(range(width - 1)) - attributes)))}
    for g in compute_extent(context, attributes):
        context[g] |= shared
    context[0] = attributes | (set() if n == 6 else shared)
    context[1] = set(range(width - 1))
    if attributes:
        context[2] = {min(attributes)}
    context = [context[g] for g in (rng.permutation(n) if n > 3 else (0, 2, 1))]
    attributes |= {width - 1} if n == 5 else set()
    return {"context": context, "attributes": attributes, "n_attributes": width}


def generate_extent_input(rng: Generator, n: int) -> Inputs:
    inputs = generate_closure_input(rng, n)
    return {"context": inputs["context"], "attributes": inputs["attributes"]}


def generate_intent_input(rng: Generator, n: int) -> Inputs:
    width = min(4 + n // 3, 9)
    objects = sample_subset(rng, n, {4: 0, 5: 1}.get(n, 2 + n // 10))
    context = generate_descriptions(rng, n, width - 1)
    shared, unshared = rng.choice(width - 1, 2, replace=False).tolist()
    for g in objects:
        context[g] = context[g] - {unshared} | {shared}
    if objects:
        context[min(objects)].add(unshared)
    return {"context": context, "objects": objects, "n_attributes": width}


def compute_extent(
    context: Context, attributes: set[int], *, matches: Callable[..., Any] = operator.le
) -> set[int]:
    return {g for g, description in enumerate(context) if matches(attributes, description)}


def compute_intent(
    context: Context, objects: set[int], n_attributes: int, *, quantifier: Callable[..., bool] = all
) -> set[int]:
    return {m for m in range(n_attributes) if quantifier(m in context[g] for g in objects)}


def compute_closure(
    context: Context,
    attributes: set[int],
    n_attributes: int,
    *,
    matches: Callable[..., Any] = operator.le,
    quantifier: Callable[..., bool] = all,
) -> set[int]:
    extent = compute_extent(context, attributes, matches=matches)
    return compute_intent(context, extent, n_attributes, quantifier=quantifier)


CONTEXT_SIZES = (3, 3, 4, 5, 6, 7, 10, 16)
PROPER_SUBSET_HINT = (
    "An object with just these attributes has them all too. For sets, `<` leaves it out."
)

EXTENT = declare_exercise(
    "hw3.extent",
    inputs=generate_extent_input,
    reference=compute_extent,
    sizes=CONTEXT_SIZES,
    mistakes=[
        Mistake(
            "any of the attributes",
            partial(compute_extent, matches=operator.and_),
            "These objects have at least one of the attributes. They must have them all.",
        ),
        Mistake(
            "subset the wrong way",
            partial(compute_extent, matches=operator.ge),
            "These objects have nothing but the attributes. Turn the subset test round.",
        ),
        Mistake(
            "exactly the attributes",
            partial(compute_extent, matches=operator.eq),
            "An object may have more attributes than those asked for.",
        ),
        Mistake("proper subset", partial(compute_extent, matches=operator.lt), PROPER_SUBSET_HINT),
        Mistake(
            "no attributes, no objects",
            partial(compute_extent, matches=lambda required, given: required and required <= given),
            "Every object has all of no attributes, so the extent of the empty set is everyone.",
        ),
    ],
)

INTENT = declare_exercise(
    "hw3.intent",
    inputs=generate_intent_input,
    reference=compute_intent,
    sizes=CONTEXT_SIZES,
    mistakes=[
        Mistake(
            "attributes of any object",
            partial(compute_intent, quantifier=any),
            "This is the union of the descriptions. Keep what all the objects share.",
        ),
        Mistake(
            "no objects, no attributes",
            lambda context, objects, n: compute_intent(context, objects, n) if objects else set(),
            "No objects rule out no attribute, so the intent of the empty set is all of them.",
        ),
        Mistake(
            "only attributes that occur",
            lambda context, objects, n: compute_intent(context, objects, n) & set().union(*context),
            "The intent of no objects also holds attributes that nobody has. Use `n_attributes`.",
        ),
        Mistake(
            "intersects nothing",
            lambda context, objects, _: set.intersection(*(context[g] for g in objects)),
            "With no objects there is no first set to intersect with. Start from all attributes.",
        ),
    ],
)

CLOSURE = declare_exercise(
    "hw3.closure",
    inputs=generate_closure_input,
    reference=compute_closure,
    sizes=CONTEXT_SIZES,
    mistakes=[
        Mistake(
            "unites the descriptions",
            partial(compute_closure, quantifier=any),
            "These attributes occur with the given ones. Keep only those that always do.",
        ),
        Mistake(
            "only the new attributes",
            lambda context, attributes, n: compute_closure(context, attributes, n) - attributes,
            "The closure also holds the attributes that you started from.",
        ),
        Mistake(
            "objects with any of the attributes",
            partial(compute_closure, matches=operator.and_),
            "This intersects every object that has one of the attributes. It must have them all.",
        ),
        Mistake("proper subset", partial(compute_closure, matches=operator.lt), PROPER_SUBSET_HINT),
        Mistake(
            "empty when no object fits",
            partial(compute_closure, quantifier=lambda has_attribute: set(has_attribute) == {True}),
            "When no object has the attributes, nothing is ruled out: the closure is all of them.",
        ),
    ],
)

EXERCISES = [EXTENT, INTENT, CLOSURE]
