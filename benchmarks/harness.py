"""Timing, memory and printing for all benchmarks."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

SHARED_DIRECTORY = Path(__file__).parents[2] / "shared"
if SHARED_DIRECTORY.is_dir():
    os.environ.setdefault("COURSEKIT_DATA", str(SHARED_DIRECTORY / "data"))


def measure_best_time(
    function: Callable[[], object], repeat: int = 5, budget_seconds: float = 5.0
) -> float:
    """The shortest of up to `repeat` runs, in seconds. None starts after `budget_seconds`."""
    durations: list[float] = []
    while len(durations) < repeat and sum(durations) < budget_seconds:
        start = time.perf_counter()
        function()
        durations.append(time.perf_counter() - start)
    return min(durations)


def measure_new_process(code: str, env: dict[str, str] | None = None) -> tuple[float, float]:
    """Seconds and peak megabytes of a new Python process that runs `code`. Linux only."""
    # getrusage would report the peak of the process that started this one, if that is higher.
    peak = "\nprint(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    start = time.perf_counter()
    output = subprocess.check_output(
        [sys.executable, "-c", code + peak], env=os.environ | (env or {})
    )
    return time.perf_counter() - start, int(output.split()[-1]) / 1024


def format_duration(seconds: float) -> str:
    if seconds < 1e-3:
        return f"{seconds * 1e6:.3g} µs"
    return f"{seconds * 1e3:.3g} ms" if seconds < 1 else f"{seconds:.3g} s"


def print_ratio(name: str, ours: float, baseline: float, target: float | None = None) -> None:
    """Print how many times as fast as the baseline we are."""
    speedup = baseline / ours
    verdict = (
        "" if target is None else f" (target {target:,g}x: {_format_verdict(speedup >= target)})"
    )
    print(
        f"{name}: {format_duration(ours)} against {format_duration(baseline)}, "
        f"{speedup:,.1f}x{verdict}"
    )


def print_figure(name: str, value: float, unit: str, limit: float | None = None) -> None:
    """Print a time or a size that has no baseline."""
    verdict = "" if limit is None else f" (limit {limit:,g}: {_format_verdict(value <= limit)})"
    print(f"{name}: {value:,.4g} {unit}{verdict}")


def _format_verdict(is_met: bool) -> str:
    return "met" if is_met else "MISSED"
