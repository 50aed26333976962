import csv
import hashlib
import re
import subprocess
import sys
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
import sklearn.datasets

from coursekit import datasets
from coursekit._utils.paths import DATA_DIRECTORY
from coursekit.datasets import _catalog
from coursekit.errors import CoursekitError, InputError

CONTENT = b"2 1 2\n5 1\n7 2\n"


@pytest.fixture
def served_file(tmp_path, monkeypatch, offline):
    """The file that a loopback server returns for "vdbc/tiny". The cache is an empty directory."""
    file = tmp_path / "tiny.dt"
    file.write_bytes(CONTENT)
    download = _catalog.Download("vdbc/tiny.dt", "tiny.dt", hashlib.sha256(CONTENT).hexdigest())
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setattr(_catalog, "_BASE_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(_catalog, "_load_downloads", lambda: {"vdbc/tiny": download})
        monkeypatch.setenv("COURSEKIT_DATA", str(tmp_path / "cache"))
        yield file
        server.shutdown()


def test_download_is_cached(served_file):
    assert datasets.load("tiny").X["x1"].tolist() == [5, 7]
    served_file.unlink()
    assert datasets.load("vdbc/tiny").y.tolist() == [1, 2]
    assert (served_file.parent / "cache/vdbc/tiny.dt").read_bytes() == CONTENT


def test_download_with_wrong_checksum_is_discarded(served_file):
    served_file.write_bytes(CONTENT + b"9 1\n")
    with pytest.raises(CoursekitError, match="checksum"):
        datasets.load("tiny")
    assert not list((served_file.parent / "cache/vdbc").iterdir())


def test_edited_cache_file_is_not_replaced(served_file):
    datasets.load("tiny")
    cached = served_file.parent / "cache/vdbc/tiny.dt"
    cached.write_bytes(b"edited")
    with pytest.raises(InputError, match=re.escape(str(cached))):
        datasets.load("tiny")
    assert cached.read_bytes() == b"edited"


def test_offline_error_names_url_and_cache_path(tmp_path, monkeypatch, offline):
    monkeypatch.setenv("COURSEKIT_DATA", str(tmp_path))
    with pytest.raises(CoursekitError) as raised:
        datasets.load("thoracic")
    assert "/data/thoracic.arff" in str(raised.value)
    assert str(tmp_path / "typology" / "thoracic.arff") in str(raised.value)


def test_pinned_downloads_match_sources(shared, offline):
    with open(shared / "data/SOURCES.tsv", encoding="utf-8") as file:
        sources = {row["file"]: row for row in csv.DictReader(file, delimiter="\t")}
    downloads = _catalog._load_downloads().values()
    assert len(downloads) == len(sources) - 3  # two files of SciPy's wheel, and the wafer subset
    for file, url_path, sha256 in downloads:
        row = sources[file]
        assert url_path == "/".join([row["github_repository"], row["commit"], row["path"]])
        assert sha256 == row["sha256"]
    assert datasets.load("breast.w").X.shape == (699, 9)
    assert len(datasets.load("wm811k").maps) == 6225


@pytest.mark.parametrize("name", datasets.names())
def test_bundled_set_has_no_notes_and_is_credited(name, offline):
    table = datasets.load(name)
    assert table.notes == ()
    assert table.y.nunique() > 1
    text = (DATA_DIRECTORY / f"{name}.arff").read_text("utf-8")
    assert "% Creators: " in text and "% Licence: " in text
    documentation = (DATA_DIRECTORY.parent / "docs/data.md").read_text("utf-8")
    assert f"| `{name}` | {len(table.X):,} |" in documentation


def test_bundled_digits_equal_scikit_learn():
    X, y = sklearn.datasets.load_digits(return_X_y=True)
    table = datasets.load("digits")
    np.testing.assert_array_equal(table.X, X)
    np.testing.assert_array_equal(table.y.astype(int), y)


def test_enumerated_boards_equal_published_boards(shared):
    def load_boards(name):
        table = datasets.load(name)
        return sorted(zip(map(tuple, table.X.to_numpy()), table.y, strict=True))

    assert load_boards("tic-tac-toe") == load_boards("fca/tic-tac-toe")


def test_unknown_or_ambiguous_name_is_rejected(monkeypatch):
    with pytest.raises(InputError, match="'haberman'"):
        datasets.load("Habermann")
    with pytest.raises(InputError, match=r"datasets\.read_table"):
        datasets.load(__file__)
    monkeypatch.setattr(_catalog, "_list_bundled_names", list)
    with pytest.raises(InputError, match=r"vdbc/glass.*typology/glass"):
        datasets.load("glass")


def test_imports_are_lazy():
    code = """
import sys
from coursekit import datasets
datasets.read_sheet
assert not {"numpy", "pandas", "rich"} & set(sys.modules)
datasets.load("iris")
assert not {"sklearn", "scipy", "pooch", "bs4"} & set(sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
