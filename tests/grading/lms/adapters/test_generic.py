import pytest

from coursekit.errors import InputError
from tests.grading.helpers import HW1
from tests.grading.lms.helpers import CLASS_LIST, NOTEBOOK, find_notes, list_notes

TIMESTAMP = "2030-02-01 22:00:00.000000 UTC"


@pytest.mark.parametrize("is_zip", [False, True])
def test_directories_and_files_are_named_by_student(driver, is_zip):
    files = {
        f"class/O'Brien, Zoë/{NOTEBOOK}": "zoe",
        "class/O'Brien, Zoë/data/x.csv": "data",
        "class/O'Brien, Zoë/.ipynb_checkpoints/hw1_typology-checkpoint.ipynb": "old",
        "class/李雷.ipynb": "li",
        "class/=1+1.ipynb": "sum",
        "class/hw1_ada (1).ipynb": "ada",
        f"class/bob/{HW1}/{NOTEBOOK}": "bob",
        f"class/bob/{HW1}/timestamp.txt": TIMESTAMP,
        "class/bob/hw2_vdbc/hw2_vdbc.ipynb": "other",
        "class/readme.txt": "",
    }
    paths = [driver.write_file(name, text) for name, text in files.items()]
    result = driver.collect(files if is_zip else paths[-1].parent)
    names = {"O_Brien_Zoë": "O'Brien, Zoë", "李雷": "李雷", "1_1": "=1+1"}
    assert driver.read_names() == names | {"ada": "ada", "bob": "bob"}
    assert driver.read_submission("O_Brien_Zoë") == {NOTEBOOK: "zoe", "data/x.csv": "data"}
    assert driver.read_submission("bob") == {NOTEBOOK: "bob", "timestamp.txt": TIMESTAMP}
    assert "readme.txt" in list_notes(result)[0]


@pytest.mark.parametrize("time", ["2030-02-05 10:00", "2030-01-05 10:00"])
@pytest.mark.parametrize("is_second_run", [False, True])
def test_times_table_overrides_a_students_timestamp_file(driver, time, is_second_run):
    files = {f"ada/{NOTEBOOK}": "", "ada/timestamp.txt": TIMESTAMP}
    if is_second_run:
        assert find_notes(driver.collect(files), "--times") == ["ada"]
    for times in (f"id,time\nada,{time}", None):
        assert list_notes(driver.collect(files, times=times)) == []
        assert driver.read_submission("ada")["timestamp.txt"].startswith(time)


def test_only_students_directory_is_not_the_root(driver):
    driver.add_assignment(HW1, "part2")
    driver.collect({f"ada/{name}": "" for name in (NOTEBOOK, "part2.ipynb", "draft.ipynb")})
    driver.collect({"submissions/bob.ipynb": ""})
    assert list(driver.read_names()) == ["ada", "bob"]


def test_stray_files_do_not_make_the_class_one_student(driver):
    files = {f"term/{name}/{NOTEBOOK}": name for name in ("ada", "bob", "cy")}
    result = driver.collect(files | {f"term/{NOTEBOOK}": "", "notes.txt": ""})
    assert list(result.submissions) == ["ada", "bob", "cy"]
    assert [item.split(":")[0] for item in list_notes(result)] == ["notes.txt", f"term/{NOTEBOOK}"]


@pytest.mark.parametrize("stem", ["ps_1-1", "ps_2", "Copy of sheet", "sheet (2)"])
def test_course_filename_is_no_student(driver, stem):
    for name in ("ps_1", "ps_2"):
        driver.add_assignment(name, "sheet")
    result = driver.collect({f"{stem}.ipynb": "", "ps_1_ada.ipynb": ""}, "ps_1")
    assert list(result.submissions) == ["ada"] and stem in list_notes(result)[0]


def test_section_directory_is_listed(driver):
    result = driver.collect({f"{path}/{NOTEBOOK}": "" for path in ("A/ada", "A/bob", "cy")})
    assert "ada/" in list_notes(result)[0] and "bob/" in list_notes(result)[0]


@pytest.mark.parametrize("month", ["02", "11"])
def test_dated_names_are_not_parsed_as_canvas(driver, month):
    driver.collect({f"{name}_2030_{month}_hw1.ipynb": name for name in ("ada", "bob")})
    assert list(driver.read_names()) == [f"ada_2030_{month}", f"bob_2030_{month}"]


@pytest.mark.parametrize(
    "pattern",
    [
        "King_{0}_{0}k_1234{1}/work.ipynb",
        "King, {0}({0})/Submission attachment(s)/work.ipynb",
        "submission_1234{1}/work.ipynb",
        "{0}_2030-02-0{1}_23-43-22.zip",
        "123{1}-456 - {0} King - yesterday/work.ipynb",
        "{0} King - 1 Feb 2030/work.ipynb",
        "King, {0} - 4821{1}/Revision 1 - On time/work.ipynb",
        "King_{0}_{0}k/2_submissions/work.ipynb",
        "{0} King/Homework 1/Version 1/work.ipynb",
        "King, {0} ({0}@x.edu)/work.ipynb",
        "4821{1} - {0} King - hw1.ipynb",
        "Section {1}/{0}/work.ipynb",
    ],
)
def test_unknown_form_is_refused_with_a_sample(driver, pattern):
    names = [pattern.format(name, number) for number, name in enumerate(("ada", "bob"), 1)]
    with pytest.raises(InputError) as error:
        driver.collect(dict.fromkeys(names, ""))
    assert all(name in str(error.value) for name in names) and driver.read_names() == {}


@pytest.mark.parametrize(
    "pattern",
    ["2030010{}", "s2030010{}", "Ada King 12345{}", "ada{}@x.edu", "2030-1234{}", "a-b-{}"],
)
def test_ids_and_names_are_not_an_unknown_form(driver, pattern):
    result = driver.collect({f"{pattern.format(number)}/{NOTEBOOK}": "" for number in (1, 2, 3)})
    assert (result.lms_label, len(result.submissions)) == ("plain folders", 3)


def test_directories_of_several_known_students_are_refused_unless_they_are_groups(driver):
    files = dict.fromkeys(["Mon/ada.ipynb", "Mon/bo.ipynb", "Tue/cy/a.ipynb", "Tue/di/a.ipynb"], "")
    with pytest.raises(InputError, match="Mon/ada"):
        driver.collect(files, roster=CLASS_LIST)
    driver.collect(files, roster=CLASS_LIST, groups="Mon: ada, bo\nTue: cy, di")
    assert driver.read_groups() == {"Mon": ["ada", "bo"], "Tue": ["cy", "di"]}


def test_roster_confirms_ids_that_look_generated(driver):
    result = driver.collect({"2030-01-02/a.ipynb": ""}, roster="id\n2030-01-02")
    assert list(result.submissions) == ["2030-01-02"]


def test_one_name_in_an_lms_format_does_not_decide_the_format(driver):
    files = {f"{name}/{NOTEBOOK}": "" for name in ("ada", "bob", "Cy_1_assignsubmission_file")}
    assert len(driver.collect(files).submissions) == 3
