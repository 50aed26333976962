"""The declarations of the course's exercises, in one directory per assignment.

Each file of a directory has a list ``EXERCISES``, and ``__init__`` holds what they share. A
reference takes options whose other values give the known mistakes. This code is close to the
solutions, so the student build excludes it.
"""

from typing import Any

import numpy as np

Array = np.ndarray
Inputs = dict[str, Any]
