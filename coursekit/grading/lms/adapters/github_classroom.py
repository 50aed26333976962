"""GitHub Classroom: cloned repositories named ``{slug}-{login or team}``, and its roster.

Only the working trees are read. Git is never run, since a repository's configuration can execute
commands, and a commit's date is whatever its author claims.
"""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import tzinfo

from coursekit.datasets import Sheet
from coursekit.grading.course.names import get_short_name, is_title_of
from coursekit.grading.lms.adapters.protocol import LmsAdapter
from coursekit.grading.lms.archive import ArchiveEntry
from coursekit.grading.lms.downloads import (
    Download,
    DownloadContext,
    Sender,
    find_common_root,
    match_entries,
)
from coursekit.grading.lms.roster import Roster, normalize_headings

KIND = "github"


class GitHubClassroomAdapter(LmsAdapter):
    name, label = "github", "GitHub Classroom"
    roster_headings = {KIND: "githubusername githublogin github"}  # noqa: RUF012

    def parse_download(
        self, entries: Sequence[ArchiveEntry], context: DownloadContext
    ) -> Download | None:
        root = find_common_root(entries)
        for depth in range(len(root) + 1):
            names = {entry.parts[depth] for entry in entries if len(entry.parts) > depth + 1}
            if slug := _find_slug(names, [context.download_name, *root][depth], context):
                break
        else:
            return None
        pattern = re.compile(rf"{re.escape(slug)}-(?!submissions$)(?P<login>[\w.-]+)(?<!\.ipynb)")
        if not (parsed := match_entries(entries, pattern, self.label)):
            return None
        items, download = parsed
        for item in items:
            upload = download.ensure_upload(Sender(KIND, item.match["login"]))
            upload.add_file(item.entry, *item.subpath or [item.match[0]])
        return download

    def detect_roster_columns(self, sheet: Sheet) -> dict[str, int] | None:
        names = normalize_headings(sheet)
        index = next(
            (j for j, n in enumerate(names) if n in ("identifier", "rosteridentifier")), -1
        )
        if index < 0 or "githubusername" not in names:
            return None
        # The column `name` is the GitHub profile's, which may be anything.
        return {KIND: names.index("githubusername"), "login": index, "name": index}

    def annotate_roster(self, roster: Roster, zone: tzinfo | None) -> None:
        """The instructor chose the identifiers: they are addresses, names or user names."""
        for row in roster.rows:
            text = row.identifiers.pop("login", "")
            if not re.search(r"[\s,]|[^\x00-\x7f]", text):
                row.name = ""
                row.identifiers |= {"email" if "@" in text else "login": text} if text else {}


def _find_slug(names: set[str], parent_name: str, context: DownloadContext) -> str:
    """The prefix of most `names`, if it is known to be an assignment's. Logins have hyphens too."""
    students = context.students
    if any(students.find_by_identifier("folder", name) for name in names):
        return ""  # they were collected as plain directories
    splits = [
        (name[: hyphen.start()], name[hyphen.end() :])
        for name in names
        if not name.endswith("-submissions")
        for hyphen in re.finditer("(?<=.)-(?=.)", name)
    ]
    counts = Counter(slug for slug, _ in splits)
    slugs = sorted((slug for slug in counts if 2 * counts[slug] >= len(names)), key=len)
    confirmed = {
        slug
        for slug, login in splits
        if students.find_by_identifier(KIND, login)
        or any(r.find_group(login) for r in context.rosters if KIND in r.columns)
    }
    titles = context.assignment, get_short_name(context.assignment, list(context.notebooks))
    for matches in (
        [slug for slug in slugs if parent_name.removesuffix(".zip") == f"{slug}-submissions"],
        [slug for slug in slugs if slug in confirmed],
        [slug for slug in slugs[::-1] if any(is_title_of(slug, title) for title in titles)],
        [
            slug
            for slug in slugs[::-1]
            if context.has_repositories and 2 < counts[slug] == len(names)
        ],
    ):
        if matches:
            return matches[0]
    return ""
