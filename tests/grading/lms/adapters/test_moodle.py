from datetime import datetime, timedelta

import pytest

from coursekit.errors import InputError
from tests.grading.helpers import HW1
from tests.grading.lms.helpers import (
    HW2,
    MOODLE,
    NOTEBOOK,
    create_notebook,
    find_notes,
    list_notes,
)

NAMESAKES = """Identifier,Full name,Email address,Grade,Last modified (submission),\
Last modified (grade)
Participant {},Li Lei,a@example.edu,,"Friday, 1 February 2030, 11:30 PM",-
Participant {},Li Lei,b@example.edu,,"Saturday, 2 February 2030, 12:30 AM",-
"""
GROUP_ROWS = """Participant 12,Ada King,ada@x.edu,Submitted,Team B,,10.00,Yes,-,-
Participant 13,Bo Ek,bo@x.edu,Submitted,Team_A,,10.00,Yes,-,-
Participant 14,Cy Young,cy@x.edu,Submitted,Team_A,,10.00,Yes,-,-
"""
GROUP_WORKSHEETS = [
    "Identifier,Full name,Email address,Status,Group,Grade,Maximum Grade,Grade can be changed,"
    f"Last modified (submission),Last modified (grade)\n{GROUP_ROWS}",
    "Identifiant,Nom complet,Adresse de courriel,Statut,Groupe,Note,Note maximale,Modifiable,"
    f"Dernière modification (travail remis),Dernière modification (note)\n{GROUP_ROWS}",
]
GROUP_FILES = {f"Team A_12_assignsubmission_file/{NOTEBOOK}": create_notebook()}


def create_files(*owners):
    return {f"{owner}_assignsubmission_file/x.ipynb": owner for owner in owners}


@pytest.mark.parametrize("separator", ["_/", "/", "_"])
@pytest.mark.parametrize("root", ["", "Course-Homework 1-77/"])
def test_files_are_grouped_by_participant(driver, separator, root):
    driver.collect(
        {
            f"{root}Zoë O'Brien_11_assignsubmission_file{separator}{NOTEBOOK}": "zoe",
            f"{root}Zoë O'Brien_11_assignsubmission_file{separator}my_data.csv": "data",
            f"{root}李雷_12_assignsubmission_file{separator}hw1 (1).ipynb": "first",
            f"{root}李雷_13_assignsubmission_file{separator}{NOTEBOOK}": "second",
        }
    )
    assert driver.read_names() == {"11": "Zoë O'Brien", "12": "李雷", "13": "李雷"}
    assert driver.read_submission("11") == {NOTEBOOK: "zoe", "my_data.csv": "data"}


def test_participant_ids_change_between_assignments(driver):
    driver.write_settings('timezone = "America/New_York"')
    for assignment, ids in ((HW1, (11, 12)), (HW2, (22, 21))):
        files = create_files(*(f"Li Lei_{participant}" for participant in ids))
        driver.collect(files, assignment, roster=NAMESAKES.format(*ids))
    assert driver.read_submission("a@example.edu", HW2) == {
        "x.ipynb": "Li Lei_22",
        "timestamp.txt": "2030-02-02 04:30:00.000000 UTC",
    }
    assert driver.read_submission("b@example.edu")["timestamp.txt"].startswith("2030-02-02 05:30")
    with pytest.raises(InputError, match=r"r\.csv"):
        driver.collect(files, HW2, roster=NAMESAKES.format(11, 12))


def test_without_a_worksheet_only_a_unique_name_joins_participant_ids(driver):
    driver.collect(create_files("Ada King_1", "Li Lei_2", "Li Lei_3"))
    result = driver.collect(create_files("Ada King_4", "Li Lei_5"), HW2)
    assert list(result.submissions) == ["1", "5"]
    assert list(result.notes.values()) == [["Ada King is Ada King (1)"], ["Li Lei (5)"]]


@pytest.mark.parametrize(("language", "pseudonym"), [("en", "Participant"), ("de", "Teilnehmerin")])
def test_anonymous_work_is_identified_by_a_later_worksheet(driver, language, pseudonym):
    for roster in (None, MOODLE[language].format("", "-")):
        driver.collect(create_files(f"{pseudonym}_21"), roster=roster)
    assert driver.read_names() == {"21": "Zoë O'Brien"}


@pytest.mark.parametrize("worksheet", GROUP_WORKSHEETS, ids=["en", "fr"])
def test_group_upload_reaches_the_members(driver, worksheet):
    default_group = {"Default group_assignsubmission_file/x.ipynb": ""}
    result = driver.collect(GROUP_FILES | default_group, roster=worksheet)
    assert list(result.submissions) == ["Team_A"]
    assert driver.read_groups() == {"Team_A": ["bo@x.edu", "cy@x.edu"]}
    assert "Default group" in list_notes(result)[0]
    # Moodle reads the id as a group's, and gives the file to each member.
    assert driver.pack_pages(["Team_A", "bo@x.edu", "cy@x.edu"]) == {
        "Team_A": f"Team A_12_assignsubmission_file_/{HW1}-feedback.html"
    }
    assert driver.collect(GROUP_FILES).submissions["Team_A"].outcome == "unchanged"
    assert driver.read_submission("ada@x.edu") == {}


def test_anonymous_group_upload_reaches_the_members(driver):
    worksheet = (
        "Identifier,Status,Group,Grade,Last modified (grade)\n"
        "Participant 12,Submitted,Team B,,-\nParticipant 13,Submitted,Team A,,-\n"
    )
    driver.collect(GROUP_FILES, roster=worksheet)
    assert driver.read_groups() == {"Team A": ["13"]}


