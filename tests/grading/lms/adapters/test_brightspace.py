import pytest

from coursekit.errors import InputError
from tests.grading.helpers import HW1
from tests.grading.lms.helpers import NOTEBOOK, list_notes

GRADES = """OrgDefinedId,Username,Last Name,First Name,Project,\
HW1 Points Grade <Numeric MaxPoints:20 Weight:10 Category:Work>,HW1 Scheme Symbol,\
End-of-Line Indicator
#001,#ada,King,Ada,Group 1,{},,#
#002,#bo,Ek,Bo,Group 1,{},,#
#,#cy,Young,Cy,Group 2,{},,#
"""
EMPTY_GRADES = GRADES.format("", "", "")


@pytest.mark.parametrize("separator", ["/", " - "])
@pytest.mark.parametrize(
    ("name", "date", "time"),
    [
        ("Ada King", "Sep 20, 2030 1035 PM", "22:35"),
        ("King, Ada", "Sep 20, 2030 135 AM", "01:35"),
        ("ada Ada King", "20 September, 2030 1205 AM", "00:05"),
        ("Ada King", "20 sept. 2030 2235", "22:35"),
    ],
)
def test_latest_submission_counts(driver, separator, name, date, time):
    files = {
        f"11-77 - {name} - {date}{separator}hw1 - final.ipynb": "latest",
        f"11-77 - {name} - Sep 3, 2030 900 PM{separator}{NOTEBOOK}": "early",
        "index.html": "",
    }
    result = driver.collect(files, roster=EMPTY_GRADES)
    assert driver.read_submission("ada") == {
        "hw1 - final.ipynb": "latest",
        "timestamp.txt": f"2030-09-20 {time}:00.000000 UTC",
    }
    assert "index.html" not in "".join(list_notes(result))
    assert driver.pack_pages(["ada"]) == {"ada": f"11-77 - {name} - {date}/{HW1}-feedback.html"}


def test_namesakes_are_not_guessed(driver):
    files = {f"{user}-77 - Ada King - Sep 3, 2030 900 PM/{NOTEBOOK}": "" for user in (11, 12)}
    roster = "username,name\nada,Ada King\nada2,Ada King"
    assert list(driver.collect(files, roster=roster).submissions) == ["11", "12"]
    driver.record_points({"11": (1, 0), "12": (2, 0)})
    assert driver.export_columns("total %")["ada"] == [""]
    driver.collect(files, roster="username,brightspace id\nada,12\nada2,11")
    rows = driver.export(lms_format="brightspace").rows
    assert sorted(row[1:3] for row in rows[1:]) == [["#ada", "2"], ["#ada2", "1"]]


@pytest.mark.parametrize("owner", ["Group 1", "Group 1 - Bo Ek"])
def test_group_from_download_to_upload(driver, owner):
    directory = f"5-77 - {owner} - Sep 3, 2030 900 PM"
    driver.collect({f"{directory}/{NOTEBOOK}": ""}, roster=EMPTY_GRADES)
    driver.record_points({"Group_1": (8, 1)})
    assert driver.export(EMPTY_GRADES).path.read_text() == GRADES.format(18, 18, "")
    assert driver.export(lms_format="brightspace").rows == [
        [
            "OrgDefinedId",
            "Username",
            f"{HW1} Points Grade <Numeric MaxPoints:10>",
            "End-of-Line Indicator",
        ],
        ["#001", "#ada", "9", "#"],
        ["#002", "#bo", "9", "#"],
    ]
    pages = driver.pack_pages(["Group_1", "ada", "bo"])
    assert pages == {"Group_1": f"{directory}/{HW1}-feedback.html"}


def test_pass_fail_item_is_refused(graded_driver):
    with pytest.raises(InputError, match="PassFail"):
        graded_driver.export(EMPTY_GRADES.replace("Numeric", "PassFail"))
