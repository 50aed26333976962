import pytest

from coursekit.errors import InputError
from coursekit.grading.course.students import load_students
from coursekit.grading.scoring.lateness import Deadlines
from tests.grading.helpers import HW1
from tests.grading.lms.helpers import HW2, NOTEBOOK, find_notes, list_notes

GRADEBOOK = """Student,ID,SIS User ID,SIS Login ID,Section
    Points Possible,,,,
"O'Brien, Zoë",101,007,zobrien,A
李雷,102,008,lilei,A
李雷,103,009,lilei2,B
"King, Ada",2,010,ada,B
"Ek, Bo",104,011,bo,B
"""


def test_files_are_grouped_by_user(driver):
    result = driver.collect(
        {
            f"obrienzoë_101_9001_{NOTEBOOK}": "zoe",
            "obrienzoë_101_9002_helper-1.py": "helper",
            "李雷_LATE_102_9003_hw1_typology-1.ipynb": "first",
            "李雷_103_9004_Copy of 2030_11_hw1.ipynb": "second",
            "van_der_berg_104_text.html": "I forgot",
            "__MACOSX/._x": "",
            "notes.docx": "",
        }
    )
    names = {"101": "obrienzoë", "102": "李雷", "103": "李雷", "104": "van_der_berg"}
    assert driver.read_names() == names
    helpers = {"helper-1.py": "helper", "helper.py": "helper"}
    assert driver.read_submission("101") == {NOTEBOOK: "zoe", **helpers}
    assert driver.read_submission("102") == {NOTEBOOK: "first"}
    assert driver.read_submission("103") == {"Copy of 2030_11_hw1.ipynb": "second"}
    assert [Deadlines(driver.course, HW1).get_lateness(s).lms_flag for s in ("101", "102")] == [
        False,
        True,
    ]
    assert [item.split(":")[0] for item in list_notes(result)] == [
        "notes.docx",
        "van_der_berg (104)",
    ]


def test_numeric_name_and_notebook_saved_as_text(driver):
    driver.collect({f"11_105_9005_{NOTEBOOK}.txt": "sum"}, roster="id,canvas id\nx,105")
    assert driver.read_submission("x") == {f"{NOTEBOOK}.txt": "sum"}


def test_two_versions_of_a_file_are_both_kept_and_listed(driver):
    files = {NOTEBOOK: "finished", "hw1_typology-1.ipynb": "blank"}
    result = driver.collect({f"ada_1_{11 + i}_{n}": files[n] for i, n in enumerate(files)})
    assert driver.read_submission("1") == files
    assert "hw1_typology-1.ipynb" in list_notes(result)[0]


def test_gradebook_as_roster(driver):
    files = {f"{sender}_{NOTEBOOK}": "" for sender in ("obrienzoë_101_1", "李雷_102_2", "x_999_3")}
    result = driver.collect(files, roster=GRADEBOOK)
    assert driver.read_names() == {"zobrien": "O'Brien, Zoë", "lilei": "李雷", "999": "x"}
    assert list(result.notes.values()) == [
        ["x (999)"],
        ["李雷 (lilei2)", "King, Ada (ada)", "Ek, Bo (bo)"],
    ]


def test_later_roster_changes_no_id(driver):
    for roster in (None, GRADEBOOK):
        driver.collect({f"obrienzoë_101_1_{NOTEBOOK}": ""}, roster=roster)
    assert driver.read_names() == {"101": "O'Brien, Zoë"}


@pytest.mark.parametrize(
    "prefix", ["team_2_104_5004", "team_2_LATE_104_5004", "lab_1_2_104_5004", "team2_104_5004"]
)
def test_group_upload_reaches_its_sender(driver, prefix):
    files = {f"{prefix}_{NOTEBOOK}": "work", f"{prefix}9_helper.py": "helper"}
    result = driver.collect(files, roster=GRADEBOOK)
    assert list(result.submissions) == ["bo"]
    assert driver.read_submission("bo") == {NOTEBOOK: "work", "helper.py": "helper"}
    assert find_notes(result, "group")[0].startswith("Ek, Bo (bo): ")


