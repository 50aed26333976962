"""Collecting again, in any order, loses nothing."""

import json
from pathlib import Path

import pytest

from coursekit.errors import CoursekitError
from coursekit.grading.common.files import compute_files_digest
from tests.grading.helpers import HW1
from tests.grading.lms.helpers import NOTEBOOK, CourseDriver, find_notes

FILENAMES = {  # the placeholder is the attempt's number
    "canvas": f"ada_7_{{}}_{NOTEBOOK}",
    "moodle": f"Ada_7_assignsubmission_file/{NOTEBOOK}",
    "blackboard": f"HW_7_attempt_2030-02-0{{}}-09-00-00_{NOTEBOOK}",
    "plain": f"7/{NOTEBOOK}",
}


@pytest.fixture
def driver(tmp_path):
    return CourseDriver(tmp_path)


def collect_attempt(driver, number, lms="canvas", **options):
    return driver.collect({FILENAMES[lms].format(number): str(number)}, day=number, **options)


def read_course_files(driver):
    return {path: path.read_bytes() for path in driver.course.root.rglob("*") if path.is_file()}


@pytest.mark.parametrize("lms", FILENAMES)
@pytest.mark.parametrize("order", [(1, 2), (2, 1), (1, 2, 1), (2, 1, 2, 1)])
def test_latest_attempt_counts_and_all_are_stored(driver, lms, order):
    for number in order:
        collect_attempt(driver, number, lms)
    assert driver.read_submission("7")[NOTEBOOK] == "2"
    paths = (driver.course.root / "attempts").rglob(NOTEBOOK)
    assert sorted(path.read_text() for path in paths) == ["1", "2"]


@pytest.mark.parametrize("lms", FILENAMES)
def test_collect_is_idempotent(driver, lms):
    assert collect_attempt(driver, 1, lms).submissions["7"].outcome == "new"
    files = read_course_files(driver)
    result = collect_attempt(driver, 1, lms)
    assert (result.submissions["7"].outcome, result.notes) == ("unchanged", {})
    assert read_course_files(driver) == files


def test_replace_makes_an_older_download_count(driver):
    collect_attempt(driver, 2)
    assert find_notes(collect_attempt(driver, 1), "--replace") == ["ada (7)"]
    assert collect_attempt(driver, 1, replace=True).submissions["7"].outcome == "updated"
    assert driver.read_submission("7") == {NOTEBOOK: "1"}


def test_old_download_with_newer_times_is_still_old(driver):
    for number, day in ((1, 1), (2, 2), (1, 3)):
        collect_attempt(driver, number, "plain", times=f"student,time\n7,2030-02-0{day} 10:00")
    timestamp = "2030-02-02 10:00:00.000000 UTC"
    assert driver.read_submission("7") == {NOTEBOOK: "2", "timestamp.txt": timestamp}


def test_times_can_be_added_and_replaced_later(driver):
    for times in (None, "id,time\n7,2030-02-01T10:00:00+01:00", None):
        collect_attempt(driver, 1, times=times)
    assert driver.read_submission("7")["timestamp.txt"] == "2030-02-01 09:00:00.000000 UTC"
    collect_attempt(driver, 1, times="id,time\n7,2030-01-01 10:00", replace=True)
    assert driver.read_submission("7")["timestamp.txt"] == "2030-01-01 10:00:00.000000 UTC"


def test_out_of_range_time_is_unknown(driver):
    driver.collect({f"HW_7_attempt_0001-01-01-00-00-00_{NOTEBOOK}": ""})
    assert driver.read_submission("7") == {NOTEBOOK: ""}


def test_manual_edit_stays_until_a_resubmission_and_is_then_backed_up(driver):
    collect_attempt(driver, 1)
    driver.write_file(f"course/submitted/7/{HW1}/{NOTEBOOK}", "edited")
    collect_attempt(driver, 1)
    assert driver.read_submission("7") == {NOTEBOOK: "edited"}
    collect_attempt(driver, 2)
    assert driver.read_submission("7") == {NOTEBOOK: "2"}
    assert (driver.course.root / f"attempts/7/{HW1}/replaced-1/{NOTEBOOK}").read_text() == "edited"


def test_later_work_from_the_exchange_stays(driver):
    files = {NOTEBOOK: "exchange", "timestamp.txt": "2030-02-05 09:00:00.000000 UTC"}
    for name, text in files.items():
        driver.write_file(f"course/submitted/7/{HW1}/{name}", text)
    collect_attempt(driver, 1, "blackboard")
    assert driver.read_submission("7") == files


def test_removed_submission_is_restored_from_its_latest_attempt(driver):
    files = {FILENAMES["blackboard"].format(number): str(number) for number in (1, 2)}
    driver.collect(files)
    driver.course.get_submitted_directory("7", HW1).rename(driver.directory / "removed")
    driver.collect(files)
    assert driver.read_submission("7")[NOTEBOOK] == "2"


@pytest.mark.parametrize("failing_call", range(3))
def test_interruption_leaves_a_complete_submission(driver, monkeypatch, failing_call):
    collect_attempt(driver, 1)
    rename, calls = Path.rename, []

    def rename_or_interrupt(path, target):
        calls.append(path)
        if len(calls) == failing_call + 1:
            raise KeyboardInterrupt
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", rename_or_interrupt)
    with pytest.raises(KeyboardInterrupt):
        collect_attempt(driver, 2)
    assert driver.read_submission("7") == {NOTEBOOK: "1"}
    collect_attempt(driver, 2)
    assert driver.read_submission("7") == {NOTEBOOK: "2"}
    assert [path.name for path in (driver.course.root / "submitted/7").iterdir()] == [HW1]


def test_first_record_format_is_read_and_executable_bit_is_no_new_attempt(driver):
    files = {NOTEBOOK: b"work", "tool.sh": b"echo", ".settings": b"1"}
    for name, content in files.items():
        driver.write_file(f"course/submitted/7/{HW1}/{name}", content.decode())
        driver.write_file(f"download/7/{name}", content.decode()).chmod(0o755)
    digest = compute_files_digest(files)
    attempt = {"digest": digest, "download": "download", "form": "plain folders", "time": ""}
    attempt |= {"late": None, "serial": 0, "file_date": 0, "has_notebook": True, "refused": []}
    record = {"version": 1, "current": 0, "stamp": "", "installed": digest, "attempts": [attempt]}
    path = driver.write_file(f"course/attempts/7/{HW1}/attempts.json", json.dumps(record))
    assert driver.collect(driver.directory / "download").submissions["7"].outcome == "unchanged"
    stored = json.loads(path.read_bytes())
    assert stored.keys() == record.keys() and attempt.items() <= stored["attempts"][0].items()


@pytest.mark.parametrize("text", ["{", "[]", '{"version": 2}', '{"version": 1, "attempts": [1]}'])
def test_unreadable_record_is_named(driver, text):
    driver.write_file(f"course/attempts/7/{HW1}/attempts.json", text)
    with pytest.raises(CoursekitError, match=r"attempts\.json"):
        collect_attempt(driver, 1)
