import pytest

from tests.grading.lms.helpers import NOTEBOOK

ROSTER = """"identifier","github_username","github_id","name","group_name"
"ada@x.edu","Ada-K","1","Bo Ek","The Owls"
"Ek, Bo","bo99","2","","The Owls"
"s003","cy","3","",""
"s004","","","",""
"""


def write_clones(driver, parent, names):
    for name in names:
        for path in (NOTEBOOK, ".git/config", "timestamp.txt"):
            driver.write_file(f"{parent}/{name}/{path}", "2020-01-01 00:00:00 UTC")
    return driver.directory / parent


@pytest.mark.parametrize(
    ("parent", "slug", "roster"),
    [
        ("week-1-submissions", "week-1", None),
        ("clones", "week-1", ROSTER),
        ("clones", "week-1", None),
        ("clones", "homework-1", None),
    ],
)
def test_repositories_give_no_time_and_no_git_directory(driver, parent, slug, roster):
    clones = write_clones(driver, parent, [f"{slug}-{each}" for each in ("ada-k", "bo99", "cy")])
    result = driver.collect(clones, roster=roster)
    expected_ids = ["ada@x.edu", "bo99", "s003"] if roster else ["ada-k", "bo99", "cy"]
    assert (result.lms_label, list(result.submissions)) == ("GitHub Classroom", expected_ids)
    assert list(driver.read_submission("bo99")) == [NOTEBOOK]


def test_team_repository_reaches_its_members_in_a_gradebook(driver):
    driver.collect(
        {f"lab-submissions/lab-the-owls/{NOTEBOOK}": ""}, roster=ROSTER.replace("Owls", "Öwls!")
    )
    driver.record_points({"group_The_Öwls": (8, 1)})
    rows = driver.export("name,email,HW1\nAda King,ada@x.edu,\nBo Ek,bo@x.edu,\n").rows
    assert [row[2] for row in rows[1:]] == ["9", "9"]


@pytest.mark.parametrize("identifier", ["", "bo@x.edu"])
def test_account_that_the_gradebook_cannot_match_holds_the_totals(driver, identifier):
    roster = f"identifier,github_username\nada,a1\n{identifier},b2\n"
    driver.collect({f"lab-{login}/{NOTEBOOK}": "" for login in ("a1", "b2")}, roster=roster)
    driver.record_points(dict.fromkeys(driver.read_names(), (8, 1)))
    rows = driver.export("username,Course total\nada,\nbo,\n", course_total=True).rows
    assert rows[1:] == [["ada", "90"], ["bo", ""]]


def test_hyphenated_plain_directories_stay_students(driver):
    result = driver.collect(write_clones(driver, "class", ["li-lei", "li-na"]))
    assert list(result.submissions) == ["li-lei", "li-na"]
