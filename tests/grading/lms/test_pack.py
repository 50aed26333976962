import zipfile

import pytest

from coursekit.grading.lms.pack import pack_feedback
from tests.grading.helpers import HW1
from tests.grading.lms.helpers import create_notebook


def test_unfinished_pages_are_listed(graded_driver):
    graded_driver.collect({"s_101_2000_hw1.ipynb": create_notebook(2)})
    pages = dict.fromkeys(graded_driver.read_names(), graded_driver.write_file("page.html", ""))
    notes = pack_feedback(graded_driver.course, HW1, pages).notes
    assert list(notes.values()) == [["Olga Open (open)"], ["Zoë O'Brien (zoe)"]]


def test_interruption_leaves_the_previous_zip(graded_driver, monkeypatch):
    graded_driver.pack_pages(["li1", "li2", "zoe"])
    (path,) = (graded_driver.course.root / "uploads").iterdir()
    previous_content, write = path.read_bytes(), zipfile.ZipFile.write

    def write_and_interrupt(*arguments):
        write(*arguments)
        raise KeyboardInterrupt

    monkeypatch.setattr(zipfile.ZipFile, "write", write_and_interrupt)
    with pytest.raises(KeyboardInterrupt):
        graded_driver.pack_pages(["li1", "li2", "zoe"])
    assert (list(path.parent.iterdir()), path.read_bytes()) == ([path], previous_content)
