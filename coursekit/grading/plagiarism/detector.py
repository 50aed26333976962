"""Compare a class's answers with each other, with the model solutions and with the library."""

import ast
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from coursekit._utils.paths import NOTEBOOKS_DIRECTORY, PACKAGE_DIRECTORY
from coursekit.checks import check_names
from coursekit.grading.assignment.model import Assignment
from coursekit.grading.assignment.notebooks import join_text, read_cells
from coursekit.grading.course.layout import Course
from coursekit.grading.plagiarism.clustering import (
    AnswerLocation,
    Fragment,
    StudentAnswers,
    are_similar,
    cluster_submissions,
    match_originals,
)
from coursekit.grading.plagiarism.earlier_terms import read_earlier_submissions
from coursekit.grading.plagiarism.similarity import Answer, compute_ngram_hashes, create_answer
from coursekit.grading.storage.autograded import read_graded_cells

MAX_ANSWER_CHARACTERS = 50_000
MAX_COMPARISONS_PER_GROUP = 10
MAX_MODULES_PER_STUDENT = 20
# The packages that implement what the built-in exercises ask for.
LIBRARY_PACKAGES = (
    "_lazy",
    "_nearest",
    "checks/exercises",
    "fca",
    "patterns",
    "tab2img",
    "typology",
    "vdbc",
    "wafer",
)


@dataclass(frozen=True)
class Comparison:
    """A student and a classmate, or None for an original. `answers` holds (title, left, right)."""

    student: str
    classmate: str | None
    answers: list[tuple[str, Answer, Answer]]


@dataclass(frozen=True)
class Finding:
    """A group of students, the titles of what they share, and the first comparisons."""

    students: list[str]
    titles: list[str]
    comparisons: list[Comparison]


