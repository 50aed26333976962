"""The grading benchmark on 12 submissions of each assignment after the first."""

import tempfile
from pathlib import Path

from benchmarks.bench_grading import compare_with_nbgrader
from coursekit.grading.commands.init import list_built_in_assignments

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        for assignment in list_built_in_assignments()[1:]:
            compare_with_nbgrader(Path(name), assignment, 12)
