from concurrent.futures import ThreadPoolExecutor

import pytest

from coursekit.grading.common.files import acquire_lock, replace_atomically, write_file_atomically


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    write_file_atomically(tmp_path / "marks.csv", b"old")
    with pytest.raises(KeyboardInterrupt), replace_atomically(tmp_path / "marks.csv") as path:
        path.write_bytes(b"ne")
        raise KeyboardInterrupt
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"marks.csv": b"old"}


def test_a_replaced_file_keeps_its_permissions(tmp_path):
    (path := tmp_path / "marks.csv").touch(0o600)
    write_file_atomically(path, b"new")
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"new", 0o600)


def test_a_lock_is_reentrant_and_excludes_other_threads(tmp_path):
    (counter := tmp_path / "counter").write_text("0")

    def increment_counter(_):
        with acquire_lock(tmp_path / "lock"), acquire_lock(tmp_path / "lock"):
            counter.write_text(str(int(counter.read_text()) + 1))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(increment_counter, range(40)))
    assert counter.read_text() == "40"