def test_one_directory_per_member_as_older_versions_write_it(driver):
    owners = "Team A-Bo Ek_13", "Team A-Cy Young_14"
    result = driver.collect(dict.fromkeys(create_files(*owners), ""), roster=GROUP_WORKSHEETS[0])
    assert [item.attempt_count for item in result.submissions.values()] == [1]
    assert driver.read_groups() == {"Team_A": ["bo@x.edu", "cy@x.edu"]}
    assert driver.pack_pages(["Team_A", "cy@x.edu"])["cy@x.edu"].startswith("Cy Young_14_")


def test_groups_with_one_filename_are_listed(driver):
    worksheet = GROUP_WORKSHEETS[0].replace("Team B", "Team A")
    with pytest.raises(InputError):
        driver.collect(GROUP_FILES, roster=worksheet)
    assert driver.read_names() == {}


def test_group_collected_without_a_worksheet_is_never_exported_as_a_participant(driver):
    driver.collect(GROUP_FILES)
    driver.grade()
    for options in ({"lms_format": "moodle"}, {"template": GROUP_WORKSHEETS[0]}):
        with pytest.raises(InputError, match=r"--template|--roster"):
            driver.export(partial=True, **options)
    driver.collect(GROUP_FILES, roster=GROUP_WORKSHEETS[0])
    assert driver.course.list_students(HW1) == ["12"]  # it keeps its marks
    rows = driver.export(GROUP_WORKSHEETS[0], partial=True).rows
    assert [row[5] for row in rows[1:]] == ["", "8", "8"]


@pytest.mark.parametrize(
    ("language", "status", "mark"),
    [
        ("en", "Submitted for grading - 9 hours 1 min late", "90"),
        ("en", "Submitted - Extension granted until: Tuesday, 3 March 2020, 11:59 PM", "100"),
        ("en", "Submitted - Graded - Extension granted until: Monday, 2 March 2020, 8:00 AM", "90"),
        ("en", "Submitted\nExtension granted until: Tuesday, 3 March 2020, 11:59 PM", "100"),
        ("en", "Submitted - Extension granted until: Monday, 3 February 2020, 8:00 AM", "90"),
        ("de", "Abgegeben - Verlängert bis: Dienstag, 3. März 2020, 23:59", "25"),
    ],
)
def test_extension_in_the_status_applies(graded_driver, language, status, mark):
    worksheet = MOODLE[language].format("", "-")
    worksheet = worksheet.replace("Submitted", "Abgegeben").replace("Abgegeben", f'"{status}"')
    assert graded_driver.export(worksheet).rows[1][4] == mark


def test_status_is_stored_until_the_next_worksheet(graded_driver):
    def collect_with_status(status):
        worksheet = MOODLE["en"].format("", "-").replace("Submitted", f'"{status}"')
        return graded_driver.collect(graded_driver.directory / "s.zip", HW2, roster=worksheet)

    result = collect_with_status(
        "Draft (not submitted) - Extension granted until: Tuesday, 3 March 2020, 11:59 PM"
    )
    assert find_notes(result, "draft") == ["Zoë O'Brien (zoe)"]
    assert "Zoë O'Brien (zoe): 2020-03-03 23:59" in list_notes(result)
    assert find_notes(graded_driver.export(), "draft") == ["Zoë O'Brien (zoe)"]
    assert graded_driver.export_columns("final", assignment=HW2)["zoe"] == ["10"]
    assert find_notes(collect_with_status("Submitted for grading"), "draft") == []
    assert graded_driver.export_columns("final", assignment=HW2)["zoe"] == ["9"]


def test_overridden_due_date_applies(graded_driver):
    worksheet = MOODLE["en"].format("", "-").replace("Status", "Due date")
    worksheet = worksheet.replace("Submitted", "2020-03-05 10:00").replace("No submission", "-")
    assert graded_driver.export(worksheet).rows[1][4] == "100"


@pytest.mark.parametrize("language", [*MOODLE, None])
def test_rows_are_newer_than_a_later_feedback_upload(graded_driver, language):
    template = language and MOODLE[language].format("", '"Monday, 2 March 2020, 9:30 AM"')
    _, row, *_ = graded_driver.export(template, assignments=[HW2], lms_format="moodle").rows
    modified_time = datetime.fromisoformat(row[8 if language else 4])
    assert modified_time > datetime.now() + timedelta(days=365)


def test_export_without_template(graded_driver):
    with pytest.raises(InputError, match=HW1):
        graded_driver.export(lms_format="moodle")
    rows = graded_driver.export(lms_format="moodle", assignments=["hw2"]).rows
    assert rows[0] == ["Identifier", "Full name", "Grade", "Maximum grade", "Last modified (grade)"]
    assert [row[:4] for row in rows[1:]] == [["Participant 21", "Zoë O'Brien", "9", "10"]]


def test_worksheet_of_another_assignment_is_refused(graded_driver):
    template = MOODLE["en"].format("", "-").replace("Participant 2", "Participant 5")
    with pytest.raises(InputError, match=r"t\.csv"):
        graded_driver.export(template, assignments=["hw2"])


def test_scale_is_refused(graded_driver):
    with pytest.raises(InputError, match="line 1"):
        graded_driver.export(MOODLE["en"].format("", "-").replace("Maximum Grade", "Scale"))


def test_feedback_filename(graded_driver):
    assert graded_driver.pack_pages(["zoe", "li1"], HW2) == {
        "zoe": f"Zoë O Brien_21_assignsubmission_file_/{HW2}-feedback.html"
    }
