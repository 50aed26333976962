"""The progress bar for long-running operations."""

from collections.abc import Iterable
from typing import Any


def track_progress(
    items: Iterable[Any] | None = None, *, label: str, total: int | None = None, unit: str = "it"
) -> Any:
    """Return a tqdm bar that is displayed after a delay of two seconds."""
    from tqdm import tqdm

    # Nested bars share one line, because a notebook cannot move the cursor up.
    return tqdm(items, desc=label, total=total, unit=unit, delay=2, leave=False, position=0)
