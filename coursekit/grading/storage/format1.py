"""Validate results of format 1, by recomputing the fingerprint that coursekit 0.1.0 stored.

That fingerprint also covers things that do not decide a mark's validity: the version, the built-in
declarations and the wording of questions. Their old values come from this package, the
autograded notebooks and the gradebook. The hashes must not change, or stored marks become outdated.
"""

import hashlib
import json
import re
from collections.abc import Iterator
from dataclasses import replace
from fnmatch import fnmatch
from functools import cache, cached_property
from itertools import product
from pathlib import Path
from typing import Any

from coursekit.grading.assignment.digests import (
    extract_test_code,
    is_restored_code,
    list_check_modules,
)
from coursekit.grading.assignment.model import AssignmentNotebook, CellKey
from coursekit.grading.assignment.notebooks import get_nbgrader_metadata, join_text, read_cells
from coursekit.grading.assignment.plan import GradingPlan
from coursekit.grading.common.files import list_files_recursively
from coursekit.grading.course.layout import Course
from coursekit.grading.course.settings import get_nbgrader_timeout, load_settings
from coursekit.grading.results import Result
from coursekit.grading.storage.gradebook.cells import read_format1_sources
from coursekit.grading.storage.submissions import Submission

_NamedCells = list[tuple[str, dict[str, Any]]]  # the source and the nbgrader metadata of each


def _hash_parts(*parts: str | bytes) -> bytes:
    """What `compute_digest` feeds to its outer hash."""
    contents = (p.encode(errors="replace") if isinstance(p, str) else p for p in parts)
    return b"".join(hashlib.sha256(content).digest() for content in contents)


