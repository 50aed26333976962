"""The inbound directory of nbgrader's exchange: ``{student}+{assignment}+{time}+{suffix}/``."""

import re
from collections.abc import Sequence

from coursekit.grading.common.timestamps import TIMESTAMP_FILENAME
from coursekit.grading.lms.adapters.protocol import LmsAdapter
from coursekit.grading.lms.archive import ArchiveEntry
from coursekit.grading.lms.downloads import Download, DownloadContext, Sender, match_entries

_DIRECTORY_NAME = re.compile(r"(?P<login>.+?)\+(?P<assignment>[^+]+)\+\d{4}-\d\d-\d\d .+")


class ExchangeAdapter(LmsAdapter):
    name = label = "nbgrader"

    def parse_download(
        self, entries: Sequence[ArchiveEntry], context: DownloadContext
    ) -> Download | None:
        if not (parsed := match_entries(entries, _DIRECTORY_NAME, self.label)):
            return None
        items, download = parsed
        for item in items:
            if item.match["assignment"] != context.assignment:
                download.unmatched.append((item.entry, f"it is for {item.match['assignment']}"))
                download.foreign_names.add(item.entry.name)
                continue
            upload = download.ensure_upload(Sender("login", item.match["login"]), item.match[0])
            if not (item.subpath == [TIMESTAMP_FILENAME] and upload.read_time(item.entry)):
                upload.add_file(item.entry, *item.subpath)
        return download
