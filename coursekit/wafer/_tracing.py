"""Find the most scratch-like line of each map by dynamic programming.

A die's evidence is the log-likelihood ratio of its result, on a scratch against the background
rate. The best line that ends at a die is that die plus the best line that ends just before it,
or the die alone (Kadane's algorithm, in two dimensions).
"""

import numpy as np
from numba import njit

from coursekit.wafer._batch import Dies

RATE_LEVELS = 100  # expected fail rates are integer percentages
_SCRATCH_FAIL_RATE = 0.9
_STEP_COST = 0.4  # a penalty per step, so that noise does not form long lines
_FIXED_POINT_SCALE = 1000  # evidence is summed as integers, so that ties are exact

_RATES = np.clip((np.arange(RATE_LEVELS + 1) + 0.5) / RATE_LEVELS, 0.02, _SCRATCH_FAIL_RATE)
_LOG_RATIOS = [  # by die code (off the wafer, good, failed) and rate
    np.full(RATE_LEVELS + 1, -1e5),
    np.log((1 - _SCRATCH_FAIL_RATE) / (1 - _RATES)),
    np.log(_SCRATCH_FAIL_RATE / _RATES),
]
_EVIDENCE = (_FIXED_POINT_SCALE * (np.array(_LOG_RATIOS) - _STEP_COST)).astype(np.int32)


def find_best_lines(canvas: np.ndarray, expected: np.ndarray) -> tuple[Dies, np.ndarray]:
    """Return the dies of each map's best line, and its evidence."""
    map_count, height, width = canvas.shape
    # A line uses two adjacent directions only, so it can bend by at most 45 degrees.
    steps = ((1, width + 1), (width, width + 1), (width, width - 1), (-1, width - 1))
    cells = np.empty(map_count * max(height, width), dtype=np.intp)
    starts, totals = np.zeros(map_count + 1, dtype=np.intp), np.zeros(map_count, dtype=np.intp)
    gain, best = np.zeros(height * width, np.int32), np.zeros((4, height * width), np.int32)
    _trace_lines(
        canvas.reshape(map_count, -1), expected.reshape(map_count, -1), _EVIDENCE, width, steps,
        gain, best, np.zeros(4, np.intp), cells, starts, totals,
    )  # fmt: skip
    return Dies(cells[: starts[-1]], starts), totals / _FIXED_POINT_SCALE


@njit(cache=True, nogil=True)
def _trace_lines(
    canvas: np.ndarray,
    expected: np.ndarray,
    evidence: np.ndarray,
    width: int,
    steps: tuple[tuple[int, int], ...],
    gain: np.ndarray,
    best: np.ndarray,
    ends: np.ndarray,
    cells: np.ndarray,
    starts: np.ndarray,
    totals: np.ndarray,
) -> None:
    """``best[pair, cell]`` is the score of the best line in those directions that ends there."""
    for wafer in range(len(canvas)):
        for pair in range(4):
            ends[pair] = 0  # a cell of the border, whose total stays 0
        for cell in range(len(gain)):
            gain[cell] = evidence[canvas[wafer, cell], expected[wafer, cell]]
        total = 1
        for row in range(width, len(gain) - width, width):
            for column in range(1, width - 1):
                for pair in range(4):  # the last pair leads left, so it reads the row backwards
                    cell = row + (column if pair < 3 else width - 1 - column)
                    # Unsigned indices avoid Numba's check for negative ones.
                    via_first = best[pair, np.uintp(cell - steps[pair][0])]
                    via_second = best[pair, np.uintp(cell - steps[pair][1])]
                    value = gain[np.uintp(cell)] + max(via_first, via_second)
                    best[pair, np.uintp(cell)] = max(value, 0)
                    if value >= total and value > best[pair, ends[pair]]:
                        total, ends[pair] = value, cell
        best_pair = 0
        for pair in range(4):
            if best[pair, ends[pair]] > best[best_pair, ends[best_pair]]:
                best_pair = pair
        scores, end, (straight, slanted) = best[best_pair], ends[best_pair], steps[best_pair]
        totals[wafer], starts[wafer + 1] = scores[end], starts[wafer]
        while scores[end] > 0:
            cells[starts[wafer + 1]] = end
            starts[wafer + 1] += 1
            end -= straight if scores[end - straight] >= scores[end - slanted] else slanted
