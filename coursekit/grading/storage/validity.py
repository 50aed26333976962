"""Whether a stored result is that of today's submission and today's tests."""

from coursekit.grading.assignment.digests import compute_tests_digest
from coursekit.grading.assignment.plan import GradingPlan, load_plan
from coursekit.grading.common.files import compute_digest
from coursekit.grading.course.layout import Course
from coursekit.grading.results import Result, load_result
from coursekit.grading.storage.format1 import Format1Validator
from coursekit.grading.storage.submissions import Submission, read_submission


class ResultValidator:
    def __init__(self, course: Course, plan: GradingPlan) -> None:
        self._course, self._plan = course, plan
        self._tests_digest = compute_tests_digest(plan)
        self._format1 = Format1Validator(course, plan)

    def read_submission(self, student: str) -> Submission:
        directory = self._course.get_submitted_directory(student, self._plan.assignment.name)
        return read_submission(directory, student, self._plan.limits)

    def compute_fingerprint(self, submission_digest: str) -> str:
        return compute_digest([self._tests_digest, submission_digest])

    def is_valid(self, result: Result) -> bool:
        submission = self.read_submission(result.student)
        if result.fingerprint == self.compute_fingerprint(submission.digest):
            return True
        return result.format == 1 and self._format1.is_valid(result, submission)


def find_outdated_students(course: Course, assignment: str) -> set[str]:
    """The students whose stored result is of other files or other tests than today's."""
    validator = ResultValidator(course, load_plan(course, assignment))
    students = course.list_students(assignment)
    results = {student: load_result(course, student, assignment) for student in students}
    return {s for s, result in results.items() if result and not validator.is_valid(result)}
