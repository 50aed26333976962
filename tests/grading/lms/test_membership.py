"""A group's work is one submission, and each member gets its mark."""

import pytest

from coursekit.errors import InputError
from coursekit.grading.commands.mark import mark_answer
from coursekit.grading.reports.feedback import write_feedback
from coursekit.grading.reports.report import write_report
from coursekit.grading.storage.gradebook.marks import list_recorded_students, read_marks
from tests.grading.helpers import HW1, create_zip_archive, save_manual_mark
from tests.grading.lms.helpers import (
    CLASS_LIST,
    HW2,
    NOTEBOOK,
    create_notebook,
    find_notes,
    list_notes,
)

PAIRS = "Team 1,ada,bo\nTeam 2,cy,di\n"
LATE_POLICY = 'timezone = "UTC"\nlate.percent_per_day = 10\n[assignments.hw1]\ndue = 2020-02-01\n'


def create_files(*names):
    return {f"{name}/{NOTEBOOK}": name for name in names}


def read_finals(driver, assignment=HW1):
    columns = driver.export_columns("final", assignment=assignment)
    return {student: final for student, (final,) in columns.items() if final}


def test_members_share_the_mark_and_time_and_are_adjusted_alone(driver):
    times = "id,time\nada,2020-02-03 10:00"
    driver.collect(
        create_files("ada"), roster=CLASS_LIST, groups="Owls: ada, bo, cy, di", times=times
    )
    driver.record_points({"group_Owls": (8, 2)})
    rules = 'extensions = {Owls = 1, bo = 2}\nadjustments.cy = {points = -2.5, reason = "Absent"}\n'
    driver.write_settings(LATE_POLICY + rules + 'excused = ["Di Wu"]')
    time = "2020-02-03 10:00:00+00:00"
    assert driver.export_columns("submitted", "final", "total %", "status") == {
        "ada": [time, "9", "90", "1 day late; with Owls"],
        "bo": [time, "10", "100", "marked; with Owls"],
        "cy": [time, "6.5", "65", "1 day late; adjusted by -2.5: Absent; with Owls"],
        "di": [time, "9", "", "1 day late; with Owls; excused"],
        "ed": ["", "", "0", "not submitted"],
    }


def test_time_given_for_one_member_is_the_groups(driver):
    driver.collect(create_files("ada"), roster=CLASS_LIST, groups=PAIRS)
    driver.record_points({"Team_1": (8, 2)})
    driver.write_settings(LATE_POLICY + 'submitted.bo = "2020-02-02 10:00"')
    assert read_finals(driver) == {"ada": "9", "bo": "9"}


def test_latest_upload_of_any_member_counts(driver):
    times = "id,time\nada,2020-02-03 10:00\nbo,2020-02-01 10:00"
    result = driver.collect(create_files("ada", "bo"), roster=CLASS_LIST, groups=PAIRS, times=times)
    assert driver.course.list_students(HW1) == ["Team_1"]
    assert driver.read_submission("Team_1")[NOTEBOOK] == "ada"
    assert "Ada King (ada)" in find_notes(result, "--student")[0]
    for student, text in (("bo", "mailed"), ("team 1", "corrected")):
        driver.collect(driver.write_file(NOTEBOOK, text), student=student)
        assert driver.read_submission("Team_1")[NOTEBOOK] == text


def test_groups_differ_by_assignment(driver):
    driver.collect(create_files("Team 1", "team02"), roster=CLASS_LIST, groups=PAIRS)
    driver.collect({"Team 1/a.ipynb": "", "bo/a.ipynb": ""}, HW2, groups="Team 1,ada,ed")
    driver.record_points({"Team_1": (8, 2), "Team_2": (4, 2)})
    driver.record_points({"Team_1": (1, 0), "bo": (2, 0)}, HW2)
    assert read_finals(driver) == {"ada": "10", "bo": "10", "cy": "6", "di": "6"}
    assert read_finals(driver, HW2) == {"ada": "1", "bo": "2", "ed": "1"}


def test_group_column_of_a_roster_is_no_submission_group(driver):
    driver.collect(create_files("ada", "bo"), roster="username,group\nada,Lab A\nbo,Lab A")
    assert driver.course.list_students(HW1) == ["ada", "bo"]


