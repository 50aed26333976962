"""Exercises 4 and 5: neighbours, and the types that they give."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.random import Generator

from coursekit.checks import Mistake
from coursekit.checks.exercises import Array, Inputs
from coursekit.checks.exercises.hw1 import declare_exercise, generate_labels

# 4. Nearest neighbours


def generate_distinct_input(rng: Generator, n: int) -> Inputs:
    upper = np.triu(rng.permutation(n * n).reshape(n, n) + 1.0, 1)
    return {"distances": upper + upper.T, "k": min(5, (n + 1) // 2)}


def generate_tied_input(rng: Generator, n: int) -> Inputs:
    """Points on a line, with fewer distinct positions than points."""
    positions = rng.permutation(np.arange(n) % max(2, n // 3 + 1)) * float(rng.integers(1, 9))
    return {"distances": np.abs(np.subtract.outer(positions, positions)), "k": min(5, (n + 1) // 2)}


def find_neighbors(
    distances: Array, k: int, *, self_distance: float = np.inf, first_rank: int = 0
) -> Array:
    others = np.where(np.eye(len(distances), dtype=bool), self_distance, distances)
    return np.argsort(others, axis=1, kind="stable")[:, first_rank : first_rank + k]


NEIGHBORS = declare_exercise(
    "hw1.neighbors",
    inputs=generate_distinct_input,
    reference=find_neighbors,
    sizes=(3, 4, 5, 7, 12),
    mistakes=[
        Mistake(
            "its own neighbour",
            partial(find_neighbors, self_distance=0),
            "Each row is listed as its own nearest neighbour. Leave it out.",
        ),
        Mistake(
            "farthest first",
            lambda distances, k: find_neighbors(-distances, k),
            "These are the farthest rows. Sort from the smallest distance up.",
        ),
        Mistake(
            "distances for row numbers",
            lambda distances, k: np.sort(distances, axis=1)[:, 1 : k + 1],
            "These are the distances to the neighbours. Return their row numbers.",
        ),
        Mistake(
            "renumbers the rows",
            lambda distances, k: [
                np.argsort(np.delete(row, i))[:k] for i, row in enumerate(distances)
            ],
            "Deleting a row's own entry shifts the numbers of all later rows by one.",
        ),
    ],
)

NEIGHBORS_TIES = declare_exercise(
    "hw1.neighbors_ties",
    inputs=generate_tied_input,
    reference=find_neighbors,
    # NumPy's default sort keeps ties in order only on short rows, if at all.
    sizes=(3, 4, 5, 6, 9, 18, 40),
    mistakes=[
        Mistake(
            "drops the first, not itself",
            partial(find_neighbors, self_distance=0, first_rank=1),
            "This drops the first row of the sorted order, but with duplicates that need not be "
            "the row itself. Leave the row out by its number.",
        ),
        Mistake(
            "drops duplicates",
            lambda distances, k: find_neighbors(np.where(distances == 0, np.inf, distances), k),
            "This leaves out every row at distance 0. A duplicate is a neighbour.",
        ),
        Mistake(
            "higher row wins ties",
            lambda distances, k: (
                len(distances) - 1 - find_neighbors(distances[::-1, ::-1], k)[::-1]
            ),
            "Among equal distances the higher row comes first here. The lower one should.",
        ),
        Mistake(
            "unstable sort",
            lambda distances, k: np.argsort(distances + np.diag([np.inf] * len(distances)))[:, :k],
            "Equal distances come out in no set order. NumPy's default sort is not stable: "
            "see the `kind` argument of `argsort`.",
        ),
    ],
)

# 5. The four types


def generate_types_input(rng: Generator, n: int, *, counts: tuple[int, ...]) -> Inputs:
    """Neighbours in which minority rows have the given numbers of minority neighbours, in turn."""
    is_minority = generate_labels(rng, n, n - 5 if n < 12 else n // 2)
    pools = np.flatnonzero(is_minority), np.flatnonzero(~is_minority)
    neighbor_counts = rng.integers(1, 3, n)
    neighbor_counts[is_minority] = rng.permutation(np.resize(counts, len(pools[0])))
    rows = []
    for row, count in enumerate(neighbor_counts):
        minority_neighbors, others = (rng.permutation(pool[pool != row]) for pool in pools)
        rows.append(rng.permutation(np.concatenate([minority_neighbors[:count], others])[:5]))
    return {"neighbors": np.array(rows), "is_minority": is_minority}


def assign_types(
    neighbors: Array,
    is_minority: Array,
    *,
    letters: str = "ORBBSS",
    is_rare: Callable[..., bool] = lambda second_neighbors, row: second_neighbors <= {row},
) -> list[str]:
    """`is_rare` gets the minority neighbours of the row's one minority neighbour."""
    minority_neighbors = [set(row[is_minority[row]]) for row in neighbors]
    types = []
    for row, row_neighbors in enumerate(minority_neighbors):
        letter = letters[len(row_neighbors)] if is_minority[row] else "X"
        if letter == "R" and not is_rare(minority_neighbors[min(row_neighbors)], row):
            letter = "B"
        types.append(letter)
    return types


TYPES = declare_exercise(
    "hw1.types",
    inputs=partial(generate_types_input, counts=(0, 2, 3, 4, 5)),
    reference=assign_types,
    sizes=(8, 9, 10, 12, 16, 24),
    mistakes=[
        Mistake(
            "three neighbours are safe",
            partial(assign_types, letters="ORBSSS"),
            "Three minority neighbours of five make an example borderline, not safe.",
        ),
        Mistake(
            "four neighbours are borderline",
            partial(assign_types, letters="ORBBBS"),
            "Four minority neighbours are enough to be safe.",
        ),
        Mistake(
            "counts majority neighbours",
            partial(assign_types, letters="SSBBBO"),
            "This counts the majority neighbours. Count the minority ones.",
        ),
        Mistake(
            "leaves out majority rows",
            lambda *arguments: [letter for letter in assign_types(*arguments) if letter != "X"],
            'Return one letter for every row: majority rows get "X".',
        ),
    ],
)

TYPES_RARE = declare_exercise(
    "hw1.types_rare",
    inputs=partial(generate_types_input, counts=(1, 1, 1, 0, 1, 2)),
    reference=assign_types,
    sizes=(7, 8, 8, 8, 9, 9, 10, 12, 16, 24, 40),
    mistakes=[
        Mistake(
            "one neighbour is always rare",
            partial(assign_types, is_rare=lambda second_neighbors, row: True),
            "One minority neighbour is not enough to be rare. Look at that neighbour's own five.",
        ),
        Mistake(
            "counts the row against itself",
            partial(assign_types, is_rare=lambda second_neighbors, row: not second_neighbors),
            "Two rows that have only each other are rare. Do not count this row among its "
            "neighbour's minority neighbours.",
        ),
        Mistake(
            "any one second neighbour",
            partial(assign_types, is_rare=lambda second_neighbors, row: len(second_neighbors) <= 1),
            "The neighbour's only minority neighbour may be a third row, and then this one is "
            "borderline. Check which row it is, not only how many there are.",
        ),
        Mistake(
            "needs mutual neighbours",
            partial(assign_types, is_rare=lambda second_neighbors, row: second_neighbors == {row}),
            "This row need not be among its neighbour's five. If they hold no minority row at "
            "all, it is rare too.",
        ),
    ],
)

EXERCISES = [NEIGHBORS, NEIGHBORS_TIES, TYPES, TYPES_RARE]
