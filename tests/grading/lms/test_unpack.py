"""Students' own zips and files, valid and invalid."""

import os
import stat
import struct
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coursekit.errors import InputError
from coursekit.grading.common.limits import Limits
from coursekit.grading.lms.unpack import SubmissionReader, sanitize_paths
from coursekit.grading.storage.attempts import list_refused_files
from tests.grading.helpers import HW1, create_zip_archive
from tests.grading.lms.helpers import NOTEBOOK, list_notes


def upload_files(driver, files):
    """Collect `files` as student 7's upload to Canvas, and return the text of the notes."""
    result = driver.collect({f"ada_7_1_{name}": content for name, content in files.items()})
    return "\n".join(list_notes(result))


def create_member(name, mode):
    info = zipfile.ZipInfo(name)
    info.external_attr = mode << 16
    return info


def test_zipped_directory_is_unpacked_with_its_modules(driver):
    expected = {NOTEBOOK: "notebook", "helper.py": "helper", "data/x.csv": "data", ".settings": "1"}
    ignored = ["timestamp.txt", ".ipynb_checkpoints/a.ipynb", ".git/HEAD", ".DS_Store", "._x"]
    files = expected | dict.fromkeys(ignored, "2001-01-01 00:00:00 UTC")
    files = {f"my work/hw1/{name}": text for name, text in files.items()} | {"__MACOSX/x": ""}
    content = create_zip_archive({"inner.zip": create_zip_archive(files)})
    upload_files(driver, {"work.zip": content})
    assert driver.read_submission("7") == expected
    paths = (driver.course.root / "attempts").rglob("work.zip")
    assert [path.read_bytes() for path in paths] == [content]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no executable bit")
@pytest.mark.parametrize("is_zip", [False, True])
def test_executable_bit_is_preserved(driver, is_zip):
    modes = {NOTEBOOK: 0o644, "tool.sh": 0o4755}
    if is_zip:
        members = {create_member(f"w/{name}", mode): "" for name, mode in modes.items()}
        upload_files(driver, {"w.zip": create_zip_archive(members)})
    else:
        for name, mode in modes.items():
            driver.write_file(f"download/7/{name}", "").chmod(mode)
        driver.collect(driver.directory / "download")
    directory = driver.course.get_submitted_directory("7", HW1)
    assert [(directory / name).stat().st_mode & 0o4100 for name in modes] == [0, 0o100]


def test_notebook_that_reads_from_a_parent_directory_is_not_moved(driver):
    files = {f"p/nb/{NOTEBOOK}": "read('../data/d.csv')", "p/data/d.csv": "1"}
    upload_files(driver, {"p.zip": create_zip_archive(files)})
    assert driver.read_submission("7") == files


def test_zip_of_data_is_kept_and_unpacked(driver):
    files = dict.fromkeys([NOTEBOOK, "part-1.csv", "part-2.csv", "data.rar"], "")
    files["data.zip"] = create_zip_archive({"data/x.csv": "1"})
    assert "data.rar" in upload_files(driver, files)
    assert set(driver.read_submission("7")) == {*files, "data/x.csv"}


def test_different_notebook_in_a_zip_is_kept(driver):
    upload_files(driver, {NOTEBOOK: "blank", "w.zip": create_zip_archive({NOTEBOOK: "finished"})})
    assert driver.read_submission("7") == {NOTEBOOK: "blank", f"w/{NOTEBOOK}": "finished"}


def test_source_notebook_with_a_numeric_suffix_is_not_renamed(driver):
    driver.add_assignment(HW1, f"{HW1}-2")
    upload_files(driver, {f"{HW1}-2.ipynb": ""})
    assert list(driver.read_submission("7")) == [f"{HW1}-2.ipynb"]


def test_uploaded_timestamp_file_is_dropped(driver):
    text = "2001-01-01 00:00:00 UTC"
    upload_files(driver, {NOTEBOOK: "", "timestamp.txt": text, "Timestamp-1.txt": text})
    assert set(driver.read_submission("7")) == {NOTEBOOK, "Timestamp-1.txt"}


def test_utf8_name_without_the_utf8_flag(driver):
    content = create_zip_archive({"Zoe__.ipynb": "x"}).replace(b"Zoe__", "Zoe\u0308".encode())
    upload_files(driver, {"w.zip": content})
    assert driver.read_submission("7") == {"Zoë.ipynb": "x"}


