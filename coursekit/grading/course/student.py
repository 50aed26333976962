"""One student's record: the name, the identifiers and what the LMS states."""

from datetime import datetime

import msgspec

from coursekit.grading.course.names import fold_text

# An identifier is a kind and a value. There are three classes of kinds:
# - local: chosen by the institution, and often confused with each other. "number" is the student
#   number, "lms" is nbgrader's lms_user_id, and "folder" is a directory name in a download;
# - an LMS's permanent user id, named after the LMS;
# - scoped, as "KIND:ASSIGNMENT": valid for one assignment only.
LOCAL_KINDS = ("login", "email", "number", "lms", "folder")
Identifiers = dict[str, str]


class AssignmentStatus(msgspec.Struct, omit_defaults=True):
    """What the LMS's latest roster states about one student and one assignment."""

    extension: datetime | None = None  # naive if the LMS gave no time zone
    is_draft: bool = False
    is_excused: bool = False


class Student(msgspec.Struct):
    """`id` names the student's directories and gradebook row, and never changes.

    Attributes
    ----------
    is_unlisted : bool
        Known from a download and from no roster, so it may be another student, or a group.
    is_test_account : bool
        The LMS's account for previewing the course.
    """

    id: str
    name: str = ""
    section: str = ""
    identifiers: Identifiers = {}
    statuses: dict[str, AssignmentStatus] = {}
    is_unlisted: bool = False
    is_test_account: bool = False

    @property
    def is_provisional(self) -> bool:
        """Whether it has only scoped identifiers, so that it may stand for a group."""
        return bool(self.identifiers) and all(":" in kind for kind in self.identifiers)

    def get_status(self, assignment: str) -> AssignmentStatus:
        return self.statuses.get(assignment) or AssignmentStatus()

    def update_status(self, assignment: str, **changes: object) -> None:
        self.statuses[assignment] = msgspec.structs.replace(self.get_status(assignment), **changes)
        if self.statuses[assignment] == AssignmentStatus():
            del self.statuses[assignment]

    def has_conflict(self, identifiers: Identifiers, *, strict: bool = False) -> bool:
        """Whether an identifier differs. Unless `strict`, an LMS's ids override local ones."""
        is_equal = {
            kind: fold_text(self.identifiers[kind]) == fold_text(value)
            for kind, value in identifiers.items()
            if kind in self.identifiers and kind != "folder"
        }
        if strict:
            return not all(is_equal.values())
        lms_matches = [equal for kind, equal in is_equal.items() if kind not in LOCAL_KINDS]
        return not all(lms_matches) if lms_matches else not is_equal.get("login", True)
