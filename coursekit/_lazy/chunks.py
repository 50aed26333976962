"""Process queries in chunks."""

from collections.abc import Callable
from typing import TypeVar

from coursekit._utils.parallel import map_in_threads
from coursekit._utils.progress import track_progress

T = TypeVar("T")


def map_chunks(
    function: Callable[[slice], T], row_count: int, chunk_size: int, label: str
) -> list[T]:
    """Apply `function` to consecutive slices of `row_count` rows, in parallel."""
    if row_count <= chunk_size:
        return [function(slice(0, row_count))]
    chunks = [slice(start, start + chunk_size) for start in range(0, row_count, chunk_size)]
    results = []
    with track_progress(label=label, total=row_count, unit="row") as progress_bar:
        for chunk, result in zip(chunks, map_in_threads(function, chunks), strict=True):
            results.append(result)
            progress_bar.update(min(chunk.stop, row_count) - chunk.start)
    return results
