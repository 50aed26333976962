"""What one submission may use. The ``[limits]`` table of course.toml changes the defaults."""

from dataclasses import dataclass

MB = 2**20


@dataclass(frozen=True)
class Limits:
    """templates/course.toml describes each field."""

    cell_seconds: float = 30.0
    notebook_seconds: float = 300.0
    memory_mb: int = 2048
    processes: int = 64
    output_kb: int = 50
    figures_mb: int = 10
    disk_mb: int = 256
    submission_mb: int = 100
    files: int = 2000
    cells: int = 2000
