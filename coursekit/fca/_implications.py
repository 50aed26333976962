"""The canonical (Duquenne–Guigues) basis. Each set is held in the bits of one integer."""

from collections.abc import Iterator

from coursekit.errors import InputError


def iterate_basis(columns: list[int], object_count: int, limit: int) -> Iterator[tuple[int, int]]:
    """Each pseudo-intent with its extent, where `columns` are the extents of the attributes.

    Close-by-One visits the sets that respect the implications found so far, each after its
    subsets. Such a set is an intent, or else the premise of a new implication.
    """
    # For each attribute: the implications, as bits, with it in the premise and in the closure.
    premises, closures = [0] * len(columns), [0] * len(columns)
    implication_count = visit_count = 0
    stack = [(0, 0, (1 << object_count) - 1)]  # a set, the first attribute it may gain, its extent
    while stack:
        attributes, start, extent = stack.pop()
        absent = [index for index in range(len(columns)) if not attributes >> index & 1]
        # Following implications never changes the extent, so it can add only these attributes.
        implied = [index for index in absent if extent & columns[index] == extent]
        absent = [index for index in absent if extent & columns[index] != extent]
        blocked = 0
        for index in absent:
            blocked |= premises[index]
        is_canonical = not implied or implied[0] >= start
        while implied:
            applicable = blocked
            for index in implied:
                applicable |= premises[index]
            applicable = ~applicable
            added = [index for index in implied if closures[index] & applicable]
            if not added or added[0] < start:
                break
            attributes |= sum(1 << index for index in added)
            implied = [index for index in implied if not attributes >> index & 1]
        if implied and added:  # another branch reaches this set
            continue
        if (visit_count := visit_count + 1) > limit:
            raise InputError(
                f"The context has more than {limit:,} concepts and implications: keep fewer "
                "objects or attributes, or raise limit."
            )
        if implied:
            yield attributes, extent
            bit, implication_count = 1 << implication_count, implication_count + 1
            for index in range(len(columns)):
                premises[index] |= bit * (attributes >> index & 1)
            for index in implied:
                closures[index] |= bit
                attributes |= 1 << index
        if is_canonical:
            stack += [
                (attributes | 1 << i, i + 1, extent & columns[i]) for i in absent if i >= start
            ]
