"""Data sets by name: the bundled ones, and downloads pinned to a commit and a checksum."""

import difflib
import functools
import os
import tomllib
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from coursekit._utils.paths import DATA_DIRECTORY
from coursekit.datasets._table import read_table
from coursekit.datasets._wafers.reader import read_wafers
from coursekit.errors import CoursekitError, InputError

_BASE_URL = "https://raw.githubusercontent.com"
_WAFER_DATASET = "wafer/wm811k"


class Download(NamedTuple):
    cache_path: str  # relative to the cache directory
    url_path: str  # relative to _BASE_URL
    sha256: str


def load(name: str, *, target: str | int | None = None) -> Any:
    """Load a data set by name.

    Bundled sets need no network. The others are downloaded once, into the directory that the
    environment variable ``COURSEKIT_DATA`` names, or else into your cache directory.

    Parameters
    ----------
    name : str
        One of `names`. The prefix of a download (``"typology/thoracic"``) can be omitted if the
        rest is unique. A bundled set takes precedence.
    target : str or int, optional
        The name or index of the class column, as in `read_table`.

    Returns
    -------
    Table
        Or `Wafers`, for ``"wm811k"``.

    Examples
    --------
    >>> from coursekit import datasets
    >>> datasets.load("haberman").y.value_counts().to_dict()
    {'survived': 225, 'died': 81}
    """
    if name in _list_bundled_names():
        return read_table(DATA_DIRECTORY / f"{name}.arff", target)
    name = _resolve_name(name)
    path = _fetch_download(_load_downloads()[name])
    return read_wafers(path) if name == _WAFER_DATASET else read_table(path, target)


def names(*, downloads: bool = False) -> list[str]:
    """List the names that `load` accepts: bundled sets, then downloads if `downloads` is true.

    Examples
    --------
    >>> from coursekit import datasets
    >>> "iris" in datasets.names(), "vdbc/shuttle" in datasets.names(downloads=True)
    (True, True)
    """
    return [*_list_bundled_names(), *(sorted(_load_downloads()) if downloads else [])]


@functools.cache
def _list_bundled_names() -> list[str]:
    return sorted(path.stem for path in DATA_DIRECTORY.glob("*.arff"))


@functools.cache
def _load_downloads() -> dict[str, Download]:
    downloads = {}
    for source in tomllib.loads((DATA_DIRECTORY / "downloads.toml").read_text("utf-8"))["source"]:
        for cache_path, (path, sha256) in source["files"].items():
            is_wafers = cache_path.startswith(_WAFER_DATASET)
            name = _WAFER_DATASET if is_wafers else cache_path.rpartition(".")[0]
            url_path = f"{source['repository']}/{source['commit']}/{quote(path)}"
            downloads[name] = Download(cache_path, url_path, sha256)
    return downloads


def _resolve_name(name: str) -> str:
    matches = [key for key in _load_downloads() if name in (key, key.partition("/")[2])]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise InputError(f"{name!r} names several data sets: use {' or '.join(matches)}.")
    if os.path.isfile(str(name)):
        raise InputError(f"{name} is a file, not a data set's name: use datasets.read_table.")
    full_names = {key.rpartition("/")[2]: key for key in reversed(names(downloads=True))}
    suggestions = difflib.get_close_matches(str(name).rpartition("/")[2].lower(), full_names, n=1)
    hint = f"did you mean {full_names[suggestions[0]]!r}? See" if suggestions else "see"
    raise InputError(f"No data set is named {name!r}: {hint} datasets.names(downloads=True).")


def _fetch_download(download: Download) -> Path:
    """Return the path of the cached file, downloading it on a cache miss."""
    import hashlib

    import platformdirs

    directory = os.environ.get("COURSEKIT_DATA") or platformdirs.user_cache_dir("coursekit")
    path = Path(directory).expanduser() / download.cache_path
    url = f"{_BASE_URL}/{download.url_path}"
    if path.exists():
        # pooch would replace a file that differs, and lose the user's edits.
        if hashlib.sha256(path.read_bytes()).hexdigest() != download.sha256:
            raise InputError(
                f"{path} is not the published file (its checksum differs): move or delete it, "
                f"and it is downloaded again from {url}."
            )
        return path

    import pooch

    try:
        pooch.retrieve(url, download.sha256, fname=path.name, path=path.parent)
    except (OSError, ValueError) as error:
        cause = "the connection failed" if isinstance(error, OSError) else "its checksum differs"
        if isinstance(error, OSError) and not os.access(path.parent, os.W_OK):
            cause = "its directory is not writable; set COURSEKIT_DATA to use another"
        raise CoursekitError(
            f"Could not download {download.cache_path} ({cause}): get {url} and save it as {path}."
        ) from error
    return path