def test_groups_given_after_marking_keep_the_marks(driver):
    files = create_files("ada", "bo", "Team 2")
    driver.collect(files, roster=CLASS_LIST)
    driver.record_points({"ada": (8, None), "bo": (8, None), "Team_2": (3, 1)})
    save_manual_mark(driver.course, "bo", "why", 1)
    for _ in range(2):
        driver.collect(files, groups=PAIRS)
        assert driver.course.list_students(HW1) == ["Team_2", "bo"]
        assert list_recorded_students(driver.course, HW1) == {"Team_2", "bo"}
        assert read_finals(driver) == {"ada": "9", "bo": "9", "cy": "4", "di": "4"}


def test_work_follows_its_sender_into_a_corrected_group(driver):
    driver.collect(create_files("ada", "cy"), roster=CLASS_LIST, groups=PAIRS)
    driver.collect(create_files("ed"), groups="student,group\ncy,Team 1\nbo,Team 1\nada,none")
    assert driver.read_groups() == {"Team 1": ["bo", "cy"], "Team 2": ["di"]}
    texts = {s: driver.read_submission(s)[NOTEBOOK] for s in driver.course.list_students(HW1)}
    assert texts == {"Team_1": "cy", "ada": "ada", "ed": "ed"}


def test_renamed_group_keeps_its_submission(driver):
    driver.collect(create_files("ada"), roster=CLASS_LIST, groups=PAIRS)
    result = driver.collect(create_files("ada"), groups="Owls: ada, bo")
    assert result.submissions["Team_1"].outcome == "unchanged"
    assert driver.read_groups()["Owls"] == ["ada", "bo"]


def test_lms_and_table_that_disagree_name_the_student(driver):
    with pytest.raises(InputError, match=r"Ada King.*Team 1.*Team 2"):
        driver.collect({f"team2_1_11_{NOTEBOOK}": ""}, roster=CLASS_LIST, groups=PAIRS)


def test_members_own_directory_beside_the_groups_stops_the_export(driver):
    driver.collect(create_files("ada"), roster=CLASS_LIST, groups=PAIRS)
    driver.write_file(f"course/submitted/bo/{HW1}/{NOTEBOOK}", "")
    with pytest.raises(InputError, match=r"Team 1.*Bo Ek"):
        driver.export()


@pytest.mark.parametrize(
    ("path", "named_value", "remedy"),
    [
        ("team1_1_11_a.ipynb", "team1", {"groups": PAIRS}),
        ("HW_Team 1_attempt_2030-02-01-09-00-00_a.ipynb", "Team 1", {"groups": PAIRS}),
        ("Team 1_9_assignsubmission_file/a.ipynb", "Team 1", {"groups": PAIRS}),
        ("9-9 - Team 1 - Feb 1, 2030 935 PM/a.ipynb", "Team 1", {"groups": PAIRS}),
        ("Team 1/a.ipynb", "Team 1", {"groups": PAIRS}),
        ("Bo Eck/a.ipynb", "Bo Eck", {"groups": "Bo Eck: bo"}),
    ],
)
def test_unknown_authors_never_give_a_silent_zero(driver, path, named_value, remedy):
    driver.collect({path: ""}, roster=CLASS_LIST)
    driver.record_points(dict.fromkeys(driver.course.list_students(HW1), (8, 2)))
    assert driver.export_columns("total %", partial=True)["bo"] == [""]
    result = driver.export()
    assert named_value in "".join(list_notes(result))
    assert "Bo Ek (bo)" in find_notes(result, "not_submitted")
    driver.collect({path: ""}, **remedy)
    totals = driver.export_columns("total %")
    assert totals["bo"] == ["100"]
    assert totals["ed"] == ["0"]


def test_file_under_a_corrected_name_is_no_longer_unmatched(driver):
    for name in (NOTEBOOK, "bo.ipynb"):
        driver.collect(create_files("ada", "cy", "di") | {name: "stray"}, roster=CLASS_LIST)
    assert driver.export_columns("total %")["ed"] == ["0"]


def test_moodle_group_without_a_worksheet_is_packed_under_its_own_id(driver):
    driver.collect({"Team 1_9_assignsubmission_file/a.ipynb": ""}, roster=CLASS_LIST, groups=PAIRS)
    assert list(driver.pack_pages(["Team_1", "ada", "bo"])) == ["Team_1"]


def test_canvas_group_is_noticed_when_only_the_template_has_names(driver):
    driver.collect({"team1_1_11_a.ipynb": ""})
    driver.record_points({"1": (8, 2)})
    template = "Student,ID,Section,Course total (1)\nAda King,1,,\nBo Ek,2,,\n"
    result = driver.export(template, course_total=True)
    assert [row[3] for row in result.rows[1:]] == ["100", ""]
    assert "team1" in "".join(list_notes(result))