class PlagiarismDetector:
    """The graded submissions of a class, reduced to the text that was not handed out.

    The notebooks in `earlier_terms` are compared with the class, but not with each other.
    """

    def __init__(
        self,
        course: Course,
        assignment: Assignment,
        students: Iterable[str],
        earlier_terms: Iterable[Path] = (),
    ) -> None:
        self._course, self._assignment = course, assignment
        fragments = {student: list(self._read_fragments(student)) for student in students}
        counts = Counter(item for items in fragments.values() for item in set(items))
        # An added cell that most students have is a header, or comes from an earlier release.
        common_texts = [
            (fragment.text, fragment.location.is_code)
            for fragment, count in counts.items()
            if fragment.is_added and count > max(len(fragments) / 2, 1)
        ]
        given_texts = [*common_texts, *self._read_given_texts()]
        hashes = np.concatenate([compute_ngram_hashes(*item).hashes for item in given_texts])
        # The cache fingerprints identical answers once.
        self._create_answer = lru_cache(4096)(
            partial(create_answer, given_hashes=np.unique(hashes))
        )
        self._submissions = {
            student: self._join_fragments(fragments[student]) for student in fragments
        }
        self._earlier_submissions = {
            label: self._join_fragments(items)
            for directory in earlier_terms
            for label, items in read_earlier_submissions(course, assignment, directory).items()
        }

    def find_similar_submissions(self) -> list[Finding]:
        """Groups of students whose answers are similar."""
        findings, submissions = [], self._submissions | self._earlier_submissions
        for pairs in cluster_submissions(submissions, len(self._submissions)):
            comparisons = []
            for pair in pairs[:MAX_COMPARISONS_PER_GROUP]:
                left, right = submissions[pair.first], submissions[pair.second]
                answers = [
                    (location.question, left[location], right[location])
                    for location in left
                    if location in right and are_similar(left[location], right[location])
                ]
                comparisons.append(Comparison(pair.first, pair.second, answers))
            titles = dict.fromkeys(title for item in comparisons for title, _, _ in item.answers)
            students = sorted({student for pair in pairs for student in (pair.first, pair.second)})
            findings.append(Finding(students, list(titles), comparisons))
        return findings

    def find_pasted_originals(self) -> list[Finding]:
        """Students who have a model solution or library code, grouped by what they have."""
        originals = {
            title: self._create_answer(text[:MAX_ANSWER_CHARACTERS], is_code)
            for title, text, is_code in self._read_originals()
        }
        groups = defaultdict(list)
        for student, locations in match_originals(self._submissions, originals):
            answers = [
                (title, self._submissions[student][location], originals[title])
                for title, location in locations.items()
            ]
            groups[tuple(locations)].append(Comparison(student, None, answers))
        findings = [
            Finding([c.student for c in group], list(titles), group[:MAX_COMPARISONS_PER_GROUP])
            for titles, group in groups.items()
        ]
        return sorted(findings, key=lambda finding: -len(finding.titles))

    def _read_given_texts(self) -> Iterator[tuple[str, bool]]:
        """(text, is_code) of the questions, starter code, released files and walkthroughs."""
        for cell in self._assignment.iterate_cells():
            yield cell.student_source, cell.cell_type == "code"
        release_directory = self._course.get_release_directory(self._assignment.name)
        yield from ((_read_module(path), True) for path in release_directory.rglob("*.py"))
        for path in [*release_directory.glob("*.ipynb"), *NOTEBOOKS_DIRECTORY.glob("*.ipynb")]:
            for stored in read_cells(path):
                yield join_text(stored["source"]), stored["cell_type"] == "code"

    def _read_fragments(self, student: str) -> Iterator[Fragment]:
        """A student's answers. An added cell belongs to the question that it stands under."""
        course, assignment = self._course, self._assignment
        for notebook in assignment.notebooks:
            for cell in read_graded_cells(course, assignment, notebook.name, student):
                if cell.role in ("answer", "added") and cell.source.strip():
                    location = AnswerLocation(notebook.name, cell.question, cell.is_code)
                    text = cell.source[:MAX_ANSWER_CHARACTERS]
                    yield Fragment(location, text, cell.role == "added")
        modules = sorted(course.get_submitted_directory(student, assignment.name).glob("*.py"))
        for path in modules[:MAX_MODULES_PER_STUDENT]:
            yield Fragment(AnswerLocation("", "Python files", True), _read_module(path), True)

    def _join_fragments(self, fragments: list[Fragment]) -> StudentAnswers:
        texts_by_location = defaultdict(list)
        for fragment in fragments:
            texts_by_location[fragment.location].append(fragment.text)
        return {
            key: self._create_answer("\n\n".join(texts)[:MAX_ANSWER_CHARACTERS], key.is_code)
            for key, texts in texts_by_location.items()
        }

    def _read_originals(self) -> Iterator[tuple[str, str, bool]]:
        """(title, text, is_code) of each model answer, and of the functions that checks use."""
        cells, model_answers = list(self._assignment.iterate_cells()), defaultdict(list)
        for cell in (cell for cell in cells if cell.role == "answer"):
            is_code = cell.cell_type == "code"
            title = f"Model {'solution' if is_code else 'answer'}: {cell.question}"
            model_answers[title, is_code].append(self._assignment.get_model_answer(cell))
        for (title, is_code), texts in model_answers.items():
            yield title, "\n\n".join(texts), is_code
        if not any(check_names(cell.student_source) for cell in cells):
            return
        modules = [(self._course.root, path) for path in self._course.root.glob("exercises/*.py")]
        for package in LIBRARY_PACKAGES:
            paths = (PACKAGE_DIRECTORY / package).rglob("*.py")
            modules += [(PACKAGE_DIRECTORY.parent, path) for path in paths]
        for root, path in sorted(modules):
            for name, body in _extract_function_bodies(path):
                yield f"{path.relative_to(root).as_posix()}: {name}", body, True


def _read_module(path: Path) -> str:
    if not path.is_file() or path.is_symlink():
        return ""
    with path.open(encoding="utf-8", errors="replace") as file:
        return file.read(MAX_ANSWER_CHARACTERS)


def _extract_function_bodies(path: Path) -> Iterator[tuple[str, str]]:
    """Without signatures: a student who pastes a function keeps the exercise's own."""
    source = path.read_text(encoding="utf-8", errors="replace")
    lines = source.split("\n")
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except SyntaxError:  # grading reports it, if it uses this file
        return
    for node in nodes:
        if isinstance(node, ast.FunctionDef):
            statements = node.body[bool(ast.get_docstring(node)) :]
            if statements:
                yield node.name, "\n".join(lines[statements[0].lineno - 1 : node.end_lineno])
