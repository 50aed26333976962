"""One step in the growth of a hypothesis: choosing its next condition.

Numba compiles these functions into those of `kernels.py`, and its cache watches only that
file. After an edit here, delete `__pycache__`.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit, types
from numba.extending import intrinsic

from coursekit._lazy.auto.layout import Layout

# A condition is (kind, feature, threshold). `feature` indexes a column, attribute or meet.
Condition = tuple[int, int, float]
ANY, AT_MOST, ABOVE, HAS, LACKS, MEET, KNOWN, MISSING = range(8)
DRAWS_PER_CANDIDATE = 6
MAX_SCALAR_ROWS = 3  # up to this many rows of a word are read singly, to fetch fewer cache lines
ZERO, ONE = np.uint64(0), np.uint64(1)

# These functions allocate nothing, so they can skip Numba's reference counting.
inline_kernel = njit(  # type: ignore[call-overload]
    error_model="numpy",
    forceinline=True,
    no_cfunc_wrapper=True,
    no_cpython_wrapper=True,
    _nrt=False,
)


class Extent(NamedTuple):
    """The rows that a hypothesis covers, as a list that shrinks while the hypothesis grows.

    Only classes and words that still hold a row are listed. The i-th such class has ``sizes[i]``
    rows, in ``bits[starts[i]:starts[i + 1]]``; `words` holds their word indices.
    """

    words: np.ndarray
    bits: np.ndarray
    starts: np.ndarray
    sizes: np.ndarray


@intrinsic
def _popcount_intrinsic(_: Any, bits: Any) -> Any:
    """The number of set bits: one instruction, for which Numba has no function."""
    return types.int64(types.uint64), lambda _, builder, __, values: builder.ctpop(values[0])


count_bits: Any = _popcount_intrinsic


@inline_kernel
def _draw_integer(rng_state: np.ndarray, upper_bound: int) -> Any:
    """A random number below `upper_bound`, from a linear congruential generator."""
    rng_state[0] = rng_state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return np.int64(((rng_state[0] >> np.uint64(32)) * np.uint64(upper_bound)) >> np.uint64(32))


@inline_kernel
def _sample_row(extent: Extent, class_index: int, rng_state: np.ndarray) -> int:
    """The slot of a row of the extent's class: the first set bit from a random position."""
    first_word = extent.starts[class_index]
    bit_index = _draw_integer(rng_state, 64 * (extent.starts[class_index + 1] - first_word))
    bits = extent.bits[first_word + (bit_index >> 6)]
    remaining_bits = bits & (~ZERO << np.uint64(bit_index & 63))
    bits = remaining_bits if remaining_bits else bits
    return 64 * extent.words[first_word + (bit_index >> 6)] + count_bits(~bits & (bits - ONE))


@inline_kernel
def _propose_condition(
    layout: Layout, extent: Extent, n_classes: int, column: int, rng_state: np.ndarray
) -> Condition:
    """A condition that separates two covered examples of different classes.

    It is on the given interval column or, for -1, on a random column or attribute. The kind is ANY
    when the two examples agree there.
    """
    i, j = _draw_integer(rng_state, n_classes), _draw_integer(rng_state, n_classes - 1)
    slot = _sample_row(extent, i, rng_state)
    other_slot = _sample_row(extent, j + (j >= i), rng_state)
    first_id, n_numbers, n_meets = layout.spans[slot, 0], len(layout.numbers), len(layout.meets)
    n_choices = n_numbers + n_meets + layout.spans[slot, 1] - first_id
    feature = _draw_integer(rng_state, n_choices) if column < 0 else column
    if feature < n_numbers:
        value, other_value = layout.numbers[feature, slot], layout.numbers[feature, other_slot]
        if value < other_value or other_value < value:  # false if either is missing
            offset = (other_value - value) * (_draw_integer(rng_state, 1024) + 0.5) / 1024
            low, high, threshold = min(value, other_value), max(value, other_value), value + offset
            threshold = threshold if low <= threshold < high else low  # rounding, or an infinity
            return AT_MOST if value < other_value else ABOVE, feature, threshold
        if np.isnan(value) != np.isnan(other_value):
            return KNOWN, feature, 0.0
    elif feature < n_numbers + n_meets:
        return MEET, feature - n_numbers, 0.0
    elif n_choices:
        attribute: Any = np.int64(layout.ids[first_id + feature - n_numbers - n_meets])
        bitset = layout.bitset_indices[attribute]
        word, bit = other_slot >> 6, np.uint64(other_slot & 63)
        if bitset >= 0 and not layout.bitsets[bitset, word] >> bit & ONE:
            return HAS, attribute, 0.0
    return ANY, 0, 0.0