@pytest.mark.parametrize(
    ("member", "size"),
    [
        ("../../escape.py", 1),
        ("a\\..\\..\\escape.py", 1),
        ("/escape.py", 1),
        ("C:/escape.py", 1),
        ("escape.py" + "_1" * 30_000, 1),
        (create_member("escape.py", stat.S_IFLNK | 0o777), 1),
        ("escape.py", 11 * 2**20),
    ],
    ids=lambda value: str(value)[:20],
)
@pytest.mark.parametrize("is_nested", [True, False])
def test_unsafe_member_is_refused_by_name(driver, member, size, is_nested):
    files = {member: b"x" * size}
    if is_nested:
        files = {"ada_7_1_w.zip": create_zip_archive({NOTEBOOK: "valid"} | files)}
    result = driver.collect(files | {f"ada_7_1_{NOTEBOOK}": "valid"})
    (refusal,) = result.notes["Refused"]
    assert "escape.py" in refusal
    assert driver.read_submission("7") == {NOTEBOOK: "valid"}
    assert list(driver.directory.rglob("escape.py")) == []


def test_member_with_an_understated_size_is_refused(driver):
    size = 2**20
    content = create_zip_archive({"big.csv": b"0" * size})
    content = content.replace(struct.pack("<I", size), struct.pack("<I", 9))
    assert "big.csv in w.zip" in upload_files(driver, {NOTEBOOK: "", "w.zip": content})
    assert "big.csv" not in driver.read_submission("7")
    assert "big.csv" in list_refused_files(driver.course, "7", HW1)[0]


def test_symbolic_link_in_a_directory_is_not_followed(driver):
    directory = driver.write_file(f"class/ada/{NOTEBOOK}", "valid").parent
    source_directory = driver.course.get_source_directory(HW1)
    try:
        (directory / "model.ipynb").symlink_to(source_directory / NOTEBOOK)
        (directory / "source").symlink_to(source_directory)
    except OSError:
        pytest.skip("this user may not create symbolic links")
    assert len(driver.collect(directory.parent).notes["Refused"]) == 2
    assert driver.read_submission("ada") == {NOTEBOOK: "valid"}


def test_submission_limits_keep_the_notebook(driver):
    driver.write_settings("[limits]\nsubmission_mb = 1\nfiles = 4")
    text = "1" * 700_000
    notes = upload_files(driver, {"a.csv": text, "b.csv": text, "c.csv": text * 2, NOTEBOOK: "1"})
    assert set(driver.read_submission("7")) == {NOTEBOOK, "a.csv"}
    assert "b.csv" in notes and "c.csv" in notes and "submission_mb = 1" in notes
    content = create_zip_archive({f"{number}.txt": "" for number in range(9)})
    assert "files = 4" in upload_files(driver, {NOTEBOOK: "", "w.zip": content})
    content = create_zip_archive({f"{number:0100}": "" for number in range(2000)})
    assert "w.zip" in upload_files(driver, {NOTEBOOK: "", "w.zip": content})
    assert set(driver.read_submission("7")) == {NOTEBOOK, "w.zip"}


@pytest.mark.parametrize("limit", ["students = 2", "download_gb = 1e-9"])
def test_download_limits(driver, limit):
    driver.write_settings(f"[uploads]\n{limit}")
    with pytest.raises(InputError, match=limit.split()[0]):
        driver.collect({f"s{number}.ipynb": "work" for number in range(3)})
    assert driver.read_names() == {}


def test_truncated_or_missing_download_is_named(driver):
    path = driver.write_file("s.zip", {f"ada/{NOTEBOOK}": "work"})
    path.write_bytes(path.read_bytes()[:60])
    for download in (path, path.with_name("missing.zip")):
        with pytest.raises(InputError, match=download.name):
            driver.collect(download)


def test_paths_are_valid_on_windows_and_macos():
    files = dict.fromkeys(["a", "a/b", "Data.csv", "data.csv", "nul.txt", "x?.py", "é" * 300], b"")
    expected = {"a~2", "a/b", "Data.csv", "data~2.csv", "_nul.txt", "x_.py", "é" * 45}
    assert set(sanitize_paths(files)) == expected


@settings(max_examples=200)
@given(st.lists(st.tuples(st.integers(0, 10_000), st.integers(0, 255)), max_size=6))
def test_corrupt_zip_does_not_affect_other_files(edits):
    content = bytearray(create_zip_archive({f"w/{NOTEBOOK}": "notebook" * 9, "w/helper.py": "1"}))
    for position, byte in edits:
        content[position % len(content)] = byte
    uploaded_files = {"w.zip": bytes(content), "other.py": b"kept"}
    files = SubmissionReader(Limits()).prepare_files(uploaded_files, [NOTEBOOK])
    assert files["other.py"] == b"kept" and (edits or NOTEBOOK in files)
    assert not any(".." in name.split("/") or name.startswith("/") for name in files)
