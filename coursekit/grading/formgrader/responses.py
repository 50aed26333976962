"""What formgrader's pages and the page for marking by question need from a request handler."""

import re
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

MARKER_COOKIE = "coursekit_marker"
MAX_MARKER_LENGTH = 80

# The types that a browser shows without running a script in the server's origin.
_INLINE_CONTENT_TYPES = {
    ".jpeg": "image/jpeg",
    ".jpg": "image/jpeg",
    ".pdf": "application/pdf",
    ".png": "image/png",
}


def get_account_name(handler: Any) -> str:
    """The signed-in user, or "" on a shared token or password, whose users get a random UUID."""
    username = handler.current_user.username
    return "" if re.fullmatch("[0-9a-f]{32}", username) else username


def get_marker_name(handler: Any) -> str:
    """The account's name, or else the one that the marker has stated, or ""."""
    stated_name = " ".join(unquote(handler.get_cookie(MARKER_COOKIE, "")).split())
    return get_account_name(handler) or stated_name[:MAX_MARKER_LENGTH]


def send_student_file(handler: Any, path: Path, filename: str) -> None:
    content_type = _INLINE_CONTENT_TYPES.get(path.suffix.lower())
    disposition = "inline" if content_type else "attachment"
    handler.set_header("Content-Type", content_type or "application/octet-stream")
    handler.set_header("Content-Disposition", f"{disposition}; filename*=UTF-8''{quote(filename)}")
    handler.set_header("X-Content-Type-Options", "nosniff")
    handler.write(path.read_bytes())