@pytest.mark.parametrize(
    ("filename", "roster"),
    [
        (f"team_2_104_5004_{NOTEBOOK}", None),
        ("team_2_104_5004_renamed.ipynb", GRADEBOOK),
        ("team_2_104_text.html", GRADEBOOK),
        (f"team_2_555_5004_{NOTEBOOK}", GRADEBOOK),
        ("team_2_555_5004_renamed.ipynb", GRADEBOOK),
    ],
)
def test_ambiguous_user_is_listed(driver, filename, roster):
    result = driver.collect({filename: "", f"obrienzoë_101_1_{NOTEBOOK}": ""}, roster=roster)
    assert len(result.submissions) == 1
    assert filename in list_notes(result)[0] and "--student" in list_notes(result)[0]
    with pytest.raises(InputError, match="--roster"):
        driver.collect({filename: ""})


def test_renamed_group_upload_reaches_the_only_enrolled_candidate(driver):
    result = driver.collect({"team_3_104_5004_renamed.ipynb": ""}, roster=GRADEBOOK)
    assert list(result.submissions) == ["bo"]


def test_numeric_prefix_of_a_students_own_filename(driver):
    driver.add_assignment("intro", "1_intro")
    driver.collect({"ekbo_104_5004_1_intro.ipynb": "a"}, "intro")
    assert driver.read_submission("104", "intro") == {"1_intro.ipynb": "a"}
    driver.collect({f"kingada_2_104_2030_{NOTEBOOK}": "b"}, roster=GRADEBOOK)
    assert driver.read_submission("ada") == {f"2030_{NOTEBOOK}": "b"}


def test_anonymous_work_is_identified_by_a_later_download(driver):
    senders = ("anon_aB3xZ_71", "LATE_anon_Ab3Xz_72", "anon_12345_73")
    driver.collect({f"{sender}_{NOTEBOOK}": sender for sender in senders})
    assert list(driver.read_names()) == ["anon_12345", "anon_Ab3Xz", "anon_aB3xZ_2"]
    assert driver.pack_pages(["anon_12345"])["anon_12345"].startswith("anon_12345_73_")
    result = driver.collect({f"obrienzoë_101_71_{NOTEBOOK}": senders[0]}, roster=GRADEBOOK)
    assert {s: item.outcome for s, item in result.submissions.items()} == {
        "anon_aB3xZ_2": "unchanged"
    }
    student = load_students(driver.course)["anon_aB3xZ_2"]
    assert (student.identifiers["canvas"], student.name) == ("101", "O'Brien, Zoë")


def test_feedback_is_named_after_the_current_attempt(driver):
    def get_filename():
        return driver.pack_pages(["7"])["7"]

    driver.collect({f"r2d2_7_11_{NOTEBOOK}": "old"})
    driver.collect({f"r2d2_7_12_{NOTEBOOK}": "new"})
    assert get_filename() == f"rd_7_12_{HW1}-feedback.html"
    driver.collect({f"r2d2_7_11_{NOTEBOOK}": "old"}, replace=True)
    assert get_filename() == f"rd_7_11_{HW1}-feedback.html"
    driver.collect(driver.write_file(NOTEBOOK, "mailed"), student="7")
    assert get_filename() == f"rd_7_12_{HW1}-feedback.html"


def test_on_time_work_and_the_test_student_need_no_decision(driver):
    driver.write_settings(
        'timezone = "UTC"\nlate.percent_per_day = 10\nassignments.hw1.due = 2020-02-01'
    )
    gradebook = (
        "Student,ID,SIS User ID,SIS Login ID,HW1 (1),Course total (2)\nPoints Possible,,,,10,100\n"
        f'"Ek, Bo",104,011,bo,,\n"Student, Test",9,,abc,,\n"Testkursist",8,,{"0a" * 20},,\n'
    )
    assert list_notes(driver.collect({f"ekbo_104_1_{NOTEBOOK}": ""}, roster=gradebook)) == []
    driver.record_points({"bo": (8, 1)})
    assert list_notes(driver.export(gradebook)) == []
    assert [row[5] for row in driver.export(gradebook, course_total=True).rows[2:]] == [
        "90",
        "",
        "",
    ]
    assert list(driver.export_columns("final")) == ["bo"]


def test_export_without_template(graded_driver):
    result = graded_driver.export(lms_format="canvas")
    assert result.rows[:3] == [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", HW1, HW2],
        ["Points Possible", "", "", "", "", "10", "10"],
        ["李雷", "102", "", "li1", "", "8", ""],
    ]
    assert [row[3] for row in result.rows[2:]] == ["li1", "li2", "sum", "zoe"]
    assert len(find_notes(result, "--template")) == 3
