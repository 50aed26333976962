"""The Landlock ruleset: what a kernel may read, and the one directory that it may write to."""

import os
import re
from collections.abc import Container
from contextlib import suppress
from pathlib import Path

from landlockpy import AccessFS, Ruleset
from landlockpy.flags import fs_for_abi, net_for_abi, scope_for_abi

_DEVICES = [f"/dev/{name}" for name in ("null", "zero", "full", "random", "urandom", "ptmx", "tty")]
# Facts about the machine. The broker opens the entries of a kernel's own processes.
_MACHINE_FILES = [f"/proc/{name}" for name in ("cpuinfo", "meminfo", "stat", "vmstat", "loadavg")]
_MACHINE_FILES += ["/proc/uptime", "/proc/version", "/proc/filesystems"]
_TEMPORARY_ENTRY = re.compile(r"(/tmp|/dev/shm)/[^/]+")
_READ_FILE = AccessFS.READ_FILE | AccessFS.EXECUTE
_READ_DIRECTORY = _READ_FILE | AccessFS.READ_DIR
_USE_DEVICE = AccessFS.READ_FILE | AccessFS.WRITE_FILE | AccessFS.IOCTL_DEV


class PathRules:
    """The deeper of a readable and a hidden path takes precedence, and at equal depth the hidden.

    Landlock cannot hide a path inside an allowed directory. Such a directory gets no rule, and each
    of its other entries gets one. The broker opens these `split_directories` for listing.
    `temporary_paths` are the entries of /tmp and /dev/shm that lead to a readable path.
    """

    def __init__(self, readable_paths: list[str], hidden_paths: list[str], abi: int) -> None:
        self._abi = abi
        self._hidden_paths = {Path(path) for path in hidden_paths if os.path.exists(path)}
        self._hidden_parents = {parent for path in self._hidden_paths for parent in path.parents}
        self._rules: dict[str, AccessFS] = {}
        self.split_directories: set[str] = set()
        real_paths = [*map(os.path.realpath, readable_paths)]
        for path in (*real_paths, *_MACHINE_FILES):
            self._add_readable_path(Path(path))
        # /proc and /dev hold links to a process's own files.
        aliases = {os.path.normpath(path) for path in readable_paths} - {*real_paths}
        self._visible_roots = {*self._rules, *aliases, "/proc", "/dev"}
        self._visible_parents = {str(p) for path in self._visible_roots for p in Path(path).parents}
        matches = map(_TEMPORARY_ENTRY.match, (*readable_paths, *real_paths))
        self.temporary_paths = {match[0] for match in matches if match}

    def _add_readable_path(self, path: Path) -> None:
        if path in self._hidden_paths or not os.path.exists(path):
            return
        if path not in self._hidden_parents:
            self._rules[str(path)] = _READ_DIRECTORY if path.is_dir() else _READ_FILE
            return
        self.split_directories.add(str(path))
        with suppress(PermissionError):
            for entry in path.iterdir():
                if not entry.is_symlink():  # a rule would apply to the link's target
                    self._add_readable_path(entry)

    def is_readable(self, real_path: str) -> bool:
        return real_path in self.split_directories or _is_below(real_path, self._rules)

    def is_visible(self, path: str) -> bool:
        """Whether the broker admits that an absolute path exists. Landlock checks each access."""
        return self._is_lexically_visible(os.path.normpath(path)) or self._is_lexically_visible(
            os.path.realpath(path)
        )

    def _is_lexically_visible(self, path: str) -> bool:
        return path in self._visible_parents or _is_below(path, self._visible_roots)

    def restrict_process(self, scratch_directory: Path) -> None:
        """Confine the calling thread and its descendants. TCP and UDP get no rule."""
        file_access = fs_for_abi(self._abi)
        with Ruleset(
            handled_fs=file_access,
            handled_net=net_for_abi(self._abi),
            scoped=scope_for_abi(self._abi),
            best_effort=False,
        ) as ruleset:
            for path, access in (self._rules | dict.fromkeys(_DEVICES, _USE_DEVICE)).items():
                with suppress(FileNotFoundError):
                    ruleset.allow_path(path, access)
            ruleset.allow_path(scratch_directory, file_access)
            ruleset.restrict()


def _is_below(path: str, roots: Container[str]) -> bool:
    while path and path not in roots:
        path = path.rpartition("/")[0]
    return bool(path)
