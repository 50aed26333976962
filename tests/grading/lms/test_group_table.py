"""The file of ``--groups``, as people type or export it."""

import pytest

from coursekit.errors import InputError
from tests.grading.lms.helpers import CLASS_LIST, NOTEBOOK, find_notes

FILES = {f"{name}/{NOTEBOOK}": name for name in ("ada", "cy", "ed")}
LONG_TABLE = "student,group\nada,Team 1\nbo,Team 1\ncy,Team 2\ndi,Team 2\ned,\n"


@pytest.mark.parametrize(
    "table",
    [
        LONG_TABLE,
        "```\n" + LONG_TABLE.replace("bo,Team 1", "bo,Team 1.") + "```\n",
        LONG_TABLE.replace("bo,Team 1", "BO, team1").replace(",", ";") + "Total;2\n",
        "Project teams\n\n" + LONG_TABLE.replace("student,group", "E-mail,Team name"),
        "Group,First name,Last name\n1,Ada,King\n1.0,Bo,Ek\n2,Cy,Young\n02,Di,Wu\n-,Ed,Ray\n",
        "name,canvas_user_id,user_id,login_id,sections,group_name,canvas_group_id,group_id\n"
        '"King, Ada",1,,ada,A,Owls,7,\n"Ek, Bo",2,,bo,A,Owls,7,\n"Young, Cy",3,,cy,A,Cats,8,\n'
        '"Wu, Di",4,,di,A,Cats,8,\n"Ray, Ed",5,,ed,A,,,\n',
        "Team,Member 1,Member 2,Member 3,Topic\nOwls,ada,bo,,Trees\nCats,Cy Young,di@x.edu,,Maps\n",
        'Group,Members\nA,"ada, bo"\nB,"Young, Cy; Wu, Di"\n',
        "Group,Members\nA,ada,bo\nB,Cy Young & Di Wu\n",
        'Group name,Usernames\nA,"[""ada@x.edu"", ""bo@x.edu""]"\nB,cy@x.edu di@x.edu\n',
        "Timestamp,Email address,Partner's email\n2030-01-01,ada@x.edu,bo@x.edu\n"
        "2030-01-02,bo@x.edu,Ada King\n2030-01-02,cy@x.edu,di@x.edu\n",
        "Student 1,Student 2\nada,bo\ncy,di\n",
        "Team A,Team B\nada,cy\nbo,di\n",
        "ada, bo\ncy, di\ned\n",
        "Ada King and Bo Ek\nCy Young and Di Wu\n",
        "Team 1,ada,bo\nTeam 2,cy,di\n",
        "ada,1\nbo,1\ncy,2\ndi,2\n",
        "Owls: ada, bo\n\nCats: cy, di\n",
    ],
    ids=lambda table: table[:24],
)
def test_layouts_give_the_same_groups(driver, table):
    driver.collect(FILES, roster=CLASS_LIST, groups=table)
    assert sorted(driver.read_groups().values()) == [["ada", "bo"], ["cy", "di"]]


@pytest.mark.parametrize(
    ("table", "named_values"),
    [
        (LONG_TABLE + "bo,Team 2\n", "Bo Ek.*Team 1.*Team 2"),
        (LONG_TABLE.replace("bo,Team 1", "bo,#REF!"), "line 3.*#REF!"),
        ("ada, bo\nBo Ek, cy\n", "Bo Ek"),
        (LONG_TABLE.replace("di,", "di@x.eud,"), "line 5.*di@x.eud.*di@x.edu"),
        ("username,team\nada,1\nboo,1\n", "line 3.*boo"),
        ("group,student\nA,ada\n,bo\nB,cy\n,di\n", "line 3"),
        ("group,member\nA,ada\n,bo\nB,cy\n,di\n", "line 3"),
        ("username,name\nada,Ada King\n", "line 1"),
        ("username,lab group,project group\nada,1,2\n", "lab group.*project group"),
    ],
)
def test_uncertain_table_is_refused_and_nothing_is_written(driver, table, named_values):
    with pytest.raises(InputError, match=named_values):
        driver.collect(FILES, roster=CLASS_LIST, groups=table)
    assert driver.read_names() == {} == driver.read_groups()


def test_namesakes_need_an_id(driver):
    with pytest.raises(InputError, match="bo or bo2"):
        driver.collect(FILES, roster=CLASS_LIST + "bo2,Bo Ek,,6\n", groups="ada, Bo Ek\n")


def test_without_a_roster_members_who_uploaded_nothing_are_added(driver):
    assert find_notes(driver.collect(FILES, groups=LONG_TABLE), "--groups") == ["bo", "di"]
    assert driver.read_groups() == {"Team 1": ["ada", "bo"], "Team 2": ["cy", "di"]}
