"""Serve the page for marking by question, below ``/formgrader/mark/ASSIGNMENT/``.

- ``GET`` returns the page, and ``GET file`` one of a student's files.
- ``POST ACTION`` takes a ``PageRequest``, and returns what that method of ``MarkingSession`` does.
  Status 422 or 503 returns ``{"message": ...}``.
"""

import asyncio
import secrets
from functools import lru_cache
from typing import Any

import msgspec
from jupyter_server.auth.decorator import authorized
from nbgrader.server_extensions.formgrader.base import BaseHandler
from tornado import web

from coursekit.errors import CoursekitError, InputError
from coursekit.grading.course.layout import Course
from coursekit.grading.formgrader.patching import find_adopted_course
from coursekit.grading.formgrader.responses import (
    MARKER_COOKIE,
    get_account_name,
    get_marker_name,
    send_student_file,
)
from coursekit.grading.formgrader.session import MarkingSession, PageRequest
from coursekit.grading.reports.templates import render_template

ROUTE = r"/formgrader/mark/([^/]+)/(\w*)"
_ACTIONS = {
    "question": MarkingSession.load_question,
    "lease": MarkingSession.lease_answers,
    "answer": MarkingSession.load_answer,
    "save": MarkingSession.save_answer,
    "list": MarkingSession.list_answers,
    "rubric": MarkingSession.edit_rubric,
    "preview": MarkingSession.preview_comment,
}
_POLICY = (
    "default-src 'none'; script-src 'nonce-{}'; style-src 'unsafe-inline'; img-src data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; "
)


@lru_cache(maxsize=8)
def _get_shared_course(course: Course) -> Course:
    """The first equal instance, which has its configuration loaded."""
    return course


class QuestionHandler(BaseHandler):
    auth_resource = "contents"

    def set_cookie(self, *args: Any, **options: Any) -> None:
        """nbgrader turns the `base_url` "/" into "", which would limit a sign-in to this page."""
        super().set_cookie(*args, **options | {"path": options.get("path") or "/"})

    def _find_course(self, assignment: str) -> Course:
        course = find_adopted_course(self)
        if not (course and assignment in (course := _get_shared_course(course)).list_assignments()):
            raise web.HTTPError(404)
        return course

    @web.authenticated
    @authorized
    def get(self, assignment: str, resource: str) -> None:
        course = self._find_course(assignment)
        self.set_header("Cache-Control", "no-store")
        if resource == "file":
            return self._send_file(course, assignment)
        if resource:
            raise web.HTTPError(404)
        nonce = secrets.token_urlsafe()
        policy = _POLICY.format(nonce) + self.content_security_policy
        self.set_header("Content-Security-Policy", policy)
        settings = {
            "xsrfToken": self.xsrf_token.decode(),
            "marker": get_marker_name(self),
            "hasAccount": bool(get_account_name(self)),
            "markerCookie": MARKER_COOKIE,
            "baseUrl": f"{self.base_url}/",
        }
        self.write(
            render_template("question.html", name=assignment, nonce=nonce, settings=settings)
        )

    def _send_file(self, course: Course, assignment: str) -> None:
        question, answer_id, name = map(self.get_argument, ("question", "answer_id", "name"))
        request = PageRequest(question, answer_id, self.get_argument("shows_names", "") == "true")
        try:
            path = MarkingSession(course, assignment, "", request).list_files()[name]
        except (InputError, KeyError):
            raise web.HTTPError(404) from None
        send_student_file(self, path, name.rpartition("/")[2])

    @web.authenticated
    @authorized
    async def post(self, assignment: str, action: str) -> None:
        course, marker = self._find_course(assignment), get_marker_name(self)
        if action not in _ACTIONS:
            raise web.HTTPError(404)

        def run_action() -> dict[str, Any]:
            if not marker:
                raise InputError("The marker has no name: reload the page, and state one.")
            request = msgspec.json.decode(self.request.body, type=PageRequest)
            return _ACTIONS[action](MarkingSession(course, assignment, marker, request))

        try:
            self.write(await asyncio.to_thread(run_action))
        except (CoursekitError, msgspec.DecodeError) as error:
            self.set_status(422 if isinstance(error, InputError | msgspec.DecodeError) else 503)
            self.write({"message": str(error)})