class Format1Validator:
    def __init__(self, course: Course, plan: GradingPlan) -> None:
        self._course, self._plan, self._assignment = course, plan, plan.assignment
        self._hash_files = cache(self._hash_selected_files)

    def is_valid(self, result: Result, submission: Submission) -> bool:
        files = [item for item in submission.files.items() if not re.search(r"(^|/)\.", item[0])]
        contents = [part for item in sorted(files) for part in item]
        submission_hashes = _hash_parts(submission.refusal or "", *contents)
        graded_directory = self._course.get_autograded_directory(result.student, result.assignment)
        graded_names = list_files_recursively(graded_directory).keys() & self._source_paths.keys()
        selections = {*self._file_selections, frozenset(graded_names)}
        files_versions = list(map(self._hash_files, selections))
        for cells in self._iterate_cell_versions(result.student):
            for settings, files_hashes in product(self._settings_hashes, files_versions):
                plan_digest = hashlib.sha256(settings + cells + files_hashes).hexdigest()
                fingerprint = hashlib.sha256(_hash_parts(plan_digest) + submission_hashes)
                if fingerprint.hexdigest() == result.fingerprint:
                    return True
        return False

    def _iterate_cell_versions(self, student: str) -> Iterator[bytes]:
        """Today's cells; then the graded ones, if they have today's tests and points."""
        notebooks = self._assignment.notebooks
        current = [
            [(c.grading_source, c.metadata["nbgrader"]) for c in notebook.cells if c.name]
            for notebook in notebooks
        ]
        yield self._hash_cells(current)
        stubs = {cell.key: cell.grading_source for cell in self._assignment.iterate_cells()}
        for sources in (stubs, self._stored_sources):
            graded = [self._read_graded_cells(student, nb, sources) for nb in notebooks]
            if None not in graded:
                yield self._hash_cells([cells or [] for cells in graded])

    @cached_property
    def _stored_sources(self) -> dict[CellKey, str]:
        return read_format1_sources(self._course, self._assignment.name)

    def _hash_cells(self, cells_by_notebook: list[_NamedCells]) -> bytes:
        pairs = zip(self._assignment.notebooks, cells_by_notebook, strict=True)
        return b"".join(_hash_parts(nb.name, *map(json.dumps, cells)) for nb, cells in pairs)

    def _read_graded_cells(
        self, student: str, notebook: AssignmentNotebook, stubs: dict[CellKey, str]
    ) -> _NamedCells | None:
        """The autograded notebook's cells, with `stubs` in place of the student's answers."""
        guide = self._assignment.regions.marking_guide
        directory = self._course.get_autograded_directory(student, self._assignment.name)
        current = {cell.name: cell for cell in notebook.cells if cell.name}
        cells, points, code = [], {}, {}
        for cell in read_cells(directory / f"{notebook.name}.ipynb"):
            flags, source = get_nbgrader_metadata(cell), join_text(cell.get("source"))
            if not any(flags.get(flag) for flag in ("grade", "solution", "locked", "task")):
                continue
            name = flags["grade_id"]
            if flags.get("grade") or flags.get("task"):
                points[name] = float(flags["points"])
            if flags.get("solution") or not (flags.get("grade") or flags.get("locked")):
                source = stubs.get((notebook.name, name), "")
            elif cell["cell_type"] == "code":
                code[name] = extract_test_code(source, guide)
            cells.append((source, flags))
        current_points = {n: c.max_points for n, c in current.items() if c.max_points is not None}
        restored_cells = filter(is_restored_code, notebook.cells)
        current_code = {c.name: extract_test_code(c.grading_source, guide) for c in restored_cells}
        return cells if (points, code) == (current_points, current_code) else None

    @cached_property
    def _settings_hashes(self) -> list[bytes]:
        limits, editable_files = self._plan.limits, repr(sorted(self._plan.editable_files))
        timeouts = {limits.cell_seconds, get_nbgrader_timeout(self._course), 30.0}
        candidates = {
            replace(x, cell_seconds=t) for x in (limits, type(limits)()) for t in timeouts
        }
        return [_hash_parts("0.1.0", repr(limits), editable_files) for limits in candidates]

    @cached_property
    def _source_paths(self) -> dict[str, Path]:
        paths = list_files_recursively(self._course.get_source_directory(self._assignment.name))
        return {n: path for n, path in paths.items() if "/" in n or not n.endswith(".ipynb")}

    @cached_property
    def _file_selections(self) -> list[frozenset[str]]:
        """What 0.1.0 attaches today, with and without a course.toml."""
        directory, paths = (
            self._course.get_source_directory(self._assignment.name),
            self._source_paths,
        )
        patterns = load_settings(self._course).get_assignment(self._assignment.name).files
        matches = {path for pattern in patterns for path in directory.glob(pattern)}
        ignored = [*self._course.get_option("ignore", []), "*.ipynb"]
        listed = (name for name, path in paths.items() if matches & {path, *path.parents})
        copied = (n for n in paths if not any(fnmatch(*x) for x in product(n.split("/"), ignored)))
        return [frozenset(listed), frozenset(copied)]

    def _hash_selected_files(self, selection: frozenset[str]) -> bytes:
        """Those files and the ones that the notebook names, then the declarations."""
        names = self._add_named_files(self._source_paths, sorted(selection))
        hashes = (_hash_parts(name, self._source_paths[name].read_bytes()) for name in names)
        return b"".join(hashes) + self._hash_declarations()

    def _add_named_files(self, paths: dict[str, Path], names: list[str]) -> list[str]:
        tests = (c.grading_source for c in self._assignment.iterate_cells() if c.role == "test")
        texts, unread = ["\n".join([self._assignment.student_text, *tests])], names
        while True:
            texts += [paths[n].read_text("utf-8", "replace") for n in unread if n.endswith(".py")]
            if not texts:
                return [name for name in paths if name in names]
            text = texts.pop()
            unread = [name for name in paths if name not in names and _is_named(name, text)]
            names = names + unread

    def _hash_declarations(self) -> bytes:
        built_in = json.loads(Path(__file__).with_name("format1_declarations.json").read_bytes())
        files, modules, hashes = self._plan.declarations, list_check_modules(self._plan), b""
        for module in (module for module in modules if f"{module}.py" not in files):
            for name, content_hash in built_in.get(module, {}).items():
                hashes += _hash_parts(name) + bytes.fromhex(content_hash)
        names = [f"{module}.py" for module in modules if f"{module}.py" in files]
        for name in names:  # it grows as helper modules are found
            hashes += _hash_parts(name, files[name])
            for other in sorted(files.keys() - names) if name.endswith(".py") else ():
                stem = re.escape(Path(other).stem)
                is_imported = re.search(rf"\b{stem} import|import {stem}\b".encode(), files[name])
                if is_imported or Path(other).name.encode() in files[name] or other[-3:] != ".py":
                    names.append(other)
        return hashes


def _is_named(name: str, text: str) -> bool:
    parts = name.split("/")
    has_all_parts = len(parts) > 1 and all(f'"{p}"' in text or f"'{p}'" in text for p in parts)
    module = re.escape(Path(parts[0]).stem)
    import_pattern = rf"(?m)^\s*(from\s+{module}[\s.]|import\s+([\w. ]+,\s*)*{module}\b)"
    is_imported = name.endswith(".py") and re.search(import_pattern, text)
    is_named = re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w-]|\.\w)", text)
    return bool(is_named or has_all_parts or is_imported)
