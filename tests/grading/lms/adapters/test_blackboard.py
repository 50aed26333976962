import pytest

from coursekit.errors import InputError
from tests.grading.helpers import HW1
from tests.grading.lms.helpers import BLACKBOARD, NOTEBOOK, find_notes, list_notes

ATTEMPT = "attempt_2030-02-01-09-00-00"


@pytest.mark.parametrize("has_receipt", [True, False])
@pytest.mark.parametrize("word", ["attempt", "poging"])
def test_latest_attempt_counts(driver, has_receipt, word):
    driver.write_settings('timezone = "Europe/Berlin"')
    files = {
        f"HW_1_z_obrien_{word}_2030-02-02-09-00-00_{NOTEBOOK}": "latest",
        f"HW_1_z_obrien_{word}_2030-02-01-09-00-00_{NOTEBOOK}": "early",
        f"HW_1_z_obrien_{word}_2030-02-01-09-00-00_old.py": "",
        f"HW_1_lilei_{word}_2030-02-01-10-00-00_{NOTEBOOK}": "li",
    }
    if has_receipt:
        receipt = "Name: Zoë O'Brien (z_obrien)\r\nAssignment: HW_1\r\n"
        files[f"HW_1_z_obrien_{word}_2030-02-01-09-00-00.txt"] = receipt
    driver.collect(files)
    name = "Zoë O'Brien" if has_receipt else "z_obrien"
    assert driver.read_names() == {"lilei": "lilei", "z_obrien": name}
    assert driver.read_submission("z_obrien") == {
        NOTEBOOK: "latest",
        "timestamp.txt": "2030-02-02 08:00:00.000000 UTC",
    }
    paths = (driver.course.root / "attempts/z_obrien").rglob(NOTEBOOK)
    assert sorted(path.read_text() for path in paths) == ["early", "latest"]


@pytest.mark.parametrize(
    ("name", "receipt"), [("ada", "Group: ada\n"), ("team_ada", "Name: team_ada"), ("Team 1", None)]
)
def test_group_upload_of_unknown_members_reaches_no_student(driver, name, receipt):
    files = {f"Lab_{name}_{ATTEMPT}_{NOTEBOOK}": ""}
    files |= {f"Lab_{name}_{ATTEMPT}.txt": receipt} if receipt else {}
    result = driver.collect(files, roster="username\nada")
    assert driver.read_groups() == {name: []} and driver.read_submission("ada") == {}
    assert find_notes(result, "--groups") == [name]


@pytest.mark.parametrize(
    ("receipt", "groups", "expected"),
    [
        ("Name: A K (ada)\r\nName: B E (bo)\r\nAssignment: Lab (cy)", None, ["ada", "bo"]),
        ("Naam: Team 1\nNaam: A K (ada)\nNaam: B E (bo)\n", None, ["ada", "bo"]),
        ("Name: A K (ada)\nName: B E (bo)", "Team 1,ada,cy", ["ada", "cy"]),
        ("Name: A K (ada)\nAssignment: Lab", None, []),
        ("Name: A K (ada)\nName: Not Enrolled (zed)", None, []),
        ("Name: Team 1\n\nComments:\nName: A K (ada)\nName: B E (bo)", None, []),
    ],
)
def test_members_are_read_from_the_top_of_a_receipt(driver, receipt, groups, expected):
    files = {f"Lab_Team 1_{ATTEMPT}_{NOTEBOOK}": "", f"Lab_Team 1_{ATTEMPT}.txt": receipt}
    driver.collect(files, roster="username\nada\nbo\ncy", groups=groups)
    assert driver.read_groups() == {"Team 1": expected}


def test_ambiguous_title_is_refused(driver):
    files = {f"Lab_team_{number}_{ATTEMPT}_{NOTEBOOK}": "" for number in (1, 2)}
    with pytest.raises(InputError, match="--student"):
        driver.collect(files, roster="username\nada")
    assert driver.read_names() == {}


@pytest.mark.parametrize(
    ("word", "line"),
    [
        ("tentative", "Nom\xa0: Ada King (a_k)"),
        ("尝试", "名称：Ada King（a_k）"),
        ("lần thử", "Tên: Ada King (a_k)"),
        ("ความพยายามที่", "\ufeffชื่อ: Ada King (a_k)"),
    ],
)
def test_translated_filenames_and_receipts(driver, word, line):
    prefix = f"Lab_1_a_k_{word}_2030-02-01-09-00-00"
    driver.collect({f"{prefix}_{NOTEBOOK}": "", f"{prefix}.txt": f"{line}\r\n"})
    assert driver.read_names() == {"a_k": "Ada King"}


@pytest.mark.parametrize(
    ("headings", "points", "mark"),
    [
        ("Apellidos\tNombre\tNombre de usuario", "Puntos totales: 20 Puntuación", "19"),
        ("Nom\tPrénom\tNom d'utilisateur", "Total des points\xa0: 20,5 Note", "19,48"),
        ("姓氏\t名字\t用户名", "总分：20 分数", "19"),
        ("Apellidos\tNombre\tNombre de usuario", "Puntos totales: 20 Porcentaje", None),
        ("Apellidos\tNombre\tNombre de usuario", "Puntos totales: hasta 20 Puntuación", None),
        ("Apellidos\tNombre\tNombre de usuario", "Puntos totales: 100 Escala Chilena", None),
    ],
)
def test_translated_gradebook(graded_driver, headings, points, mark):
    template = f"{headings}\tHW1 [{points}] |12345\nO'Brien\tZoë\tzoe\t\n"
    if mark is None:
        with pytest.raises(InputError, match=points):
            graded_driver.export(template)
    else:
        assert graded_driver.export(template).path.read_text("utf-8").endswith(f"zoe\t{mark}\n")


def test_roster_separates_title_and_username(driver):
    files = {f"Lab_A_z_{name}_{ATTEMPT}_{NOTEBOOK}": "" for name in ("ek", "li")}
    assert list(driver.collect(files, roster="username\nz_ek").submissions) == ["z_ek", "z_li"]


def test_conflicting_time_in_a_table_is_listed(driver):
    files = {f"HW_ada_{ATTEMPT}_{NOTEBOOK}": ""}
    assert list_notes(driver.collect(files, times="id,time\nada,2030-02-01 09:00")) == []
    assert list_notes(driver.collect(files, times="id,time\nada,2030-02-05 09:00")) == ["ada"]


def test_export_of_the_total(graded_driver):
    heading = "Course [Total Pts: 100 Score] |7"
    rows = graded_driver.export(lms_format="blackboard", course_total=True, column=heading).rows
    assert (rows[0], rows[-1]) == (["Username", heading], ["zoe", "93.75"])


@pytest.mark.parametrize("maximum", ["33.333", "8,125", "100.000", "1.2.3", "20 Percentage"])
def test_ambiguous_maximum_is_refused(graded_driver, maximum):
    with pytest.raises(InputError, match=maximum):
        graded_driver.export(BLACKBOARD.format("").replace("20", maximum))


def test_feedback_filename(graded_driver):
    filenames = graded_driver.pack_pages(["zoe"], lms_format="blackboard")
    assert filenames == {"zoe": f"zoe_{HW1}-feedback.html"}
