"""The paths that a sandboxed Python needs, and those that it must not see."""

import os
import site
import sys
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path

from coursekit._utils.paths import ASSIGNMENTS_DIRECTORY, PACKAGE_DIRECTORY
from coursekit.grading.execution.sandbox.backend import PYTHON_EXECUTABLE, SandboxPolicy

_SYSTEM_PATHS = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store", "/gnu/store"]
_SYSTEM_PATHS += [f"/etc/{name}" for name in ("alternatives", "fonts", "ld.so.cache", "localtime")]
_SYSTEM_PATHS += ["/sys/devices/system/cpu"]
# Not a whole prefix: a virtual environment may be the course directory itself.
_PREFIX_PATHS = ("bin", "lib", "lib64", "pyvenv.cfg", "share/zoneinfo")
_HIDDEN_SYSTEM_PATHS = ("/usr/local/share/nbgrader", "/usr/local/src", "/usr/src")


def list_readable_paths(policy: SandboxPolicy) -> list[Path]:
    prefixes = {sys.prefix, sys.base_prefix, sys.exec_prefix, sys.base_exec_prefix}
    paths = [Path(prefix, part) for prefix in prefixes for part in _PREFIX_PATHS]
    paths += map(Path, (*_SYSTEM_PATHS, *_list_site_directories()))
    link = Path(PYTHON_EXECUTABLE)
    while link.is_symlink():  # each link of the chain must resolve
        link = Path(os.path.normpath(link.parent / link.readlink()))
        paths.append(link)
    return [*paths, *_locate_libraries(policy.libraries), *policy.readable_paths]


def list_hidden_paths(policy: SandboxPolicy) -> set[Path]:
    paths = [*policy.hidden_paths, Path.home(), PACKAGE_DIRECTORY, ASSIGNMENTS_DIRECTORY]
    paths += map(Path, _HIDDEN_SYSTEM_PATHS)
    paths += [Path(directory, "coursekit") for directory in _list_site_directories()]
    for prefix in ("/usr", "/usr/local", sys.base_prefix):  # other Pythons may have coursekit too
        paths += Path(prefix).glob("lib*/python3*/*-packages/coursekit")
    if PACKAGE_DIRECTORY.parent == ASSIGNMENTS_DIRECTORY.parent:
        paths.append(PACKAGE_DIRECTORY.parent)  # a checkout's history holds the solutions too
    return {path.resolve() for path in paths}


def build_clean_environment(policy: SandboxPolicy) -> dict[str, str]:
    """None of the instructor's variables, which may hold tokens."""
    return {
        "PATH": f"{Path(PYTHON_EXECUTABLE).parent}:/usr/local/bin:/usr/bin:/bin",
        "PYTHONPATH": os.pathsep.join(_list_extra_import_paths(policy)),
        "LANG": "C.UTF-8",
        "USER": "student",
        **{name: os.environ[name] for name in ("LD_LIBRARY_PATH", "TZ") if name in os.environ},
    }


def _list_extra_import_paths(policy: SandboxPolicy) -> list[str]:
    """What the sandbox's Python must add to ``sys.path`` to find the same libraries."""
    parents = [str(path.parent) for path in _locate_libraries(policy.libraries)]
    paths = [
        os.path.normpath(path)
        for path in (*_list_site_directories(), *parents)
        if path in sys.path
        and not any(map(Path(path).is_relative_to, (sys.prefix, sys.base_prefix)))
    ]
    return list(dict.fromkeys(paths))


def _list_site_directories() -> list[str]:
    paths = [path for path in sys.path if path.endswith(("site-packages", "dist-packages"))]
    return list(dict.fromkeys(paths + site.getsitepackages()))


def _locate_libraries(names: Iterable[str]) -> list[Path]:
    """Each library's own path, which matters if it is editable or on PYTHONPATH."""
    specs = (find_spec(name) for name in names if name not in ("coursekit", "__main__"))
    paths = [
        Path(spec.origin).parent if spec.submodule_search_locations else Path(spec.origin)
        for spec in specs
        if spec and spec.has_location and spec.origin
    ]
    return [path for path in paths if path.parent != Path.cwd()]
