"""Make nbgrader's formgrader safe for a course whose nbgrader_config.py calls `adopt`.

nbgrader has no setting for what its buttons run or for escaping what students wrote, so a few of
its methods are patched. Other courses in the same process keep the stock behaviour.
"""

import sys
from pathlib import Path

from coursekit.grading.formgrader.patching import ADOPTED_ROOTS


def adopt(root: str | Path) -> None:
    """Make formgrader and ``nbgrader generate_feedback`` use coursekit for the course in `root`."""
    ADOPTED_ROOTS.add(Path(root).resolve())
    # coursekit's own commands load the configuration too, and must not pay for these imports.
    if "nbgrader.apps" in sys.modules:
        from coursekit.grading.formgrader.converter import patch_feedback_converter

        patch_feedback_converter()
    if "nbgrader.server_extensions.formgrader.handlers" in sys.modules:
        from coursekit.grading.formgrader.handlers import patch_handlers

        patch_handlers()
