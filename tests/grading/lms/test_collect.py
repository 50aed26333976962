import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from coursekit.errors import InputError
from coursekit.grading.course.layout import Course
from coursekit.grading.course.students import Students, load_students
from tests.grading.helpers import HW1
from tests.grading.lms.helpers import HW2, NOTEBOOK, find_notes


def test_parent_directory_of_a_download_is_refused(driver):
    download = driver.write_file("in/lms.zip", {f"ada_1_2_{NOTEBOOK}": ""})
    with pytest.raises(InputError, match=r"lms\.zip"):
        driver.collect(download.parent)


def test_course_directory_is_refused(driver):
    with pytest.raises(InputError, match="submitted/"):
        driver.collect(driver.course.root)


def test_download_of_another_assignment_is_refused(driver):
    with pytest.raises(InputError, match=HW2):
        driver.collect({f"s{n}_{n}_{n}_hw2_vdbc-1.ipynb": "" for n in range(1, 4)})
    assert driver.read_names() == {} and not (driver.course.root / "students.json").exists()


def test_single_file_for_one_student(driver):
    files = {f"obrienzoë_101_1_{NOTEBOOK}": "old"}
    driver.collect(files)
    mailed_file = driver.write_file(NOTEBOOK, "mailed")
    with pytest.raises(InputError, match="--student"):
        driver.collect(mailed_file)
    driver.collect(mailed_file, student="obrienzoë")
    driver.collect(files)
    assert driver.read_submission("101") == {NOTEBOOK: "mailed"}


def test_ambiguous_student_is_refused_and_unknown_student_is_listed(driver):
    path = driver.write_file(NOTEBOOK, "")
    with pytest.raises(InputError, match="l1 or l2"):
        driver.collect(path, student="Li Lei", roster="id,name\nl1,Li Lei\nl2,Li Lei")
    assert find_notes(driver.collect(path, student="newcomer"), "") == ["newcomer"]


def test_unspecified_time_column_is_no_submission_time(driver):
    roster = "Timestamp,id,name\n2029-10-01 10:00,7,Ada"
    result = driver.collect({f"7/{NOTEBOOK}": ""}, roster=roster)
    assert driver.read_submission("7") == {NOTEBOOK: ""}
    assert find_notes(result, "--times") == ["r.csv: Timestamp"]


def test_latest_of_several_rows_gives_the_time(driver):
    times = "name,time\nAda King,2030-02-03 10:00\nAda King,2030-02-02 10:00\nBo,2030-02-02 10:00"
    result = driver.collect({f"Ada King/{NOTEBOOK}": ""}, times=times)
    assert driver.read_submission("Ada_King")["timestamp.txt"].startswith("2030-02-03")
    assert find_notes(result, "") == ["Bo (times.csv, line 4)"]


def test_concurrent_runs_record_all_students(driver, monkeypatch):
    # Without a lock, both runs load students.json before either saves it.
    barrier, save = threading.Barrier(2), Students.save

    def wait_and_save(students, course):
        with suppress(threading.BrokenBarrierError):
            barrier.wait(timeout=0.5)
        save(students, course)

    monkeypatch.setattr(Students, "save", wait_and_save)
    downloads = [
        driver.write_file(f"{n}.zip", {f"{n}_{i}_1_x.ipynb": ""}) for i, n in enumerate("ab", 1)
    ]
    with ThreadPoolExecutor(2) as executor:
        list(executor.map(driver.collect, downloads, [HW1, HW2]))
    record = json.loads((driver.course.root / "students.json").read_bytes())
    assert sorted(student["name"] for student in record["students"]) == ["a", "b"]


def test_paths_follow_the_directory_structure(driver):
    structure = "{assignment_id}/{nbgrader_step}/{student_id}"
    config = f"c = get_config()\nc.CourseDirectory.directory_structure = {structure!r}"
    driver.write_file("course/nbgrader_config.py", config)
    driver.course = Course(driver.course.root)
    driver.add_assignment(HW1)
    driver.collect({f"ada/{NOTEBOOK}": "work"})
    driver.write_file(f"course/{HW1}/submitted/bob/{NOTEBOOK}", "")
    assert (driver.course.root / HW1 / "submitted/ada" / NOTEBOOK).read_text() == "work"
    assert [student.id for student in load_students(driver.course)] == ["ada", "bob"]
