"""Patch formgrader's request handlers, and add that of the page for marking by question.

They gain two endpoints:

- ``PATCH /formgrader/api/grades`` takes a ``MarkEdit``, and returns an ``EditOutcome``: with status
  200, or 409 for a conflict. Status 422 returns ``{"message": ...}`` for an invalid edit.
- ``GET /formgrader/submissions/ID/?file=NAME`` returns one of the student's files.
"""

import asyncio
import json
from collections.abc import Callable
from functools import cache, partial
from types import SimpleNamespace
from typing import Any

import msgspec
from nbgrader.api import MissingEntry
from nbgrader.server_extensions.formgrader import apihandlers, base, handlers
from tornado import web

from coursekit.errors import CoursekitError, InputError
from coursekit.grading.course.layout import Course
from coursekit.grading.formgrader.actions import run_autograde, run_feedback, run_release
from coursekit.grading.formgrader.patching import find_adopted_course, patch_method
from coursekit.grading.formgrader.question_handler import ROUTE, QuestionHandler
from coursekit.grading.formgrader.responses import get_marker_name, send_student_file
from coursekit.grading.reports.marking import render_marking_page
from coursekit.grading.storage.autograded import list_student_files
from coursekit.grading.storage.gradebook.edits import MarkEdit, save_edit

_UNSAFE_CHARACTERS = str.maketrans({"<": "&lt;", ">": "&gt;", '"': "&quot;", "\\": "&#92;"})


@cache
def patch_handlers() -> None:
    actions: dict[type, Callable[..., str]] = {
        apihandlers.AssignHandler: run_release,
        apihandlers.AutogradeHandler: run_autograde,
        apihandlers.GenerateAllFeedbackHandler: run_feedback,
        apihandlers.GenerateFeedbackHandler: run_feedback,
    }
    for handler_class, action in actions.items():
        _patch_endpoint(handler_class, "post", partial(_handle_action_request, action=action))
    _patch_endpoint(apihandlers.GradeCollectionHandler, "patch", _handle_edit_request)
    _patch_endpoint(handlers.SubmissionHandler, "get", _handle_submission_request)
    handlers.SubmissionHandler.exporter = property(_get_exporter)
    patch_method(base.BaseHandler, "render", _render_escaped)
    patch_method(base.BaseHandler, "on_finish", _expire_database_session)
    patch_method(handlers.SubmissionFilesHandler, "set_extra_headers", _set_sandbox_header)
    handlers.default_handlers.append((ROUTE, QuestionHandler))


def _patch_endpoint(handler_class: type, http_method: str, endpoint: Callable[..., Any]) -> None:
    guarded_endpoint = web.authenticated(base.check_xsrf(base.check_notebook_dir(endpoint)))
    patch_method(handler_class, http_method, guarded_endpoint)


async def _handle_action_request(
    handler: Any, course: Course, _: Any, *ids: str, action: Callable[..., str]
) -> None:
    """Run a button's action in a thread, so that the server keeps serving other markers."""
    try:
        response = {"success": True, "log": await asyncio.to_thread(action, course, *ids)}
    except CoursekitError as error:
        response = {"success": False, "log": str(error)}
    handler.write(json.dumps(response))


async def _handle_edit_request(handler: Any, course: Course, _: Any) -> None:
    try:
        edit = msgspec.json.decode(handler.request.body, type=MarkEdit)
        outcome = await asyncio.to_thread(save_edit, course, edit, get_marker_name(handler))
    except (CoursekitError, msgspec.DecodeError) as error:
        handler.set_status(422 if isinstance(error, InputError | msgspec.DecodeError) else 503)
        handler.write({"message": str(error)})
    else:
        handler.set_status(200 if outcome.is_saved else 409)
        handler.write(msgspec.to_builtins(outcome))


def _handle_submission_request(
    handler: Any, course: Course, send_page: Callable[[str], None], submission_id: str
) -> None:
    if (filename := handler.get_argument("file", None, strip=False)) is None:
        return send_page(submission_id)
    try:
        submission = handler.gradebook.find_submission_notebook_by_id(submission_id).assignment
        path = list_student_files(course, submission.name, submission.student_id)[filename]
    except (MissingEntry, KeyError):
        raise web.HTTPError(404) from None
    send_student_file(handler, path, path.name)


def _get_exporter(handler: Any) -> Any:
    if course := find_adopted_course(handler):
        return SimpleNamespace(
            from_filename=lambda _, resources: (render_marking_page(course, resources), {})
        )
    return base.BaseHandler.exporter.fget(handler)


def _render_escaped(
    _: Any, __: Course, render_stock: Callable[..., str], template: str, **context: Any
) -> str:
    """Formgrader's templates escape nothing, and put a student's id into HTML and scripts."""
    for name in context.keys() & {"student_id", "resources"}:
        context[name] = _escape_strings(context[name])
    # Its advice for grading a whole class names the command that has no sandbox.
    return render_stock(template, **context).replace('nbgrader autograde "', 'coursekit grade "')


def _escape_strings(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _escape_strings(item) for key, item in value.items()}
    return value.translate(_UNSAFE_CHARACTERS) if isinstance(value, str) else value


def _expire_database_session(handler: Any, _: Course, finish_stock: Callable[[], None]) -> None:
    """Formgrader caches rows in one permanent session, while graders and markers write."""
    finish_stock()
    if gradebook := handler.settings["nbgrader_gradebook"]:
        gradebook.db.rollback()


def _set_sandbox_header(
    handler: Any, _: Course, set_stock_headers: Callable[[str], None], path: str
) -> None:
    """A student's HTML or SVG file must not run scripts with the marker's login."""
    set_stock_headers(path)
    handler.set_header("Content-Security-Policy", "sandbox")