@pytest.mark.parametrize("is_collected", [False, True])
def test_unmatched_file_holds_the_totals_until_it_is_decided(driver, is_collected):
    files = create_files("ada", "cy", "di") | {NOTEBOOK: "stray", "readme.txt": ""}
    driver.collect(files, roster=CLASS_LIST)
    assert driver.export_columns("total %")["ed"] == [""]
    if is_collected:
        driver.collect(driver.write_file("renamed.ipynb", "stray"), student="bo")
        driver.collect(files)  # the download still has the file
    else:
        driver.write_settings('assignments.hw1.not_submitted = ["ed"]')
    assert driver.export_columns("total %")["ed"] == ["0"]


@pytest.mark.parametrize("is_same_download", [False, True])
@pytest.mark.parametrize(("leaver", "stayer"), [("ada", "bo"), ("bo", "ada")])
def test_each_upload_survives_the_split_of_a_group(driver, leaver, stayer, is_same_download):
    files = {f"{s}/work.zip": create_zip_archive({NOTEBOOK: s}) for s in ("ada", "bo")}
    times = "id,time\nada,2020-02-03 10:00\nbo,2020-02-01 10:00"
    driver.collect(files, roster=CLASS_LIST, groups=PAIRS, times=times)
    download = create_files("ed") | (files if is_same_download else {})
    groups = f"student,group\n{stayer},Team 1\n{leaver},none"
    result = driver.collect(download, groups=groups)
    assert driver.read_submission("Team_1")[NOTEBOOK] == stayer
    submission = driver.read_submission(leaver)
    assert submission[NOTEBOOK] == leaver
    assert submission["timestamp.txt"].startswith({"ada": "2020-02-03", "bo": "2020-02-01"}[leaver])
    assert len(find_notes(result, "grade again")) == (leaver == "ada")
    repeated = driver.collect(download, groups=groups)
    assert {each.outcome for each in repeated.submissions.values()} == {"unchanged"}


def test_group_whose_work_is_replaced_by_a_new_members_is_updated(driver):
    files, times = create_files("ada", "ed"), "id,time\nada,2020-02-01 10:00\ned,2020-02-02 10:00"
    driver.collect(files, roster=CLASS_LIST, groups=PAIRS, times=times)
    result = driver.collect(files, groups="Team 1,ada,bo,ed")
    assert driver.read_submission("Team_1")[NOTEBOOK] == "ed"
    assert result.submissions["Team_1"].outcome == "updated"


def test_a_script_marks_a_groups_answer_under_any_of_its_names(driver):
    driver.collect(create_files("ada"), roster=CLASS_LIST, groups=PAIRS)
    driver.record_points({"Team_1": (8, None)})
    for name in ("Bo Ek", "ada", "Team 1", "Team_1"):
        mark_answer(driver.course, HW1, name, "why", [], marker="Mia", comment=name, reason="New")
        assert read_marks(driver.course, HW1)["Team_1"][HW1, "why"].manual_comment == name
    for name in ("ed", "nobody"):
        with pytest.raises(InputError, match=name):
            mark_answer(driver.course, HW1, name, "why", [], marker="Mia")


def test_pages_and_export_agree_on_each_members_scaled_mark(driver):
    times = "id,time\nada,2020-02-02 10:00"
    driver.collect(
        {f"ada/{NOTEBOOK}": create_notebook(answer="Mine.")},
        roster=CLASS_LIST,
        groups="Owls: ada, bo, cy",
        times=times,
    )
    driver.grade()
    save_manual_mark(driver.course, "group_Owls", "why", 1)
    driver.write_settings(LATE_POLICY + 'out_of = 7\nextensions.bo = 1\nexcused = ["cy"]')
    expected = {"ada": "5.67", "bo": "6.3"}
    result = driver.export(lms_format="blackboard")
    assert dict(result.rows[1:]) == expected
    assert (result.columns[0].mark_count, result.penalty_counts[HW1]) == (2, 1)
    pages = write_feedback(driver.course, HW1)
    report = write_report(driver.course, HW1).read_text("utf-8")
    for student, final in expected.items():
        assert f"{final} of 7" in pages[student].read_text("utf-8")
        assert f"{final} / 7" in report
    assert "Ada King: By 1 day" in report