@inline_kernel
def filter_word(layout: Layout, condition: Condition, word: int, bits: np.uint64) -> np.uint64:
    """The rows in `bits`, of one word, that satisfy `condition`."""
    kind, feature, threshold = condition
    column, first_slot = np.uint64(feature), np.uint64(64 * word)  # unsigned: no wrap-around
    matches = ZERO
    if kind in (AT_MOST, ABOVE) and count_bits(bits) <= MAX_SCALAR_ROWS:
        remaining = bits
        while remaining:
            lowest_bit = remaining & (~remaining + ONE)
            value = layout.numbers[column, first_slot + np.uint64(count_bits(lowest_bit - ONE))]
            is_match = value <= threshold if kind == AT_MOST else value > threshold
            matches |= lowest_bit * np.uint64(is_match)
            remaining ^= lowest_bit
    elif kind == AT_MOST:  # these two loops compile to vector comparisons
        for bit in range(np.uint64(64)):
            matches |= np.uint64(layout.numbers[column, first_slot + bit] <= threshold) << bit
    elif kind == ABOVE:
        for bit in range(np.uint64(64)):
            matches |= np.uint64(layout.numbers[column, first_slot + bit] > threshold) << bit
    elif kind in (KNOWN, MISSING):
        for bit in range(np.uint64(64)):
            matches |= np.uint64(np.isnan(layout.numbers[column, first_slot + bit])) << bit
        matches = ~matches if kind == KNOWN else matches
    elif kind == HAS:
        matches = layout.bitsets[layout.bitset_indices[column], word]
    elif kind == LACKS:
        matches = ~layout.bitsets[layout.bitset_indices[column], word]
    else:
        matches = layout.meets[column, word] if kind == MEET else ~ZERO
    return matches & bits


@inline_kernel
def _compute_entropy(layout: Layout, extent: Extent, n_classes: int, condition: Condition) -> float:
    """The class entropy, summed over the rows that a condition keeps and those that it drops."""
    kept, dropped, entropy = 0, 0, 0.0
    for i in range(n_classes):
        match_count = 0
        for word_index in range(np.uint64(extent.starts[i]), np.uint64(extent.starts[i + 1])):
            match_count += count_bits(
                filter_word(layout, condition, extent.words[word_index], extent.bits[word_index])
            )
        kept += match_count
        dropped += extent.sizes[i] - match_count
        entropy -= layout.n_log_n[match_count] + layout.n_log_n[extent.sizes[i] - match_count]
    return entropy + layout.n_log_n[kept] + layout.n_log_n[dropped] if kept and dropped else np.inf


@inline_kernel
def select_condition(
    layout: Layout,
    extent: Extent,
    n_classes: int,
    previous: Condition,
    n_candidates: int,
    rng_state: np.ndarray,
) -> Condition:
    """The best class separator of `n_candidates` random conditions, or ANY if there is none.

    The interval column of the `previous` condition gets an extra draw. Among many noise columns it
    would seldom be drawn again, and its first threshold was random.
    """
    best = (ANY + 0, 0, 0.0)  # "+ 0": to Numba, not a literal type
    min_entropy, compared_count = np.inf, 0
    column = previous[1] if previous[0] == AT_MOST or previous[0] == ABOVE else -1
    for _ in range(DRAWS_PER_CANDIDATE * (n_candidates + 2)):
        condition = _propose_condition(layout, extent, n_classes, column, rng_state)
        if condition[0] != ANY:
            entropy = _compute_entropy(layout, extent, n_classes, condition)
            if entropy < min_entropy:
                best, min_entropy = condition, entropy
            compared_count += entropy < np.inf and column < 0
            if compared_count == n_candidates:
                break
        column = -1
    return best


@inline_kernel
def filter_extent(
    layout: Layout, words: np.ndarray, bits: np.ndarray, condition: Condition, extent: Extent
) -> tuple[int, int]:
    """Fill `extent` with the rows that satisfy `condition`. Return its class and row counts."""
    n_classes, n_words, size, previous_label = 0, 0, 0, -1
    for word_index, word in enumerate(words):
        matches = filter_word(layout, condition, word, bits[word_index])
        if matches:
            if layout.word_labels[word] != previous_label:
                previous_label = layout.word_labels[word]
                extent.starts[n_classes], extent.sizes[n_classes] = n_words, 0
                n_classes += 1
            extent.words[n_words], extent.bits[n_words] = word, matches
            extent.sizes[n_classes - 1] += count_bits(matches)
            size += count_bits(matches)
            n_words += 1
    extent.starts[n_classes] = n_words
    return n_classes, size
