"""Exercise 2: one training step."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from coursekit.checks import Exercise, Mistake
from coursekit.checks.exercises import Array, Inputs
from coursekit.checks.exercises.hw2 import (
    LARGE_SCALE,
    NEAR_TIE_FACTOR,
    ROUNDING_HINT,
    TIE_FACTOR,
    WIDE_TIE_FACTOR,
    WIDE_TOLERANCE_HINT,
    compute_distances,
    declare_exercise,
    generate_distant_points,
    generate_equidistant_points,
    scale_distance,
)

# Which neighbours and which nearest seeds have the row's class (1), and how far those seeds are,
# as a multiple of the neighbours' distance. The size of a case is its index in the list.
Scenario = tuple[tuple[int, ...], tuple[int, ...], float]
ROW_NEARER: list[Scenario] = [((1,), (), 0), ((0,), (), 0), ((1,), (1,), 2), ((0,), (1,), 2)]
ROW_NEARER += [((1,), (0,), 1.5), ((0,), (0,), 1.5)]
SEED_NEARER: list[Scenario] = [((1,), (1,), 0.5), ((1,), (0,), 0.5), ((0,), (1,), 0.5)]
FARTHER_FIRST_SEED: Scenario = ((1,), (1, 0), 0.5)  # both seeds are nearer than the neighbours
SEED_NEARER += [((0,), (0,), 0.5), ((1,), (1,), 0), ((1,), (0,), 0.5), FARTHER_FIRST_SEED]
TIED: list[Scenario] = [((1,), (1,), 1), ((1,), (0,), 1), ((1, 1, 1), (), 0), ((1, 0), (), 0)]
COINCIDENT: Scenario = ((1, 1), (1,), 1)  # the neighbours and the seed coincide with the row
TIED += [((0, 1), (), 0), ((1,), (0, 1), 1), ((1, 1), (0, 0), 1), ((1, 1), (1,), 1.25), COINCIDENT]
NEARLY_TIED_SEEDS: Scenario = ((1,), (1, 0), 0.75)
LARGE_TIED: list[Scenario] = [((1, 1), (0, 1), 1), ((1, 1, 1), (1,), 1)]
TIED += [((1,), (1,), NEAR_TIE_FACTOR), NEARLY_TIED_SEEDS, *LARGE_TIED]
FIRST_SEED_FACTORS = {FARTHER_FIRST_SEED: 1.5, NEARLY_TIED_SEEDS: NEAR_TIE_FACTOR}


def generate_step_input(rng: Generator, size: int, *, scenarios: list[Scenario]) -> Inputs:
    """The first pass over `scenarios` has integers; the second has decimals and more points."""
    repetition, scenario_index = divmod(size, len(scenarios))
    neighbor_matches, seed_matches, factor = scenarios[scenario_index]
    while True:  # the mean of two opposite neighbours would be the row itself
        centre, ring_points = generate_equidistant_points(rng, rounded=repetition > 0)
        if not np.allclose(ring_points[:2].mean(axis=0), centre):
            break
    if scenarios[scenario_index] == COINCIDENT:
        ring_points = np.broadcast_to(centre, ring_points.shape)
    own_label, other_label = rng.choice(9, 2, replace=False)
    distant_rows = generate_distant_points(rng, centre, repetition)
    X = np.vstack([centre, ring_points[: len(neighbor_matches)], distant_rows])
    y = np.where([1, *neighbor_matches, *[0] * repetition], own_label, other_label)
    order = np.insert(np.arange(1, len(X)), rng.integers(len(X)), 0)  # only row i moves
    # Rounding error makes the last seed farther. A seed may coincide with a neighbour.
    seed_positions = ring_points[[0, 3][2 - len(seed_matches) :]]
    if first_seed_factor := FIRST_SEED_FACTORS.get(scenarios[scenario_index]):
        seed_positions[0] = scale_distance(seed_positions[0], centre, first_seed_factor)
    distant_seed_count = 2 * repetition if seed_matches else 0
    distant_seeds = generate_distant_points(rng, centre, distant_seed_count)
    seeds = np.vstack([distant_seeds, scale_distance(seed_positions, centre, factor)])
    labels = np.where([*[1, 0][:distant_seed_count], *seed_matches], own_label, other_label)
    scale = LARGE_SCALE if repetition and scenarios[scenario_index] in LARGE_TIED else 1
    return {
        "X": X[order] * scale,
        "y": y[order],
        "i": int(order.argmin()),
        "neighbors": order.argsort()[1 : 1 + len(neighbor_matches)],
        "seeds": np.roll(seeds, -distant_seed_count // 2, axis=0) * scale,  # far seeds at the ends
        "seed_labels": np.roll(labels, -distant_seed_count // 2),
    }


def run_step(
    X: Array,
    y: Array,
    i: int,
    neighbors: Array,
    seeds: Array,
    seed_labels: Array,
    *,
    seed_wins: Callable[[float, float], Any] = lambda seed, row: seed <= row * TIE_FACTOR,
    select_seeds: Callable[..., Any] = lambda seeds, row: seeds <= seeds.min() * TIE_FACTOR,
    covers: Callable[[Array], Any] = np.any,
    is_pure: Callable[[Array], Any] = np.all,
    merge: Callable[[Array], Array] = lambda rows: rows.mean(axis=0),
) -> Array | None:
    """`seed_wins` and `select_seeds` take distances: to the seeds, and to the nearest row.

    `covers` and `is_pure` take which of the selected seeds, or neighbours, have the row's class.
    """
    seed_distances = compute_distances(seeds, X[i])
    row_distance = compute_distances(X[neighbors], X[i]).min()
    if len(seeds) and seed_wins(seed_distances.min(), row_distance):
        selected_labels = seed_labels[select_seeds(seed_distances, row_distance)]
        return None if covers(selected_labels == y[i]) else X[i]
    return merge(X[[i, *neighbors]]) if is_pure(y[neighbors] == y[i]) else X[i]


def declare_step_exercise(
    name: str, scenarios: list[Scenario], mistakes: list[Mistake]
) -> Exercise:
    inputs, sizes = partial(generate_step_input, scenarios=scenarios), range(2 * len(scenarios))
    return declare_exercise(name, inputs=inputs, reference=run_step, sizes=sizes, mistakes=mistakes)


STEP_ROW = declare_step_exercise(
    "hw2.step_row",
    ROW_NEARER,
    [
        Mistake(
            "fails without seeds",
            lambda *arguments: run_step(*arguments) if len(arguments[4]) else min(arguments[4]),
            "There is no nearest seed while there are no seeds. Treat that case first.",
        ),
        Mistake(
            "mean without the row",
            partial(run_step, merge=lambda rows: rows[1:].mean(axis=0)),
            "This is the mean of the neighbours alone. Row i belongs in it too.",
        ),
        Mistake(
            "mean over the columns too",
            partial(run_step, merge=np.mean),
            "This averages all the numbers into one. A seed has one mean per column.",
        ),
        Mistake(
            "merges across classes",
            partial(run_step, is_pure=lambda is_same_class: True),
            "This merges the row with a neighbour of another class. There, keep the row itself.",
        ),
        Mistake(
            "any seed wins",
            partial(run_step, seed_wins=lambda seed, row: True),
            "A seed decides here although it is farther than the neighbours. Compare them first.",
        ),
    ],
)

STEP_SEED = declare_step_exercise(
    "hw2.step_seed",
    SEED_NEARER,
    [
        Mistake(
            "ignores the seeds",
            partial(run_step, seed_wins=lambda seed, row: False),
            "A seed is nearer than the neighbours here, so it decides and they do not.",
        ),
        Mistake(
            "ignores the seed's class",
            partial(run_step, covers=lambda is_same_class: True),
            "The nearest seed has another class, so it would misclassify the row. Keep the row.",
        ),
        Mistake(
            "any seed of its class",
            partial(run_step, select_seeds=lambda seeds, row: slice(None)),
            "This looks at the classes of all seeds. Only the nearest ones count.",
        ),
        Mistake(
            "any seed nearer than the neighbours",
            partial(run_step, select_seeds=lambda seeds, row: seeds <= row * TIE_FACTOR),
            "This looks at every seed that is nearer than the neighbours. Only the nearest count.",
        ),
        Mistake(
            "class test reversed",
            partial(run_step, select_seeds=lambda seeds, row: seeds.argmin(), covers=np.invert),
            "This is the wrong way round: a nearest seed of the row's own class adds nothing.",
        ),
    ],
)

STEP_TIES = declare_step_exercise(
    "hw2.step_ties",
    TIED,
    [
        Mistake(
            "the row wins a tie",
            partial(run_step, seed_wins=lambda seed, row: seed < row),
            "When the nearest seed and the neighbours are equally far, the seed decides.",
        ),
        Mistake(
            "the row wins a tie at distance 0",
            partial(run_step, seed_wins=lambda seed, row: seed < row * TIE_FACTOR),
            "The factor leaves a distance of 0 as it is, so `<` misses the tie between two copies.",
        ),
        Mistake(
            "no tolerance",
            partial(run_step, seed_wins=lambda seed, row: seed <= row),
            ROUNDING_HINT,
        ),
        Mistake(
            "tolerance too wide",
            partial(
                run_step,
                seed_wins=lambda seed, row: seed <= row * WIDE_TIE_FACTOR,
                select_seeds=lambda seeds, row: seeds <= seeds.min() * WIDE_TIE_FACTOR,
            ),
            WIDE_TOLERANCE_HINT,
        ),
        Mistake(
            "only one of the tied seeds",
            partial(run_step, select_seeds=lambda seeds, row: seeds.argmin()),
            "Several seeds are equally near. It is enough that one of them has the row's class.",
        ),
        Mistake(
            "no tolerance among the seeds",
            partial(run_step, select_seeds=lambda seeds, row: seeds == seeds.min()),
            "Seeds tie with each other by the same rule. Use the factor 1 + 1e-9 among them too.",
        ),
        Mistake(
            "one neighbour of its class",
            partial(run_step, is_pure=np.any),
            "One neighbour of another class is enough to forbid the mean.",
        ),
        Mistake(
            "midpoint of row and mean",
            partial(run_step, merge=lambda rows: (rows[0] + rows[1:].mean(axis=0)) / 2),
            "This gives row i half the weight. It counts as much as each neighbour.",
        ),
    ],
)

EXERCISES = [STEP_ROW, STEP_SEED, STEP_TIES]
