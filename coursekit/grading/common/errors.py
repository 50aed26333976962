"""Why a submission got no mark. Callers branch on these types, never on a message."""

from coursekit.errors import CoursekitError


class SandboxError(CoursekitError):
    """No kernel can be started. It stops the run, and is never a submission's fault."""


class SubmissionError(CoursekitError):
    """The submission cannot be graded as it is. It gets no mark until it changes."""


class RetryableGradingError(CoursekitError):
    """The grading machine or the course is at fault. No mark, and the next run tries again."""
