"""From a download to the upload."""

import csv
import re
import zipfile

import nbformat
import pytest

from coursekit.grading.commands.grade import grade_assignment
from coursekit.grading.commands.simulate import fill_answers, load_model_answers
from coursekit.grading.lms.collect import collect_submissions
from coursekit.grading.lms.export import export_marks
from coursekit.grading.lms.pack import pack_feedback
from coursekit.grading.reports.feedback import write_feedback
from coursekit.grading.reports.report import write_report
from coursekit.grading.storage.gradebook.marks import list_recorded_students
from tests.grading.helpers import HW1, create_zip_archive, save_manual_mark, write_files
from tests.grading.lms.helpers import CourseDriver, create_notebook, list_notes
from tests.grading.lms.simulated_lms import SIMULATED_LMSS
from tests.grading.reports.helpers import extract_text, load_independent_solutions, parse_html


@pytest.mark.slow
def test_renamed_and_zipped_work_gets_the_same_marks(new_course, hw1_notebook, tmp_path):
    course = new_course()
    model_notebook = nbformat.writes(hw1_notebook())
    importing_notebook = nbformat.writes(hw1_notebook(type_shares="from helper import type_shares"))
    helper = "import numpy as np\n" + load_model_answers(HW1)["type_shares"]
    student_zip = create_zip_archive(
        {"work/hw1 (1).ipynb": importing_notebook, "work/helper.py": helper, "../evil.py": ""}
    )
    files = {
        f"a_1_11_{HW1}.ipynb": model_notebook,
        "b_2_12_Copy of hw1.ipynb": model_notebook,
        "c_3_13_work.zip": student_zip,
        f"d_LATE_4_14_{HW1}-1.ipynb": importing_notebook,
        "d_LATE_4_15_helper-1.py": helper,
        "e_5_16_hw1.ipynb": model_notebook[:5000],
    }
    (tmp_path / "submissions.zip").write_bytes(create_zip_archive(files))
    collect_submissions(course, HW1, tmp_path / "submissions.zip")
    grade_assignment(course, HW1, sandbox=False)
    result = export_marks(course, tmp_path / "marks.csv", partial=True)
    with open(result.path, encoding="utf-8-sig", newline="") as file:
        finals = {row["name"]: row[f"{HW1}: final"] for row in csv.DictReader(file)}
    assert finals == {"a": "14", "b": "14", "c": "14", "d": "14", "e": ""}
    assert "../evil.py" in "".join(list_notes(result))


@pytest.mark.slow
@pytest.mark.parametrize("form", SIMULATED_LMSS)
def test_class_goes_from_download_to_upload(tmp_path, form, sandbox_backend):
    lms, driver = SIMULATED_LMSS[form], CourseDriver(tmp_path, [HW1])
    course = driver.course
    notebooks = [create_notebook(value, f"Answer {n}.") for n, value in enumerate((1, 1, 2))]
    files = dict(zip(lms.paths, notebooks, strict=True))
    files |= {lms.second_upload: notebooks[0]} if lms.second_upload else {}
    driver.write_settings('timezone = "UTC"\n')
    driver.collect(files, **lms.tables)
    summary = grade_assignment(course, HW1, jobs=1, sandbox=sandbox_backend)
    assert len(summary.graded) == len(list_recorded_students(course, HW1)) == 3
    for owner_id in summary.graded:
        save_manual_mark(course, owner_id, "why", 1.5, "A comment.")
    driver.write_settings(
        'timezone = "UTC"\nlate.percent_per_day = 20\n[assignments.hw1]\ndue = 2020-02-01\n'
        "out_of = 100\n" + f'extensions."{"Bo Ek" if form == "moodle" else "bo"}" = 1'
    )

    result = driver.export(lms.gradebook)
    rows = [row for row in result.rows[1:] if "Points Possible" not in row[0]]
    assert [row[lms.mark_column] for row in rows[:5]] == ["76", "95", "95", "15", ""]
    assert ["no maximum" in heading for heading in result.notes] in ([], [True])
    totals = driver.export_columns("total %")
    assert sorted(float(total) for (total,) in totals.values()) == [0, 15, 76, 95, 95]

    pack = pack_feedback(course, HW1, write_feedback(course, HW1))
    with zipfile.ZipFile(pack.path) as archive:
        for name, start in zip(sorted(archive.namelist()), lms.pages, strict=True):
            assert name.startswith(start) and b"A comment." in archive.read(name)
    report = parse_html(write_report(course, HW1))
    assert len(report.select("#students tr:not(.final)")) == 3


@pytest.mark.slow
def test_members_who_each_upload_are_not_flagged(course, tmp_path):
    blank = nbformat.read(course.get_release_directory(HW1) / f"{HW1}.ipynb", as_version=4)
    solutions = [fill_answers(blank, answers) for answers in load_independent_solutions().values()]
    indexes = {"ada": 0, "bo": 0, "cy": 1, "di": 1, "ed": 2, "flo": 3}
    write_files(tmp_path / "class", {f"{s}/hw1.ipynb": solutions[i] for s, i in indexes.items()})
    (tmp_path / "groups.csv").write_text("ada, bo\n")
    collect_submissions(course, HW1, tmp_path / "class", groups=tmp_path / "groups.csv")
    grade_assignment(course, HW1, sandbox=False)
    findings = parse_html(write_report(course, HW1)).select("#similar .result b")
    assert [re.findall(r"\w+", extract_text(names)) for names in findings] == [["cy", "di"]]
