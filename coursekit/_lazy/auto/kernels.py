"""Growing the hypotheses of the `auto` rule, compiled with Numba. `voter.py` describes the method.

The random draws of a step depend only on the hypothesis so far. Queries whose hypotheses are still
the same therefore take the step together, and each gets the same result as it would alone.
"""

import numpy as np

from coursekit._lazy.auto.conditions import (
    ABOVE,
    ANY,
    AT_MOST,
    HAS,
    KNOWN,
    LACKS,
    MEET,
    MISSING,
    ONE,
    Condition,
    Extent,
    filter_extent,
    filter_word,
    inline_kernel,
    select_condition,
)
from coursekit._lazy.auto.layout import Layout, Queries
from coursekit._lazy.counting.kernels import kernel


@inline_kernel
def _get_satisfied_kind(queries: Queries, query: int, condition: Condition) -> int:
    """The kind that a query satisfies: the given one or its opposite. ANY if neither."""
    kind, feature, threshold = condition
    if kind == MEET:
        return MEET
    if kind == HAS:
        has_attribute = False
        for i in range(np.uint64(queries.starts[query]), np.uint64(queries.starts[query + 1])):
            has_attribute |= queries.ids[i] == np.int32(feature)
        return HAS if has_attribute else LACKS
    value = queries.numbers[query, feature]
    if kind == KNOWN:
        return MISSING if np.isnan(value) else KNOWN
    return ANY if np.isnan(value) else ABOVE if value > threshold else AT_MOST


@inline_kernel
def _partition_queries(group: np.ndarray, sides: np.ndarray, kind: int) -> int:
    """Move the queries whose side is `kind` to the front of their group, and count them."""
    match_count = 0
    for i, query in enumerate(group):
        group[i], group[match_count] = group[match_count], query
        match_count += sides[query] == kind
    return match_count


@inline_kernel
def _add_shares(
    layout: Layout, extent: Extent, n_classes: int, size: int, group: np.ndarray, shares: np.ndarray
) -> None:
    """Add the class shares of an extent to the votes of a group of queries."""
    for i in range(n_classes):
        label, share = layout.word_labels[extent.words[extent.starts[i]]], extent.sizes[i] / size
        for query in group:
            shares[query, label] += share


@kernel
def grow_hypotheses(
    layout: Layout,
    queries: Queries,
    seeds: np.ndarray,
    n_candidates: int,
    min_extents: np.ndarray,
    conditions: np.ndarray,
    shares: np.ndarray,
) -> None:
    """Grow one hypothesis for each seed and query, and sum the class shares of their extents.

    `shares` is stopping sizes (`min_extents`, smallest first) by queries by classes. `conditions`
    is seeds by steps by 3; it receives the hypotheses, if there is only one query.
    """
    n_steps, n_words, n_queries = conditions.shape[1], len(layout.words), len(queries.numbers)
    # The extent before each step, to which the search returns for the next group of queries.
    words = np.empty((n_steps + 1, n_words), np.int64)
    bits = np.empty((n_steps + 1, n_words), np.uint64)
    starts, sizes = np.empty(n_words + 1, np.int64), np.empty(n_words, np.int64)
    for word_index, word in enumerate(layout.words):
        words[0, word_index], bits[0, word_index] = word, layout.filled[word]
    order, sides = np.arange(n_queries), np.empty(n_queries, np.int64)
    rng_state = np.empty(1, np.uint64)

    for i, seed in enumerate(seeds):
        # The groups of queries with a condition to add. `n_pending` counts the stopping
        # sizes that their hypothesis has not reached, and `word_count` the words of its extent.
        stack = [(0, n_queries, 0, n_words, len(min_extents), (ANY + 0, 0, 0.0), seed)]
        while stack:
            first, end, step, word_count, n_pending, previous, rng_state[0] = stack.pop()
            (conditions[i, step, 0], conditions[i, step, 1], conditions[i, step, 2]) = previous
            extent = Extent(words[step + 1], bits[step + 1], starts, sizes)
            n_classes, size = filter_extent(
                layout, words[step, :word_count], bits[step], previous, extent
            )

            kind, feature, threshold = ANY + 0, 0, 0.0
            if n_classes > 1 and size >= min_extents[0] and step + 1 < n_steps:
                kind, feature, threshold = select_condition(
                    layout, extent, n_classes, previous, n_candidates, rng_state
                )
            while n_pending and (kind == ANY or size < min_extents[n_pending - 1]):
                n_pending -= 1
                _add_shares(layout, extent, n_classes, size, order[first:end], shares[n_pending])
            if not n_pending:
                continue

            for query in order[first:end]:
                sides[query] = _get_satisfied_kind(queries, query, (kind, feature, threshold))
            word_count = starts[n_classes]
            while first < end:
                side = sides[order[first]]
                split = first + _partition_queries(order[first:end], sides, side)
                condition, child_seed = (side, feature, threshold), rng_state[0] + np.uint64(side)
                stack.append((first, split, step + 1, word_count, n_pending, condition, child_seed))
                first = split


@kernel
def fill_condition_extent(layout: Layout, condition: Condition, extent_bits: np.ndarray) -> None:
    """Write the rows that satisfy `condition` to `extent_bits`, word by word."""
    for word in range(len(extent_bits)):
        extent_bits[word] = filter_word(layout, condition, word, layout.filled[word])


@kernel
def set_attribute_bits(
    bitsets: np.ndarray,
    bitset_indices: np.ndarray,
    slots: np.ndarray,
    spans: np.ndarray,
    ids: np.ndarray,
) -> None:
    """Set the bits of the rows in `slots` in the bitsets of their attributes."""
    for slot in slots:
        for i in range(spans[slot, 0], spans[slot, 1]):
            if bitset_indices[ids[i]] >= 0:
                bitsets[bitset_indices[ids[i]], slot >> 6] |= ONE << np.uint64(slot & 63)
