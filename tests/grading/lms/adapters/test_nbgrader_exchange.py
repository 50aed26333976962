from tests.grading.helpers import HW1
from tests.grading.lms.helpers import HW2, NOTEBOOK, list_notes


def test_latest_attempt_of_the_assignment_counts(driver):
    files = {}
    for assignment, day in ((HW1, 3), (HW1, 1), (HW2, 4)):
        time = f"2030-02-0{day} 10:00:00.000000 UTC"
        directory = f"ada+{assignment}+{time}+abc"
        files |= {f"{directory}/{NOTEBOOK}": str(day), f"{directory}/timestamp.txt": time}
    result = driver.collect(files)
    assert driver.read_submission("ada") == {
        NOTEBOOK: "3",
        "timestamp.txt": "2030-02-03 10:00:00.000000 UTC",
    }
    assert [HW2 in item for item in list_notes(result)] == [True, True]
